"""Saving, recovering, managing runs and exporting, through the window."""

import shutil

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QDockWidget

import neuroweft as nw
from tests.app.files import saved_trials
from tests.app.user import Button, wait_until


@pytest.fixture
def run(user, tmp_path):
    user.import_files(saved_trials(tmp_path))
    user.enter("Permutations", "0")
    return user.run()


def test_a_saved_project_opens_from_the_recent_list(user, run, new_user, tmp_path):
    user.menu("Save Project", tmp_path / "work")
    user.settle()
    assert not user.window.isWindowModified()
    (tmp_path / "trials.npz").unlink()
    later = new_user()
    later.click("work.neuroweft", later.window.welcome)
    later.settle()
    assert later.sentence == run.findings.sentence
    assert later.session.recipe == user.session.recipe
    np.testing.assert_array_equal(later.session.trials.data, run.trials.data)


def test_unsaved_work_is_not_dropped_unasked(user, run, tmp_path):
    user.answer = Button.Cancel
    assert not user.window.close()
    user.menu("New Project")
    user.answer, user.paths = Button.Save, []
    assert not user.window.close()
    assert user.session.runs == (run,)
    user.paths = [tmp_path / "work.neuroweft"]
    user.window.close()
    wait_until(lambda: not user.window.isVisible())
    assert nw.open_project(user.paths[0]).runs[0].name == run.name


def test_a_failed_save_keeps_the_window_open(user, run, tmp_path):
    user.answer, user.paths = Button.Save, [tmp_path / "trials.npz" / "work.neuroweft"]
    user.window.close()
    user.settle()
    assert user.window.isVisible()
    assert "work.neuroweft" in user.error


def test_work_is_recovered_after_a_crash_but_not_from_a_living_window(user, run, new_user):
    autosave = user.window.projects.autosave
    autosave.timer.start(0)
    user.settle()
    assert not new_user().window.projects.recent
    crashed = shutil.copy(autosave.path, autosave.path.with_stem("crashed"))
    later = new_user()
    later.click("Recover unsaved work", later.window.welcome)
    later.settle()
    assert later.sentence == run.findings.sentence
    assert later.session.modified
    assert not crashed.exists()
    assert later.window.projects.autosave.path.exists()


def test_a_damaged_project_leaves_the_open_one(user, run, tmp_path):
    (tmp_path / "bad.neuroweft").write_bytes(b"PK")
    user.drop(tmp_path / "bad.neuroweft")
    user.settle()
    assert "damaged" in user.error
    assert user.session.runs == (run,)


def test_runs_are_named_compared_and_deleted(user, run):
    user.enter("Spatial modules", "1")
    second = user.run()
    user.choose_runs(run, second)
    user.click("Compare")
    user.settle()
    assert user.session.runs[-1].origin == "comparison"
    assert user.titles()
    user.window.runs.list.topLevelItem(2).setText(0, "<b>x</b> =1+1")
    user.settle()
    assert user.session.runs[0].name == "<b>x</b> =1+1"
    user.choose_runs(second)
    user.answer = Button.Yes
    user.menu("Delete Run")
    assert [each.name for each in user.session.runs] == ["<b>x</b> =1+1", "3. Comparison: 1 and 2"]


def test_a_run_is_applied_to_another_recording(user, run, tmp_path):
    user.menu("Apply Run", saved_trials(tmp_path, "later.npz", shape=(30, 8, 12)))
    wait_until(lambda: user.window.opening.dialog is not None)
    user.settle()
    user.click("Import", user.window.opening.dialog)
    wait_until(lambda: len(user.session.runs) == 2 or user.error)
    assert len(user.session.runs[-1].trials) == 30
    assert user.session.trials is run.trials


@pytest.mark.parametrize(
    ("entry", "name"),
    [("Report", "a.html"), ("Numbers", "a.xlsx"), ("Python Script", "a.py"), ("Recipe…", "a.toml")],
)
def test_exports_are_written(user, run, tmp_path, entry, name):
    user.menu(entry, tmp_path / name)
    user.settle()
    assert not user.error
    assert (tmp_path / name).stat().st_size > 200


def test_a_figure_and_the_methods_are_copied(user, run):
    user.window.exporting.copy_figure(user.window.results.grid.figures[0])
    user.settle()
    assert QApplication.clipboard().image().width() > 500
    user.menu("Copy Methods")
    assert "cross-validation" in QApplication.clipboard().text()


def test_the_layout_and_theme_are_remembered(user, new_user):
    right = Qt.DockWidgetArea.RightDockWidgetArea
    user.window.addDockWidget(right, user.window.findChild(QDockWidget, "Parameters"))
    user.menu("Dark")
    user.window.close()
    later = new_user().window
    assert later.dockWidgetArea(later.findChild(QDockWidget, "Parameters")) == right
    assert later.palette().window().color().lightness() < 100
