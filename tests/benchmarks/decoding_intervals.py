"""How often 95% intervals cover the mean score of many sets, and the paired test's false alarms.

python -m tests.benchmarks.decoding_intervals [SETS] [NAME...]
"""

import sys
from functools import partial

import numpy as np

import neuroweft as nw
from neuroweft.decoding.paired import compare_runs
from tests.benchmarks.timing import row
from tests.null_designs import offsets, recorded, sticky, wander

SETTINGS = {"label": "y", "model": None, "permutations": 0}


def trials(count, n_classes, rng, effect):
    return recorded(rng, rng.permutation(count) % n_classes, effect)


def quantity(rng, effect):
    return recorded(rng, rng.normal(size=100), effect)


def blocks(rng, effect):
    y = np.repeat(np.arange(16) % 2, 12)
    return recorded(rng, y, effect, 0.5 * wander(rng, len(y)))


def slow_label(rng, effect):
    return recorded(rng, sticky(rng, 240, 2, 0.8), effect, 0.5 * wander(rng, 240))


def subjects(count, rng, effect):
    who, y = np.arange(30 * count) // 30, rng.permuted(np.tile([0, 1], (count, 15)), axis=1).ravel()
    own = offsets(rng, who, 0.3) + offsets(rng, 2 * who + y, 0.2)
    return recorded(rng, y, effect, own, subject=who)


def patients(count, rng, effect):
    who = np.arange(12 * count) // 12
    return recorded(rng, who % 2, 1.5 * effect, offsets(rng, who, 0.5), subject=who)


KINDS = {
    "40 trials": partial(trials, 40, 2),
    "160 trials": partial(trials, 160, 2),
    "4 classes": partial(trials, 120, 4),
    "quantity": quantity,
    "blocks": blocks,
    "slow label": slow_label,
    "6 subjects": partial(subjects, 6),
    "12 subjects": partial(subjects, 12),
    "10 patients": partial(patients, 10),
    "24 patients": partial(patients, 24),
    "curves": partial(trials, 80, 2),
}


def outcomes(name, effect, count):
    analyse = nw.decode_over_time if name == "curves" else nw.decode
    made = (KINDS[name](np.random.default_rng([seed, 7]), effect) for seed in range(count))
    return [analyse(each, **SETTINGS).outcome for each in made]


def coverage(found):
    truth = np.mean([each.score for each in found], axis=0)
    low, high = np.swapaxes([each.interval() for each in found], 0, 1)
    return truth.mean(), np.mean((low <= truth) & (truth <= high)), np.mean(high - low)


def paired_p(seed, effect=0.4):
    """Two recordings of the same trials that are equally good."""
    rng = np.random.default_rng([seed, 8])
    y = rng.permutation(100) % 2
    runs = [nw.decode(recorded(rng, y, effect), **SETTINGS).findings() for _ in range(2)]
    return compare_runs(*runs).p_value


def main():
    count = int(sys.argv[1]) if sys.argv[1:] else 300
    row("Data", "Effect", "Mean score", "Covered", "Width")
    row(*["---"] * 5)
    for name in sys.argv[2:] or KINDS:
        for effect in 0, 0.3, 0.6:
            row(name, effect, *(f"{x:.1%}" for x in coverage(outcomes(name, effect, count))))
    for effect in 0, 0.4:
        false = sum(paired_p(seed, effect) <= 0.05 for seed in range(count))
        print(f"Paired test, effect {effect}: {false} of {count} significant")


if __name__ == "__main__":
    main()
