"""The defaults on data sets that hold nothing to decode. Takes about ten minutes.

Name some of the checks to run only those.
"""

import sys

import numpy as np

import neuroweft as nw
from tests.benchmarks.timing import row
from tests.decoding_data import drifting, noise, subjects

CHECKS = {
    "noise": (200, lambda seed: nw.decode(noise((60, 4, 5), seed=seed))),
    "drift": (100, lambda seed: nw.decode(drifting(seed))),
    "subjects": (100, lambda seed: nw.decode(subjects(seed), "label")),
    "curves": (200, lambda seed: nw.decode_over_time(noise((60, 4, 20), seed=seed, memory=0.8))),
}


def main():
    row("Data", "Sets", "Mean accuracy (chance 50%)", "p ≤ 0.05", "Interval covers chance")
    row(*["---"] * 5)
    for name in sys.argv[1:] or CHECKS:
        count, analyse = CHECKS[name]
        found = []
        for result in map(analyse, range(count)):
            low, high = result.interval
            covered = np.mean((low <= result.chance) & (result.chance <= high))
            found.append((np.mean(result.accuracy), result.p_value <= 0.05, covered))
        row(name, count, *(f"{share:.1%}" for share in np.mean(found, axis=0)))


if __name__ == "__main__":
    main()
