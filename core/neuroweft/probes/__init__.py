"""Probes: one question about a result each."""

ANALYSES = {
    "drop_channels": "drop_channels",
    "reliance": "reliance",
    "contrast": "contrast",
    "new_groups": "new_groups",
    "subgroups": "subgroups",
    "memorisation": "memorisation",
    "synthesis": "synthesis",
    "repair": "repair",
    "pooling": "pooling",
    "dimensions": "dimensions",
}
