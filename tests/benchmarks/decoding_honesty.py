"""The defaults on ordinary experiments: how often p ≤ 0.05 without an effect, and with one.

python -m tests.benchmarks.decoding_honesty [SETS] [NAME...]
"""

import sys

import numpy as np

import neuroweft as nw
from tests.benchmarks.timing import row
from tests.decoding_data import noise
from tests.null_designs import DESIGNS


def p_value(name, seed, effect):
    if name == "curves":
        trials = noise((60, 4, 20), seed=seed, memory=0.8)
        trials.data[:, 0, 10:] += 3 * effect * trials.classes("label")[0][:, None]
        return nw.decode_over_time(trials, permutations=99).p_value
    trials, settings = DESIGNS[name](np.random.default_rng(seed), effect)
    return nw.decode(trials, "y", permutations=99, **settings).p_value


def main():
    count = int(sys.argv[1]) if sys.argv[1:] else 200
    row("Experiment", f"Significant, of {count}", "No p", f"With an effect, of {count // 10}")
    row(*["---"] * 4)
    for name in sys.argv[2:] or [*DESIGNS, "curves"]:
        null, real = (
            np.array([p_value(name, seed, effect) for seed in range(sets)], float)
            for effect, sets in ((0, count), (1, count // 10))
        )
        row(name, (null <= 0.05).sum(), np.isnan(null).sum(), (real <= 0.05).sum())


if __name__ == "__main__":
    main()
