"""A continuous recording as it is looked at: its marks, and its signal at any zoom."""
