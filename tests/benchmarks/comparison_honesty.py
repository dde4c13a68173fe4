"""False findings of “For each” and of averaged trials: ``python -m`` this module [SETS]."""

import sys

import numpy as np

import neuroweft as nw
from tests.core.analyses.parts import ELECTRODES, QUICK, areas, recipe_for
from tests.null_designs import DESIGNS

EQUAL = {"A": (6, 0.5), "B": (8, 0.5), "C": (12, 0.5)}
SILENT = {name: (size, 0.0) for name, (size, _) in EQUAL.items()}
DAYS = {"n_trials": 120, "days": 3}
CASES = {
    "Areas with nothing, curves": (SILENT, {}, "over_time", "area"),
    "Areas with nothing, numbers": (SILENT, {}, "decode", "area"),
    "Areas with nothing, of one size": (dict.fromkeys("ABC", (6, 0.0)), {}, "over_time", "area"),
    "Equal areas, curves": (EQUAL, {}, "over_time", "area"),
    "Equal areas, numbers": (EQUAL, {}, "decode", "area"),
    "Equal areas, a quantity": (EQUAL, {"quantity": True}, "over_time", "area"),
    "Equal areas, 8 mice held out": (EQUAL, {"mice": 8}, "over_time", "area"),
    "Days with nothing, curves": ({"A": (6, 0.0)}, DAYS, "over_time", "day"),
    "Equal days, curves": ({"A": (6, 0.5)}, DAYS, "over_time", "day"),
    "Equal days, numbers": ({"A": (6, 0.3)}, DAYS, "decode", "day"),
    "Searchlight with nothing": ({"A": (len(ELECTRODES), 0.0)}, {}, "decode", "searchlight"),
}


def for_each_rates(case, sets):
    sizes, form, analysis, column = CASES[case]
    above, differ = 0, 0
    for seed in range(sets):
        trials = areas(sizes, seed, **form)
        if column == "searchlight":
            trials = trials.replace(channels=ELECTRODES, kind="eeg")
        verdicts = nw.for_each(trials, recipe_for(analysis), column).verdicts
        above += any(p.min() <= 0.05 for p in verdicts.above_chance.values())
        differ += any(each.p.min() <= 0.05 for each in verdicts.differences)
    return above / sets, differ / sets


def averaging_counts(sets):
    """Runs that were tested, those significant, and of plain trials those that miss chance."""
    tested = significant = missed = 0
    for make in DESIGNS.values():
        for seed in range(sets // 5):
            trials, own = make(np.random.default_rng(seed), 0)
            try:
                p = nw.decode(trials, "y", model=None, average=2, **QUICK | own).p_value
            except nw.InputError:
                continue
            tested, significant = tested + (p is not None), significant + ((p or 1) <= 0.05)
    for seed in range(4 * sets):
        trials = areas({"A": (6, 0.0)}, seed, n_trials=160)
        low, high = nw.decode(trials, "side", model=None, average=4, **QUICK).interval
        missed += not low <= 0.5 <= high
    return tested, significant, missed / (4 * sets)


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 200
    print(
        "Averaged: {} tested, {} significant; {:.1%} miss chance".format(*averaging_counts(count))
    )
    for name in CASES:
        rates = for_each_rates(name, count)
        print("{}: any above chance {:.1%}, any difference {:.1%}".format(name, *rates), flush=True)
