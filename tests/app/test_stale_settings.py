"""What was chosen for one data set does not stop the next."""

import numpy as np
import pytest

import neuroweft as nw
from neuroweft.io.choices import Choices
from neuroweft.io.selection.applying import select
from neuroweft.io.settings import ImportSettings
from neuroweft.loading import import_task
from neuroweft.tasks import finish
from neuroweft_app.carrying import carried_task
from neuroweft_app.run_names import run_title, told_apart
from tests.app.files import saved_trials


def numbered_trials(numbers, channels="abcd", **columns):
    numbers = np.array(numbers)
    table = {"cue_time": numbers * 1.5, "side": numbers % 2, **columns}
    return nw.Trials(np.ones((len(numbers), len(channels), 3)), None, list(channels), table)


def carried(old, new, **recipe):
    return finish(carried_task(nw.Project(old, nw.Recipe.checked(recipe)), new, ImportSettings()))


@pytest.fixture
def with_day(tmp_path):
    arrays = dict(np.load(saved_trials(tmp_path)))
    np.savez(tmp_path / "days.npz", **arrays, day=np.arange(60) // 20, hand=np.arange(60) % 2)
    return tmp_path / "days.npz"


@pytest.mark.parametrize("seed", range(10))
def test_rejections_and_entries_stay_with_their_trials(seed):
    rng = np.random.default_rng(seed)
    was, now = rng.permutation(30)[:24], rng.permutation(30)[:24]
    selection = {
        "rejected_trials": "2, 5-9",
        "trial_edits": [{"column": "mark", "trials": "11-20", "values": was[10:20].tolist()}],
    }
    found = carried(numbered_trials(was), numbered_trials(now), selection=selection)
    table = select(found.trials, found.recipe.selection).table
    rejected = was[[1, 4, 5, 6, 7, 8]]
    assert list(table["cue_time"] / 1.5) == [n for n in now if n not in rejected]
    marked = table.dropna()
    assert list(marked["mark"]) == list(marked["cue_time"] / 1.5)
    assert {*marked["mark"]} == {*was[10:20]} & {*now}
    assert bool(found.dropped) == bool({*rejected, *was[10:20]} - {*now})


def test_only_what_no_longer_applies_is_dropped():
    old = numbered_trials(range(20), day=np.arange(20) // 10)
    found = carried(
        old,
        numbered_trials(range(20), "bcd"),
        selection={
            "derived": [{"name": "late", "how": "split", "columns": ["cue_time"]}],
            "trials": [{"column": "day", "values": [1]}, {"column": "cue_time", "low": 3}],
            "rejected_channels": ["a", "c"],
            "channel_numbers": "1-3",
        },
        decoding={"label": "late", "confounds": ["day", "side"], "group": "day", "folds": 3},
        for_each="day",
    )
    decoding, kept = found.recipe.decoding, select(found.trials, found.recipe.selection)
    assert (decoding.label, decoding.confounds, decoding.group) == ("late", ("side",), "auto")
    assert (decoding.folds, found.recipe.for_each.column) == (3, None)
    assert (len(kept), list(kept.channels)) == (18, ["b"])
    assert found.dropped


def test_a_run_is_named_for_its_label_selection_and_alignment():
    recipe = nw.Recipe.checked(
        {
            "data": {"cut": "events", "events": "trials/go"},
            "decoding": {"label": "side"},
            "selection": {"channels": [{"column": "area", "values": ["V1"]}]},
            "for_each": "day",
        }
    )
    assert run_title(recipe) == "Decode: side, area V1, each day, from go"
    other = recipe.changed(decoding=recipe.decoding.changed(folds=3))
    assert run_title(other, [recipe]) == f"{run_title(recipe)}, folds 3"


@pytest.mark.parametrize(
    "stale",
    [
        {"keep_column": "day", "keep_values": ["1"]},
        {"keep_column": "direction", "keep_values": ["left hand"]},
        {"keep_values": ["1"]},
        {"channels": ["Cz"]},
    ],
)
def test_an_absent_name_rests_in_a_preview_and_is_refused_in_a_script(tmp_path, stale):
    settings = ImportSettings.checked({"files": [str(saved_trials(tmp_path))], **stale})
    imported = finish(import_task(Choices(settings, suggesting=True), {}))
    again = finish(import_task(Choices(imported.settings), {}))
    assert imported.trials.data.shape == again.trials.data.shape == (60, 8, 12)
    with pytest.raises(nw.InputError):
        finish(import_task(Choices(settings), {}))


@pytest.mark.slow
def test_options_of_another_analysis_do_not_follow_to_other_files(user, with_day, tmp_path):
    user.import_files(with_day)
    user.enter("Analysis", "Module intervals")
    user.enter("Draw whole", "day")
    user.enter("Analysis", "Find modules")
    user.enter("Analysis", "Module intervals")
    assert user.session.recipe.options["resample_by"] == "day"
    user.import_files(tmp_path / "trials.npz")
    user.enter("Analysis", "Module intervals")
    assert user.session.recipe.options == {}


@pytest.mark.slow
def test_classes_go_with_the_column_that_they_were_chosen_of(user, with_day):
    user.import_files(with_day)
    recipe = user.session.recipe
    decoding = recipe.decoding.changed(across="day", train_on=("2",))
    user.session.edit_recipe(recipe.changed(decoding=decoding))
    user.enter("Generalize across", "hand")
    assert user.session.recipe.decoding == decoding.changed(across="hand", train_on=())


@pytest.mark.slow
def test_changing_the_import_keeps_the_settings(user, with_day):
    user.import_files(with_day)
    user.enter("For each", "day")
    user.enter("Permutations", "7")
    user.session.reject(trials=[3])
    before, trials = user.session.recipe, user.session.trials
    user.click("Change…")
    user.settle()
    user.confirm_import()
    assert (user.session.recipe, user.error) == (before, "")
    assert user.session.trials is not trials
    assert before.for_each.column == "day"


def test_a_name_leaves_out_settings_that_only_came_along():
    synergies = nw.Recipe(analysis="fit", model={"kind": "spatial_nmf"})
    auto, three = nw.Recipe(analysis="fit"), nw.Recipe(analysis="fit", model={"n_spatial": 3})
    assert run_title(auto, [synergies]) == "Find modules: model Space-by-time"
    assert run_title(three, [synergies]).endswith("Space-by-time, spatial modules 3")
    assert run_title(auto, [three]) == "Find modules: spatial modules auto"


@pytest.mark.parametrize(
    ("names", "short"),
    [
        (["1. Decode: cue, area V1", "3. Decode: cue, area M1"], ["1. area V1", "3. area M1"]),
        (["1. Decode: cue", "2. Decode: cue, folds 3"], ["Run 1", "2. folds 3"]),
        (["1. Decode: cue", "2. Controls: cue"], ["1. Decode", "2. Controls"]),
        (["1. Decode: cue", "After: cue"], ["1. Decode: cue", "After: cue"]),
    ],
)
def test_compared_runs_are_called_by_what_sets_them_apart(names, short):
    assert told_apart(names) == short
