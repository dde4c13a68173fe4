"""One recording, cut around two events."""

import numpy as np
import pytest

import neuroweft as nw
from tests.app.files import saved_session

pytestmark = pytest.mark.slow


@pytest.fixture
def cued(user, tmp_path):
    """The trials around the cue. Those around the movement are open."""
    user.import_files(saved_session(tmp_path))
    user.enter("Analysis", "Decode over time")
    user.enter("Permutations", "0")
    user.session.reject(trials=[4], channels=[3])
    trials = user.session.trials
    user.align_to_another("move_time")
    return trials


def test_each_alignment_is_run_and_drawn_on_its_own_axis(user, cued, tmp_path):
    user.click("Run each")
    user.settle()
    cue, move, both = user.session.runs
    assert (cue.trials, move.trials, user.session.selected) == (cued, user.session.trials, both)
    assert cue.recipe.changed(data=move.recipe.data) == move.recipe
    assert move.analysed.data.shape[:2] == (39, 3)
    left, right = user.window.results.grid.figures
    assert ("cue_time" in left.x.label, "move_time" in right.x.label) == (True, True)
    assert left.y.limits == right.y.limits
    for run, low, high in (cue, 0, 0.75), (move, 0.95, 1):
        curve = run.findings.measures[0]
        assert low <= np.interp(0.25, curve.axes[0].coordinates, curve.values) <= high
    user.click("Run each")
    user.settle()
    user.choose_runs(cue, move)
    user.click("Compare")
    user.settle()
    assert [run.findings.sentence for run in user.session.runs[2:]] == [user.sentence] * 3

    user.menu("Save Project", tmp_path / "work.neuroweft")
    user.settle()
    user.menu("Open Project", tmp_path / "work.neuroweft")
    user.settle()
    user.enter("Aligned to", "cue_time", user.window.alignment)
    user.settle()
    assert user.session.trials is user.session.runs[0].trials


def test_switching_takes_later_changes_along(user, cued):
    user.session.reject(trials=[7])
    user.enter("Aligned to", "cue_time", user.window.alignment)
    user.settle()
    assert (user.session.trials, user.session.recipe.selection.rejected_trials) == (cued, "5, 8")


def test_another_bin_width_holds_for_every_alignment(user, cued):
    user.click("Change…")
    user.settle()
    user.enter("Bin width", "0.05", user.window.opening.dialog)
    user.settle()
    user.confirm_import()
    user.enter("Aligned to", "cue_time", user.window.alignment)
    user.settle()
    data = user.session.recipe.data
    assert user.session.trials.bin_width == pytest.approx(0.05)
    expected = nw.load(data.files[0], events="cue_time", window=data.window, bin_width=0.05)
    assert (user.session.trials.data == expected.data).all()
