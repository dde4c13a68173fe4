"""The measures of a run from a project of format 1, which declared none."""

from dataclasses import replace

import numpy as np

from neuroweft.analyses.shared.measures import WITHOUT_MODULES, fit_r2, window_ends
from neuroweft.findings import Findings, Measure


def old_measures(findings: Findings, time_unit: str) -> tuple[Measure, ...]:
    """Its decoding curve, its decoding score or the R² of its fit, whichever it has."""
    summary, arrays = findings.summary, findings.arrays
    if "chance" not in summary:
        return () if summary.get("r2") is None else (fit_r2(summary["r2"]),)
    usual, n_classes = arrays.get("mean_of_permutations"), summary.get("n_classes", 0)
    key = "accuracy" if n_classes else "r2"
    if key in arrays and "times" in arrays:
        curve = Measure.score(n_classes, arrays[key], window_ends(arrays["times"], time_unit))
        return (replace(curve, by_design=usual),)
    if summary.get(key) is None:
        return ()
    ends, plain = summary.get("interval_low"), summary.get(f"{key}_without_modules")
    score = replace(
        Measure.score(n_classes, summary[key]),
        interval=None if ends is None else np.array([ends, summary["interval_high"]]),
        by_design=None if usual is None else usual[0],
        baselines={} if plain is None else {WITHOUT_MODULES: plain},
    )
    return (score,)
