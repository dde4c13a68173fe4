"""Results across runs and recordings: comparisons, transfer, and one recipe over many files."""
