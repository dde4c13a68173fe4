"""Figures as plain data, which the window draws live and matplotlib draws for files."""
