"""The engine that decodes, with nothing learned from the trials that are scored."""
