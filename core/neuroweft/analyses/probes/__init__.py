"""Probes: one question about a result each."""
