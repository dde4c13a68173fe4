"""Import, run, stop, import again and close, as a user would."""

import re

import numpy as np
import pytest
from PySide6.QtWidgets import QDialog, QLabel

import neuroweft as nw
from neuroweft.findings import Findings
from neuroweft.simulate import simulate
from neuroweft_app.worker import Worker
from tests.app.files import saved_trials
from tests.app.user import pause, wait_until


def test_an_example_is_one_click_from_the_empty_window(user):
    user.click("Simulated EMG", user.window.welcome)
    user.settle()
    assert user.window.data.size_text.text().startswith("120 trials × 12 channels × 100 bins")
    assert user.titles()[0].startswith("Trial 1 (direction:")


def test_import_and_run_give_the_numbers_of_python(user, tmp_path):
    user.import_files(saved_trials(tmp_path))
    run = user.run()
    expected = nw.decode(nw.load(tmp_path / "trials.npz"), "direction")
    assert run.findings.summary["accuracy"] == expected.accuracy
    assert run.findings.summary["p_value"] == expected.p_value
    assert user.sentence == expected.findings().sentence
    assert any("Confusion" in title for title in user.titles())


def test_modules_are_drawn_before_the_run_ends(user, tmp_path):
    user.import_files(saved_trials(tmp_path, shape=(600, 60, 50)))
    user.click("Run", user.window.parameters)
    wait_until(lambda: "Temporal modules" in user.titles())
    assert user.window.analysing.job.busy
    assert user.window.runs.progress.isVisible()


def test_stop_leaves_the_earlier_result_and_no_thread(user, tmp_path):
    user.import_files(saved_trials(tmp_path))
    first = user.run()
    user.enter("Permutations", "10000")
    user.click("Run", user.window.parameters)
    wait_until(lambda: user.titles() and user.window.runs.progress.bar.value() > 0)
    user.click("Stop", user.window.parameters)
    user.settle(10)
    assert user.session.runs == (first,)
    assert user.sentence == first.findings.sentence
    shown = [page.page for page in user.window.results.pages.values() if page.page]
    assert {id(page) for page in shown} == {id(page) for page in first.findings.pages}


def test_a_second_import_in_mid_run_leaves_no_stale_plot(user, tmp_path):
    user.import_files(saved_trials(tmp_path))
    user.enter("Permutations", "10000")
    user.click("Run", user.window.parameters)
    wait_until(lambda: user.window.results.pages["Overview"].page is not None)
    user.menu("Simulated EMG")
    wait_until(lambda: user.session.trials.kind == "emg" and user.window.results.grid.figures)
    pause(200)
    assert all(page.page is None for page in user.window.results.pages.values())
    assert user.window.results.grid.figures[0].tiles[0].name == "Pectoralis"


def test_an_earlier_run_keeps_its_own_trials(user, tmp_path):
    user.import_files(saved_trials(tmp_path))
    first = user.run()
    user.import_files(saved_trials(tmp_path, "other.npz", shape=(40, 5, 12)))
    assert user.sentence != first.findings.sentence
    user.choose_runs(first)
    assert user.window.results.trials_view.trials is first.trials
    user.click("Restore")
    assert (user.session.trials, user.session.recipe) == (first.trials, first.recipe)


def test_closing_in_mid_run_stops_the_worker(user):
    user.example()
    user.click("Run", user.window.parameters)
    wait_until(lambda: user.window.runs.progress.bar.value() > 0)
    assert user.window.close()
    assert not Worker.running


def test_changing_a_setting_relabels_no_result_and_can_be_undone(user, tmp_path):
    user.import_files(saved_trials(tmp_path))
    run = user.run()
    titles = user.titles()
    user.enter("Spatial modules", "2")
    user.settle()
    assert user.session.recipe.model.n_spatial == 2
    assert (user.sentence, user.titles()) == (run.findings.sentence, titles)
    user.menu("Undo")
    assert user.window.parameters.forms["model"].settings().n_spatial == "auto"


def test_a_question_runs_in_one_click(user, tmp_path):
    user.import_files(saved_trials(tmp_path))
    user.tab("Decoding")
    user.window.results.pages["Decoding"].questions.buttons["over_time"].click()
    user.settle()
    assert [run.recipe.analysis for run in user.session.runs] == ["over_time"]


@pytest.mark.parametrize(
    ("title", "typed", "cause"),
    [("Spatial modules", "99", "99.*channels"), ("Spatial modules", "many", "cannot be 'many'")],
)
def test_a_bad_setting_is_named_and_the_trials_stay(user, title, typed, cause):
    user.example()
    trials = user.session.trials
    user.enter(title, typed)
    user.click("Run", user.window.parameters)
    user.settle()
    assert re.search(cause, user.error or user.window.parameters.problem.text())
    assert user.session.trials is trials
    assert not user.session.runs


def test_one_class_is_named_and_modules_can_still_be_found(user, tmp_path):
    np.savez(tmp_path / "one.npz", data=simulate().trials.data[:20], side=np.zeros(20))
    user.import_files(tmp_path / "one.npz")
    user.tab("Decoding")
    button = user.window.results.pages["Decoding"].questions.buttons["decode"]
    assert not button.isEnabled()
    assert "one class" in button.detail.text()
    assert user.run().recipe.analysis == "fit"


def test_notes_are_one_click_away(user):
    user.example()
    summary, notes = user.window.results.summary, [f"Note <b>{n}</b> of many." for n in range(90)]
    summary.show_text("A result.", [])
    assert not summary.more.isVisible()
    summary.show_text("A result.", notes)
    user.click("Notes (90)")
    assert user.window.findChild(QDialog).findChild(QLabel).text().split("\n\n") == notes


@pytest.mark.parametrize("words", [30, 60])
def test_a_long_headline_is_whole_in_a_project_that_was_just_opened(user, tmp_path, words):
    trials, recipe = nw.Trials(np.ones((4, 2, 3))), nw.Recipe(analysis="fit")
    run = nw.record_run("Long", recipe, Findings("Several " * words), trials)
    nw.save_project(nw.Project(trials, recipe, (run,)), tmp_path / "long.neuroweft")
    user.settle()
    user.menu("Open Project", tmp_path / "long.neuroweft")
    user.settle()
    summary = user.window.results.summary
    label = summary.sentence
    assert label.text().count("Several") == words
    assert summary.rect().contains(label.geometry())
    assert label.height() >= label.heightForWidth(label.width())
