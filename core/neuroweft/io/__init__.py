"""From files to trials: read, say what is what, and prepare."""
