"""One small dialog per file."""
