"""Run by ``test_plugins.py`` in a process that has the toy and a broken package on its path."""

import json
import os
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest

import neuroweft as nw
from neuroweft.analyses.registry import ANALYSES
from neuroweft_app.cli.commands import run_command
from tests.app.conftest import new_user, user  # noqa: F401

PEAK = nw.Recipe(analysis="peak")


def write_toy(path, peak_bin=3):
    values = 1 + np.random.default_rng(0).random((20, 3, 6))
    values[:, :, peak_bin] += 5
    values[:, :, 0] -= 1
    content = {"values": values.tolist(), "times": [0, 0.1, 0.2, 0.3, 0.4, 0.5]}
    path.write_text(json.dumps(content | {"channels": [*"abc"], "side": [*"lr"] * 10}))
    return path


@pytest.fixture
def toy(tmp_path):
    return write_toy(tmp_path / "day.toy")


def test_the_reader_reads(toy):
    trials = nw.load(toy)
    assert (trials.channels, list(trials.table["side"][:2])) == ([*"abc"], [*"lr"])
    assert trials.data == pytest.approx(np.array(json.loads(toy.read_bytes())["values"]))


def test_no_plug_in_is_imported_until_it_is_used():
    code = "import sys, neuroweft_app.cli.commands, neuroweft_app.window; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"neuroweft_toy", "broken_toy", "sklearn"} & set(loaded)


def test_the_command_writes_its_summary_report_and_project(toy, tmp_path):
    out = tmp_path / "out"
    with pytest.raises(SystemExit) as end:
        run_command(["run", str(toy), "--out", str(out), "--analysis=peak", "--option=trough=true"])
    assert end.value.code == 0
    assert json.loads((out / "summary.json").read_bytes())["peak_time"] == 0
    assert "Activity is most extreme at 0 s." in (out / "report.html").read_text("utf-8")
    (run,) = nw.open_project(out / "project.neuroweft").runs
    assert ("Analysis", "Trough", "yes") in run.settings


def test_a_study_runs_it_on_each_file(tmp_path):
    files = [write_toy(tmp_path / f"s{peak}.toy", peak) for peak in (2, 3, 4)]
    findings = nw.run_study(PEAK, files, tmp_path / "study").findings()
    assert list(findings.tables["files"]["peak_time"]) == [0.2, 0.3, 0.4]
    assert findings.summary["peak_time"] == pytest.approx(0.3)
    written = json.loads((tmp_path / "study/summary.json").read_bytes())["versions"]
    assert written["neuroweft_toy"] == "1.0"
    newer = patch("neuroweft.study.destination.plug_in_versions", lambda: {"neuroweft-toy": "2.0"})
    with newer, pytest.raises(nw.InputError, match="overwrite"):
        nw.run_study(PEAK, files, tmp_path / "study")


def test_the_window_runs_the_analysis_and_the_model(user, toy):  # noqa: F811
    user.import_files(toy)
    user.enter("Analysis", "Find modules")
    user.enter("Model", "Toy TCA")
    user.enter("Modules", "2")
    fit = user.run()
    assert "2 modules by a toy" in fit.findings.methods
    assert nw.apply_run(fit, fit.trials).findings().summary["r2_saved_modules"] > 0.9
    user.enter("Analysis", "Peak time")
    assert user.run().findings.summary == {"peak_time": 0.3}
    assert user.titles() == ["Mean activity"]
    assert "ImportError: a library is missing" in user.session.obstacles["broken"]
    assert "ZeroDivisionError" in user.session.obstacles["touchy"]
    assert not user.error
    nw.save_project(user.session.project, Path(os.environ["TOY_PROJECT"]))


def test_a_broken_plug_in_is_named_with_its_fault(toy):
    trials = nw.load(toy)
    fault = r"cannot be loaded from broken_toy:part \(ImportError: a library is missing\)"
    with pytest.raises(nw.InputError, match=f"analysis “broken” {fault}"):
        nw.analyse(trials, nw.Recipe(analysis="broken"))
    with pytest.raises(nw.InputError, match=f"model “broken” {fault}"):
        nw.analyse(trials, nw.Recipe(analysis="fit", model={"kind": "broken"}))
    with pytest.raises(nw.InputError, match=f"reader “.broken” {fault}"):
        nw.load(toy.rename(toy.with_suffix(".broken")))
    with pytest.raises(nw.InputError, match="it is no analysis"):
        nw.analyse(trials, nw.Recipe(analysis="mistaken"))


def test_a_plug_in_cannot_take_a_built_in_name():
    assert ANALYSES["fit"] == "neuroweft.analyses.decomposition.fit:ANALYSIS"
