"""Saving, opening and exporting at small and large sizes, and 100 killed saves.

python -m tests.benchmarks.output [small] [counts] [signals] [kills]
"""

import sys
import tempfile
import time
from collections import Counter
from itertools import pairwise
from pathlib import Path

import neuroweft as nw
from neuroweft.export.numbers import numbers_task
from neuroweft.export.report import report_task
from neuroweft.project.saving import open_task, save_task
from neuroweft.simulate import simulate
from neuroweft.tasks import finish
from tests.benchmarks.timing import row
from tests.core.project.crashes import kill_saves

CASES = {
    "small": ("spikes", (200, 40, 50)),
    "counts": ("spikes", (2000, 250, 100)),
    "signals": ("emg", (2000, 250, 100)),
}
RECIPE = {
    "model": {"n_spatial": 4, "n_temporal": 3, "n_starts": 1},
    "decoding": {
        "label": "direction",
        "permutations": 19,
        "smoothing": 0.02,
        "scaling": None,
        "shrinkage": 0.1,
    },
}


def measure(name, task, path=None):
    start, ticks = time.perf_counter(), [time.process_time()]
    finish(task, lambda _: ticks.append(time.process_time()))
    ticks.append(time.process_time())
    pause = max(later - earlier for earlier, later in pairwise(ticks))
    size = path.stat().st_size / 1e6 if path else ""
    row(name, time.perf_counter() - start, ticks[-1] - ticks[0], pause, size)


def measure_all(trials, folder):
    from neuroweft.study.transfer import transfer_task  # each process to kill imports this file

    recipe, path = nw.Recipe.checked(RECIPE), folder / "p.neuroweft"
    run = nw.record_run("Run", recipe, nw.analyse(trials, recipe).findings(), trials)
    project = nw.Project(trials, recipe, (run,) * 10)
    measure("Autosave, 10 runs", save_task(project, path, compress=False), path)
    measure("Save, 10 runs", save_task(project, path), path)
    measure("Open", open_task(path))
    for name in ("report.html", "report.pdf"):
        measure(name, report_task(run, folder / name), folder / name)
    for name in ("numbers.xlsx", "numbers.mat"):
        measure(name, numbers_task(run, folder / name), folder / name)
    measure("Apply to other trials", transfer_task(run, trials.replace(data=trials.data + 1e-3)))


def main():
    for case in sys.argv[1:] or [*CASES, "kills"]:
        with tempfile.TemporaryDirectory() as name:
            if case == "kills":
                left, torn = kill_saves(Path(name), 100)
                print(f"\n100 kills, {torn} in mid-write. Whole projects left: {Counter(left)}")
            else:
                kind, shape = CASES[case]
                print(f"\n{kind} {shape}")
                row("Step", "Seconds", "CPU seconds", "Longest step (CPU s)", "MB")
                measure_all(simulate(kind, shape=shape).trials, Path(name))


if __name__ == "__main__":
    main()
