"""How often counts are right and intervals cover, and a fit's peak memory.

python -m tests.benchmarks.models_checks numbers|memory|intervals [MODEL...]
python -m tests.benchmarks.models_checks dimensions|shuffled [CASE...]
"""

import sys
import tracemalloc

import numpy as np

import neuroweft as nw
from neuroweft.simulate import simulate
from tests.benchmarks.timing import row
from tests.core.analyses.decomposition.planted import (
    MUSCLES,
    NEURONS,
    interval_cover,
    knee_of,
    muscles,
    neurons,
)
from tests.core.models.planted import KINDS, plant


def planted_numbers(kinds):
    row("Model", "Right, of 20", "Wrong (planted, chosen)")
    for kind in kinds:
        wrong = []
        for seed in range(20):
            if kind == "SpaceByTime":
                sizes, example = (3 + seed % 3, 2 + seed % 2), ("spikes", "emg")[seed // 10]
                counts = dict(zip(("n_spatial", "n_temporal"), sizes, strict=True))
                trials = simulate(example, random_state=seed, **counts).trials
            else:
                planted = plant(kind, seed, rank=2 + seed % 3)
                trials, sizes = nw.Trials(planted.data), tuple(planted.model.sizes.values())
            choice = nw.choose_modules(trials, getattr(nw, kind)(), max(sizes) + 2, "held_out")
            if (chosen := tuple(choice.sizes.values())) != sizes:
                wrong.append((sizes, chosen))
        row(kind, 20 - len(wrong), wrong)


def peak_memory(kinds):
    """The data itself counts as one. A few iterations reach the peak."""
    data = np.tile(simulate(shape=(200, 1000, 100), n_spatial=8).trials.data, (10, 1, 1))
    row("Model", "Missing", "Peak memory, in float32 copies of 2000 × 1000 × 100")
    for missing in (0, 0.2):
        if missing:
            rng = np.random.default_rng(0)
            for trial in data:
                trial[rng.random(trial.shape) < missing] = np.nan
        for kind in kinds:
            model = getattr(nw, kind)(max_iter=3)
            tracemalloc.start()
            model.fit(data)
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            row(kind, f"{missing:.0%}", 1 + peak / data.nbytes)


def shared_dimensions(cases):
    row("Neurons", "None found, of 100", "By PCA", "Three planted are found, of 20", "By PCA")
    for case in cases:
        right = []
        for rank, count in (0, 100), (3, 20):
            sets = (neurons(case, seed, rank) for seed in range(count))
            results = [nw.analyse(trials, nw.Recipe(analysis="dimensions")) for trials in sets]
            right += [sum(each.n_dimensions == rank for each in results)]
            right += [sum(each.n_above_noise == rank for each in results)]
        row(case, *right)


def better_than_shuffled(cases):
    row("Independent muscles", "Median knee", "Called better than shuffled, of 100")
    for case in cases:
        choices = [knee_of(muscles(case, seed)) for seed in range(100)]
        knee = np.median([choice.n_modules for choice in choices])
        row(case, knee, sum(choice.better_than_shuffled for choice in choices))


def interval_coverage(kinds):
    designs = {"48 trials": (), "8 subjects": (6,) * 8, "6 unequal": (2, 4, 4, 8, 10, 20)}
    row("Model", "Design", "Weights covered, in 20 sets", "Those above 0.05", "Mean width")
    for kind in kinds:
        for name, subjects in designs.items():
            covered, width, size = np.hstack([interval_cover(kind, s, subjects) for s in range(20)])
            row(kind, name, covered.mean(), covered[size > 0.05].mean(), width.mean())


def main():
    check, usual = {
        "numbers": (planted_numbers, KINDS),
        "memory": (peak_memory, KINDS),
        "intervals": (interval_coverage, KINDS),
        "dimensions": (shared_dimensions, NEURONS),
        "shuffled": (better_than_shuffled, MUSCLES),
    }[sys.argv[1]]
    check(sys.argv[2:] or usual)


if __name__ == "__main__":
    main()
