"""Whole jobs on real recordings, from the raw file to the report, by mouse and keyboard.

With NEUROWEFT_SCREENSHOTS set to a folder, each step leaves a picture there in both themes.
"""

import itertools
import os
from pathlib import Path

import pytest

from tests.app.user import pause

pytestmark = pytest.mark.slow


@pytest.fixture
def step(user, request):
    numbers = itertools.count(1)

    def look():
        user.settle()
        assert not user.error
        if folder := os.environ.get("NEUROWEFT_SCREENSHOTS"):
            name = f"{request.node.name.removeprefix('test_')}-{next(numbers)}"
            for theme in ("Dark", "Light"):
                user.menu(theme)
                pause(100)
                user.settle()
                shown = user.window.opening.dialog or user.window
                shown.grab().save(str(Path(folder, f"{name}-{theme.lower()}.png")))

    return look


@pytest.fixture
def job(user, step, recordings, tmp_path):
    def do(path, importing, settings, tabs):
        step()
        dialog = user.import_dialog(recordings / path)
        for title, text in importing.items():
            user.enter(title, text, dialog)
            user.settle()
        step()
        user.confirm_import()
        for title, text in settings.items():
            user.enter(title, text)
        step()
        run = user.run()
        for tab in tabs:
            user.tab(tab)
            step()
            assert user.titles()
        user.paths = [report := tmp_path / "report.html"]
        user.click("Export report")
        step()
        assert run.findings.sentence[:12] in report.read_text(encoding="utf-8")
        return run

    return do


def test_reach(job):
    run = job("reach/ex1_spikecounts.mat", {"Sampling rate": "1000"}, {}, ["Decoding", "Modules"])
    assert run.findings.summary["accuracy"] >= 0.97
    assert run.findings.summary["p_value"] == 1 / 200


def test_gait(job):
    settings = {"Analysis": "Number of modules", "Model": "Spatial NMF", "Rule": "Knee"}
    settings |= {"Separately for": "recording"}
    run = job("gait/SYNS.RData", {}, settings, ["Number of modules"])
    stored = [5] * 7 + [6] + [5] * 5 + [4, 5]
    assert list(run.findings.tables["chosen_numbers"]["n_modules"]) == stored


def test_gestures(job):
    run = job("myo", {"Sampling rate": "200", "Prepare as": "EMG"}, {}, ["Decoding", "Modules"])
    assert len(run.trials) == 126
    assert "folder" in run.findings.notes[0]
    assert run.findings.summary["accuracy"] >= 0.83


def test_p300(job):
    run = job("p300", {"Reject": "100"}, {}, ["Decoding", "Modules"])
    assert run.findings.summary["auc"] >= 0.70
