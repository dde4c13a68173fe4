"""Every feature through Python, the command line and the window, at two sizes.

python -m tests.benchmarks.everything [FEATURE ...]

The window leaves a core free, so all three get one thread.
A feature is "import", "save", "report", an analysis or a model.
"""

import contextlib
import io
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import neuroweft as nw
from neuroweft.analyses.registry import ANALYSES
from neuroweft.models.table import MODELS
from neuroweft.simulate import simulate
from neuroweft_app.cli.commands import run_command
from neuroweft_app.launch import create_application
from tests.app.user import User
from tests.benchmarks.timing import row, timed

SHAPES = (100, 30, 30), (1000, 30, 30)


def saved(shape, folder):
    trials = simulate(shape=shape).trials
    path = folder / f"{shape[0]}.npz"
    table = {"direction": trials.table["direction"], "site": np.arange(len(trials)) % 5}
    np.savez(path, data=trials.data, times=trials.times, **table)
    return path


def recipe_for(feature, path):
    analysis, model = ("fit", feature) if feature in MODELS else (feature, "space_by_time")
    group = "site" if feature in ("new_groups", "subgroups") else "auto"
    decoding = {"label": "direction", "group": group}
    sections = {"data": {"files": [str(path)]}, "model": {"kind": model}, "decoding": decoding}
    return nw.Recipe.checked({"analysis": analysis, **sections})


def command(*arguments):
    quiet = io.StringIO()
    with contextlib.redirect_stdout(quiet), contextlib.redirect_stderr(quiet):
        try:
            run_command(list(map(str, arguments)))
        except SystemExit as end:
            assert not end.code, quiet.getvalue()


def analysis_ways(feature, path, user):
    """Each is ready to be timed. The command also imports, and writes a report and a project."""
    recipe, trials = recipe_for(feature, path), nw.load(path)
    path.with_suffix(".toml").write_text(recipe.to_toml(), encoding="utf-8")
    user.session.open(nw.Project(trials, recipe))
    user.settle()
    out = path.with_suffix("")
    yield lambda: nw.analyse(trials, recipe).findings()
    yield partial(command, "run", path.with_suffix(".toml"), "--out", out, "--overwrite")
    yield user.run


def file_ways(feature, path, user):
    if feature == "import":
        return (
            partial(nw.load, path),
            partial(command, "inspect", path),
            partial(user.import_files, path),
        )
    recipe, trials = recipe_for("fit", path), nw.load(path)
    run = nw.record_run("Run", recipe, nw.analyse(trials, recipe).findings(), trials)
    user.session.open(project := nw.Project(trials, recipe, (run,)))
    user.settle()
    write, entry, target = {
        "save": (partial(nw.save_project, project), "Save Project As", ".neuroweft"),
        "report": (partial(nw.export_report, run), "Report", ".html"),
    }[feature]
    target = path.with_suffix(target)
    return partial(write, target), None, lambda: (user.menu(entry, target), user.settle())


def main():
    features = sys.argv[1:] or ["import", "save", "report", *ANALYSES, *list(MODELS)[1:]]
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"NEUROWEFT_HOME": folder, "NEUROWEFT_THREADS": "1"}
        paths = [saved(shape, Path(folder)) for shape in SHAPES]
        start = [sys.executable, "-m", "neuroweft_app", "inspect", paths[0]]
        row("Starting a command", timed(lambda: subprocess.run(start, capture_output=True))[0])
        create_application()
        user = User()
        command("run", paths[0], "--permutations", 0, "--out", Path(folder, "warm"))
        row(
            "Feature",
            *(f"{way} {n}" for n, *_ in SHAPES for way in ("Python", "Command", "Window")),
        )
        for feature in features:
            ways = file_ways if feature in ("import", "save", "report") else analysis_ways
            times = [
                timed(way)[0] if way else "" for path in paths for way in ways(feature, path, user)
            ]
            row(feature, *times)
        user.leave()


if __name__ == "__main__":
    main()
