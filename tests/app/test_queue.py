"""Runs wait for their turns, while the user works on."""

import threading
import time

import pytest

import neuroweft as nw
from neuroweft.analyses.registry import analysis_task
from neuroweft.tasks import Progress
from tests.app.files import saved_trials
from tests.app.user import pause, wait_until

pytestmark = pytest.mark.slow


@pytest.fixture
def gate(monkeypatch):
    """No analysis gets anywhere while it is clear."""
    gate = threading.Event()
    gate.set()

    def task(trials, recipe):
        while not gate.is_set():
            time.sleep(0.01)
            yield Progress(0.0)
        return (yield from analysis_task(trials, recipe))

    monkeypatch.setattr("neuroweft_app.actions.analysing.analysis_task", task)
    return gate


@pytest.fixture
def queue(user, gate, tmp_path):
    """One run has ended, one is under way and two wait. Each has its number of modules."""
    user.import_files(saved_trials(tmp_path))
    user.enter("Analysis", "Find modules")
    for count, button in enumerate(["Run", "Run", "Add", "Add"], 1):
        user.enter("Spatial modules", str(count))
        user.click(button, user.window.parameters)
        if count == 1:
            user.settle()
            gate.clear()
    return user.window.analysing.queue


def counts(runs):
    return [run.recipe.model.n_spatial for run in runs]


def test_added_runs_keep_their_own_settings_and_trials(user, queue, gate):
    trials = user.session.trials
    user.menu("Simulated EMG")
    wait_until(lambda: user.session.trials is not trials)
    gate.set()
    user.settle()
    runs = user.session.runs
    assert (counts(runs), user.questions, user.session.selected) == ([1, 2, 3, 4], [], None)
    expected = nw.analyse(trials, runs[3].recipe).findings().arrays["spatial_modules"]
    assert (runs[3].findings.arrays["spatial_modules"] == expected).all()
    assert runs[3].name == "4. Find modules: direction, spatial modules 4"


def test_an_earlier_run_stays_on_show_and_the_live_one_is_a_click_away(user, queue, gate):
    (first,) = user.session.runs
    user.choose_runs(first)
    assert user.sentence == first.findings.sentence
    user.choose_runs(queue.current)
    assert user.sentence != first.findings.sentence
    user.choose_runs(first)
    gate.set()
    user.settle()
    assert (user.sentence, user.window.runs.chosen()) == (first.findings.sentence, [first])


def test_the_watched_result_is_not_replaced_by_the_next(user, queue, gate):
    gate.set()
    user.settle()
    assert user.sentence == user.session.runs[1].findings.sentence
    assert user.window.runs.chosen() == [user.session.runs[1]]


def test_a_result_does_not_take_the_user_out_of_a_table(user, queue, gate):
    user.tab("Trials")
    gate.set()
    user.settle()
    assert user.window.results.sheets["trial"].isVisible()
    assert user.session.selected is user.session.runs[1]


def test_stop_holds_the_rest_until_resume(user, queue, gate):
    user.click("Stop", user.window.parameters)
    gate.set()
    user.settle()
    assert (counts(user.session.runs), counts(queue.waiting)) == ([1], [3, 4])
    user.click("Resume")
    user.settle()
    assert counts(user.session.runs) == [1, 3, 4]


@pytest.mark.parametrize(("place", "left"), [(0, [1, 3, 4]), (1, [1, 2, 4])])
def test_a_run_can_be_taken_out(user, queue, gate, place, left):
    user.choose_runs(queue.orders[place])
    user.click("Remove", user.window.runs.title_bar)
    gate.set()
    user.settle()
    assert counts(user.session.runs) == left


def test_a_failure_is_kept_with_its_reason_and_stops_no_other(user, queue, gate):
    for count in ("99", "5"):
        user.enter("Spatial modules", count)
        user.click("Add", user.window.parameters)
    gate.set()
    user.settle()
    assert (counts(user.session.runs), counts(queue.failures)) == ([1, 2, 3, 4, 5], [99])
    assert queue.failures[0].failure in user.error


def test_closing_finishes_a_held_queue_or_leaves_it_whole(user, queue, gate, tmp_path):
    user.presses = ["Drop Them", "Cancel"]
    assert not user.window.close()
    assert counts(queue.waiting) == [3, 4]
    gate.set()
    user.presses, user.paths = ["Finish All", "Save"], [tmp_path / "work.neuroweft"]
    assert user.window.close()
    assert counts(nw.open_project(user.paths[0]).runs) == [1, 3, 4]


def test_no_run_follows_into_a_new_project(user, queue, gate):
    user.menu("New Project")
    gate.set()
    user.settle()
    assert (user.session.runs, queue.orders) == ((), [])


def test_the_time_left_has_room_beside_those_that_wait(user, queue):
    status = user.window.runs.progress.status
    status.setText("Finding the modules that come out again, 80 s left")
    pause(20)
    assert status.isVisible()
    assert status.width() >= status.sizeHint().width()
