"""Decoding conditions from trials, with nothing learned from the trials that are scored."""

ANALYSES = {
    "decode": "decode",
    "over_time": "over_time",
    "across_time": "across_time",
    "controls": "controls",
    "module_roles": "module_roles",
    "training_size": "training_size",
    "bin_width": "bin_width",
}
