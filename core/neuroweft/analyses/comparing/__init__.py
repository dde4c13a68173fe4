"""Results set side by side and tested against each other, by the measures that they declare."""
