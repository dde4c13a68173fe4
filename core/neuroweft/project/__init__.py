"""Projects and their runs, as saved."""
