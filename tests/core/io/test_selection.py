import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import neuroweft as nw
from neuroweft.export.methods import methods_paragraph
from neuroweft.simulate import simulate
from tests.null_designs import recorded, sticky

DATA = np.random.default_rng(0).random((6, 4, 2))
TRIALS = nw.Trials(
    DATA,
    channels=list("abcd"),
    table={
        "left": [0.3, 0.2, 0, 1, np.nan, 0.5],
        "right": [0.1, 0, 0.5, 1, 1, 0],
        "cue": ["cat", "dog", "car", None, "cat", "dog"],
        "mouse": [1, 1, 1, 2, 2, 2],
    },
    channel_table={"area": ["V1", "M1", "V1", "V1"], "depth": [100, 200, 300, np.nan]},
    origins={"source": list("ppppqq")},
)


def applied(label=None, **selection):
    recipe = nw.Recipe.checked({"selection": selection, "decoding": {"label": label}})
    return recipe.applied_to(TRIALS)


def new(how, *columns, name="new", **others):
    return {"name": name, "how": how, "columns": columns, **others}


@pytest.mark.parametrize(
    ("selection", "rows", "channels"),
    [
        ({"trials": [{"column": "right", "values": [1.0, 0.1]}]}, [0, 3, 4], range(4)),
        ({"trials": [{"column": "left", "low": 0.2, "high": 0.5}]}, [0, 1, 5], range(4)),
        ({"trial_numbers": "2-5", "trials": [{"column": "cue", "values": "cat"}]}, [4], range(4)),
        (
            {"channels": [{"column": "area", "values": "V1"}, {"column": "depth", "low": 0}]},
            range(6),
            [0, 2],
        ),
        ({"channel_numbers": "2-4", "channel_names": ["d", "a", "b"]}, range(6), [1, 3]),
    ],
)
def test_what_meets_every_rule_is_kept(selection, rows, channels):
    trials, _ = applied(**selection)
    assert_array_equal(trials.data, DATA[np.ix_(rows, channels)])
    assert list(trials.channel_table["area"]) == [["V1", "M1", "V1", "V1"][c] for c in channels]


@pytest.mark.parametrize(
    ("derived", "expected"),
    [
        (new("difference", "left", "right"), [0.2, 0.2, -0.5, 0, None, 0.5]),
        (new("sign", "left"), [1, 1, 0, 1, None, 1]),
        (new("split", "left"), ["low", "low", "low", "high", None, "high"]),
        (new("split", "left", within="mouse"), ["high", "low", "low", "high", None, "low"]),
        (new("split", "left", parts=3), [2, 1, 1, 3, None, 3]),
        (
            new("merge", "cue", classes={"pet": ["cat", "dog"]}),
            ["pet", "pet", "car", None, "pet", "pet"],
        ),
        (
            new("cross", "cue", "mouse"),
            ["cat × 1", "dog × 1", "car × 1", None, "cat × 2", "dog × 2"],
        ),
        (new("previous", "right"), [None, 0.1, 0, 0.5, None, 1]),
        (new("previous", "right", within="mouse"), [None, 0.1, 0, None, None, 1]),
    ],
)
def test_derived_columns(derived, expected):
    column = applied(derived=[derived])[0].table["new"]
    assert [None if pd.isna(value) else value for value in column] == expected
    assert "new" not in TRIALS.table


@pytest.mark.parametrize(
    ("selection", "cause"),
    [
        ({"trials": [{"column": "area", "values": "V1"}]}, "no column “area”"),
        ({"trials": [{"column": "cue", "values": "cow"}]}, "“cow”"),
        ({"trials": [{"column": "cue", "low": 1}]}, "no numbers"),
        ({"trials": [{"column": "cue"}]}, "either values"),
        ({"trials": [{"column": "left", "low": 2}]}, "No trial"),
        ({"channel_names": "e"}, "no channel “e”"),
        ({"channel_numbers": "3-5"}, "1 to 4"),
        ({"derived": [new("sign", "left", name="cue")]}, "already"),
        ({"derived": [new("cross", "left")]}, "two columns"),
        ({"derived": [new("sign", "left", parts=3)]}, "does not apply"),
        ({"derived": [new("merge", "cue", classes={"a": "cat", "b": "cat"})]}, "only once"),
        ({"derived": [new("split", "mouse", parts=3)]}, "equal values"),
    ],
)
def test_a_choice_that_cannot_apply_is_an_error(selection, cause):
    with pytest.raises(nw.InputError, match=cause):
        applied(**selection)


def test_the_sources_of_a_label_are_its_stimulus_unless_they_are_animals():
    steps = [new("difference", "left", "right", name="gap"), new("sign", "gap")]
    assert set(applied("new", derived=steps)[1].decoding.stimulus) == {"gap", "left", "right"}
    assert applied("cue", derived=steps)[1].decoding.stimulus == ()
    groups = [new("merge", "mouse", classes={"mutant": 1})]
    assert applied("new", derived=groups)[1].decoding.stimulus == ()


def test_a_saved_recipe_gives_what_selecting_by_hand_gives(tmp_path):
    trials = simulate(shape=(80, 8, 6)).trials
    selection = {
        "derived": [new("merge", "direction", classes={"up": [0, 90], "down": [180, 270]})],
        "trials": [{"column": "direction", "high": 200}],
        "channel_numbers": "2-6",
    }
    decoding = {"label": "new", "permutations": 0}
    recipe = nw.Recipe.checked(
        {"selection": selection, "decoding": decoding, "model": {"kind": None}}
    )
    (tmp_path / "a.toml").write_text(recipe.to_toml(), "utf-8")
    assert nw.Recipe.read(tmp_path / "a.toml") == recipe
    rows = (angles := trials.table["direction"].to_numpy()) < 200
    labels = {"new": np.where(angles[rows] < 100, "up", "down")}
    by_hand = nw.Trials(trials.data[rows, 1:6], trials.times, table=labels, kind="spikes")
    result = nw.analyse(trials, recipe)
    assert result.accuracy == nw.decode(by_hand, "new", model=None, permutations=0).accuracy
    run = nw.record_run("a", recipe, result.findings(), trials)
    nw.save_project(nw.Project(trials, recipe, (run,)), tmp_path / "a.neuroweft")
    (run,) = nw.open_project(tmp_path / "a.neuroweft").runs
    assert_array_equal(run.analysed.data, by_hand.data)
    assert "60 trials of 5 " in methods_paragraph(run)
    assert nw.analyse(run.trials, run.recipe).accuracy == result.accuracy
    assert nw.apply_run(run, simulate(shape=(40, 8, 6)).trials).findings().sentence


def test_the_previous_choice_is_tested_beyond_the_current_one():
    rng = np.random.default_rng(0)
    choice = sticky(rng, 400, 2, 0.6)
    trials = recorded(rng, choice, 1)
    recipe = nw.Recipe(
        selection={"derived": [{"name": "before", "how": "previous", "columns": ["y"]}]},
        model={"kind": None},
        decoding={"label": "before", "permutations": 39},
    )
    result = nw.analyse(trials, recipe)
    assert result.accuracy > 0.7
    assert result.p_value > 0.05
