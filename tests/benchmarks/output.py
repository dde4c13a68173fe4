"""Saving, opening and exporting at small and large sizes, and 100 killed saves."""

import tempfile
import time
from collections import Counter
from itertools import pairwise
from pathlib import Path

import numpy as np

import neuroweft as nw
from neuroweft.output.numbers import numbers_task
from neuroweft.output.project import open_task, save_task
from neuroweft.output.report import report_task
from neuroweft.simulate import simulate
from neuroweft.study.transfer import transfer_task
from neuroweft.tasks import finish
from tests.benchmarks.timing import row, timed
from tests.core.output.crashes import kill_saves

CASES = (("spikes", (200, 40, 50)), ("spikes", (2000, 250, 100)), ("emg", (2000, 250, 100)))
RECIPE = {
    "model": {"n_spatial": 4, "n_temporal": 3, "n_starts": 1},
    "decoding": {"label": "direction", "permutations": 19, "smoothing": 0, "scaling": None},
}


def measure(name, task, path=None):
    ticks = [time.perf_counter()]
    finish(task, lambda _: ticks.append(time.perf_counter()))
    ticks.append(time.perf_counter())
    pause = max(later - earlier for earlier, later in pairwise(ticks))
    row(name, ticks[-1] - ticks[0], pause, path.stat().st_size / 1e6 if path else "")


def measure_all(trials, folder):
    recipe, path = nw.Recipe.checked(RECIPE), folder / "p.neuroweft"
    run = nw.record_run("Run", recipe, nw.analyse(trials, recipe).findings(), trials)
    project = nw.Project(trials, recipe, (run,) * 10)
    measure("Autosave, 10 runs", save_task(project, path, compress=False), path)
    measure("Save, 10 runs", save_task(project, path), path)
    measure("Open", open_task(path))
    seconds, _ = timed(lambda: np.savez_compressed(folder / "n.npz", trials.data))
    row(
        "numpy.savez_compressed, the data alone",
        seconds,
        "",
        (folder / "n.npz").stat().st_size / 1e6,
    )
    for name in ("report.html", "report.pdf"):
        measure(name, report_task(run, folder / name), folder / name)
    for name in ("numbers.xlsx", "numbers.mat"):
        measure(name, numbers_task(run, folder / name), folder / name)
    measure("Apply to other trials", transfer_task(run, trials.replace(data=trials.data + 1e-3)))


def main():
    with tempfile.TemporaryDirectory() as name:
        for kind, shape in CASES:
            print(f"\n{kind} {shape}")
            row("Step", "Seconds", "Longest wait for Stop (s)", "MB")
            measure_all(simulate(kind, shape=shape).trials, Path(name))
        left, torn = kill_saves(Path(name), 100)
        print(f"\n100 kills, {torn} in mid-write, left whole projects: {dict(Counter(left))}")


if __name__ == "__main__":
    main()
