"""Analyses of the modules themselves, which need no labels."""
