"""Analyses of the modules themselves, which need no labels."""

ANALYSES = {
    "fit": "fit",
    "choose_modules": "choose",
    "compare_models": "compare",
    "inspect_fit": "inspect_fit",
    "module_intervals": "intervals",
    "module_timing": "timing",
}
