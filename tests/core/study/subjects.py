"""Simulated subjects who share planted modules."""

import numpy as np

import neuroweft as nw
from neuroweft.simulate import simulate

RECIPE = nw.Recipe.checked(
    {
        "data": {"sampling_rate": 100},
        "model": {"n_spatial": 3, "n_temporal": 2, "n_starts": 2},
        "decoding": {"label": "direction", "permutations": 19},
    }
)
QUICK = RECIPE.changed(model={"kind": None}, decoding={"label": "direction", "permutations": 0})
TRUTH = simulate("emg", shape=(480, 12, 16), n_spatial=3, n_temporal=2)


def subject(number):
    return TRUTH.trials.take(np.arange(80) + 80 * number)


def write_subjects(folder, count):
    paths = [folder / f"s{number}.npz" for number in range(count)]
    for number, path in enumerate(paths):
        trials = subject(number)
        np.savez(path, data=trials.data, direction=trials.table["direction"])
    return paths


def run_on(trials, recipe=RECIPE, name="Run"):
    return nw.record_run(name, recipe, nw.analyse(trials, recipe).findings(), trials)
