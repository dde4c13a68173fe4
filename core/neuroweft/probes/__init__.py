"""Probes: one question about a result each."""

ANALYSES: dict[str, str] = {}
