"""From files to trials: the import choices, their guesses, and the one path that loads."""
