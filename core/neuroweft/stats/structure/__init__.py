"""What besides the signal could give a label away, read from the table and from the data."""
