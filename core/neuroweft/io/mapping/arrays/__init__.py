"""Arrays, cells and families of variables: the ways in which they repeat, and their roles."""
