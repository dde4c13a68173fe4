"""How often the held-out rule finds the planted number, and a fit's peak memory.

python -m tests.benchmarks.models_checks numbers|memory [MODEL...]
"""

import sys
import tracemalloc

import numpy as np

import neuroweft as nw
from neuroweft.simulate import simulate
from tests.benchmarks.timing import row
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


def main():
    {"numbers": planted_numbers, "memory": peak_memory}[sys.argv[1]](sys.argv[2:] or KINDS)


if __name__ == "__main__":
    main()
