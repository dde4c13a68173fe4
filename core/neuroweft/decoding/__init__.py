"""Decoding conditions from trials, with nothing learned from the trials that are scored."""

ANALYSES = {"decode": "decode"}
