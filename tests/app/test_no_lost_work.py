"""Two windows on one project, and leaving while something is under way."""

import os
import shutil
import time
from importlib import import_module

import pytest

import neuroweft as nw
from neuroweft.tasks import Progress
from tests.app.files import saved_trials

pytestmark = pytest.mark.slow


@pytest.fixture
def path(user, tmp_path):
    """Of the user's project, saved with one run."""
    user.import_files(saved_trials(tmp_path))
    user.enter("Permutations", "0")
    user.run()
    save(user, "Save Project", tmp_path / "work.neuroweft")
    return tmp_path / "work.neuroweft"


@pytest.fixture
def second(user, path, new_user):
    """Another window with a new run, which opened the project before the first saved again."""
    second = new_user()
    second.drop(path)
    second.settle()
    for each, name in (user, "First's"), (second, "Second's"):
        each.session.rename_run(each.run(), name)
    save(user, "Save Project")
    return second


@pytest.fixture
def slowly(monkeypatch):
    """Makes the named task last until after the user's next move."""

    def delay(module, name):
        original = getattr(import_module(module), name)

        def task(*arguments, **options):
            for _ in range(25):
                time.sleep(0.02)
                yield Progress(0.0)
            return (yield from original(*arguments, **options))

        monkeypatch.setattr(f"{module}.{name}", task)

    return delay


def save(user, entry, *paths):
    user.menu(entry, *paths)
    user.settle()


def names(path):
    return [run.name for run in nw.open_project(path).runs]


@pytest.mark.parametrize(
    ("press", "expected"),
    [
        ("Keep Both", ["Second's", "First's"]),
        ("Cancel", ["First's"]),
        ("Replace", ["Second's"]),
    ],
)
def test_a_second_window_asks_before_it_saves(second, path, press, expected):
    second.presses = [press]
    save(second, "Save Project")
    assert names(path)[1:] == expected
    assert second.session.modified == (press == "Cancel")
    assert len({run.trials for run in nw.open_project(path).runs}) == 1


def test_a_second_window_saves_under_another_name(second, path):
    second.presses, other = ["Save As…"], path.with_stem("other")
    save(second, "Save Project", other)
    assert (names(path)[1:], names(other)[1:]) == (["First's"], ["Second's"])


def test_saving_as_the_same_file_asks_too(second, path):
    second.presses = ["Cancel"]
    save(second, "Save Project As", path)
    assert names(path)[1:] == ["First's"]


def test_both_are_kept_on_closing_but_a_deleted_run_stays_deleted(second, path):
    second.session.delete_runs([second.session.runs[0]])
    second.presses = ["Save", "Keep Both"]
    assert second.window.close()
    assert names(path) == ["Second's", "First's"]


def test_a_new_date_or_a_removed_file_is_no_conflict(user, path):
    for disturb in (lambda: os.utime(path, (0, 0)), path.unlink):
        disturb()
        user.run()
        save(user, "Save Project")
    assert (len(names(path)), user.questions) == (3, [])


def test_a_suffix_added_after_the_file_dialog_replaces_nothing_unasked(user, path):
    (other := path.with_stem("other")).write_bytes(b"mine")
    user.presses = ["Cancel"]
    save(user, "Save Project As", other.with_suffix(""))
    assert (other.read_bytes(), user.questions) == (b"mine", ["Replace other.neuroweft?"])


def test_two_windows_may_recover_the_same_work(user, path, new_user):
    shutil.copy(path, user.window.projects.autosave.path.with_stem("crashed"))
    both = new_user(), new_user()
    (abandoned,) = both[0].window.projects.autosave.abandoned()
    for each in both:
        each.session.open(nw.open_project(path), saved=False)
        each.window.projects.autosave.adopt(abandoned)
        assert each.window.projects.autosave.timer.isActive()


def test_closing_waits_for_an_export(user, path, slowly):
    slowly("neuroweft.export.numbers", "numbers_task")
    user.menu("Numbers", path.with_suffix(".xlsx"))
    assert user.window.close()
    assert path.with_suffix(".xlsx").exists()


def test_an_export_that_fails_keeps_the_window_open(user, path, slowly):
    slowly("neuroweft.export.numbers", "numbers_task")
    user.menu("Numbers", path / "below a file.xlsx")
    assert not user.window.close()
    assert "Cannot write" in user.error


def test_copying_a_figure_does_not_drop_an_export(user, path, slowly):
    slowly("neuroweft.export.numbers", "numbers_task")
    user.menu("Numbers", path.with_suffix(".xlsx"))
    user.window.exporting.copy_figure(user.window.results.grid.figures[0])
    user.settle()
    assert path.with_suffix(".xlsx").exists()


@pytest.mark.parametrize("move", ["close", "open", "stop a run"])
def test_a_save_reaches_its_end(user, path, slowly, move):
    slowly("neuroweft.project.revisions", "save_task")
    slowly("neuroweft_app.actions.analysing", "analysis_task")
    user.menu("Save Project As", other := path.with_stem("other"))
    if move == "close":
        assert user.window.close()
    elif move == "open":
        user.drop(path)
    else:
        user.menu("Run")
        user.menu("Stop")
    user.settle()
    assert len(names(other)) == len(user.session.runs) == 1


def test_leaving_in_mid_run_asks(user, path, slowly):
    slowly("neuroweft_app.actions.analysing", "analysis_task")
    user.click("Run", user.window.parameters)
    user.presses = ["Cancel", "Cancel"]
    assert not user.window.close()
    user.menu("New Project")
    assert user.window.analysing.job.busy
    user.presses = ["Wait for It", "Save"]
    assert user.window.close()
    assert len(names(path)) == 2


def test_other_trials_do_not_end_a_run(user, path, slowly):
    slowly("neuroweft_app.actions.analysing", "analysis_task")
    user.click("Run", user.window.parameters)
    user.example("Simulated EMG")
    assert (len(user.session.runs), user.session.trials.kind) == (2, "emg")


def test_work_done_while_a_project_opens_is_not_dropped(user, path, slowly):
    slowly("neuroweft_app.actions.projects", "open_task")
    user.window.projects.open_file(path)
    user.session.rename_run(user.session.runs[0], "Late")
    user.presses = ["Save"]
    user.settle()
    assert names(path) == [run.name for run in user.session.runs] == ["Late"]
