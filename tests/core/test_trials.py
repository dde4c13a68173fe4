import doctest
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import neuroweft as nw
from tests.format_samples import CHANNELS, LABELS, TRIALS, epochs_eeg

DATA = np.ones((4, 2, 3))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"data": np.ones((4, 2))}, "three axes"),
        ({"data": np.ones((0, 2, 3))}, "empty"),
        ({"data": [[[1, 2]], [[1]]]}, "differ in size"),
        ({"data": DATA.astype(str)}, "real numbers"),
        ({"data": DATA * 1j}, "real numbers"),
        ({"data": DATA * np.inf}, "infinite"),
        ({"data": DATA * np.nan}, "missing"),
        ({"times": [0, 1]}, "2 times for 3"),
        ({"times": [0, 2, 1]}, "increase"),
        ({"channels": ["a"]}, "1 channel names for 2"),
        ({"channels": ["a", "a"]}, "named “a”"),
        ({"table": {"side": [0, 1, 0]}}, "3 values, but there are 4 trials"),
        ({"table": {"side": np.ones((4, 2))}}, "one value per trial"),
        ({"table": [0, 1, 0, 1]}, "a name"),
        ({"channel_table": {"area": list("abc")}}, "3 values, but there are 2 channels"),
        ({"behaviour": {"x": np.ones((3, 4))}}, "each trial and time bin"),
        ({"behaviour": {"x": [["a"] * 3] * 4}}, "numbers"),
        ({"behaviour": np.ones((4, 3))}, "a name"),
        ({"origins": {"begin": range(4)}}, "no “begin”"),
        ({"origins": {"start": list("abcd")}}, "must be numbers"),
        ({"origins": {"start": range(4), "stop": [2] * 4}}, "Trial 4 stops before"),
    ],
)
def test_bad_input_names_its_cause(arguments, cause):
    with pytest.raises(nw.InputError, match=cause):
        nw.Trials(**{"data": DATA, **arguments})


def test_large_integers_keep_every_digit():
    assert int(nw.Trials(np.full((1, 1, 1), 2**24 + 1, np.int32)).data[0, 0, 0]) == 2**24 + 1


def test_masked_values_are_missing():
    trials = nw.Trials(np.ma.masked_less(np.arange(-1.0, 3).reshape(1, 2, 2), 0))
    np.testing.assert_array_equal(trials.data.ravel(), [np.nan, 0, 1, 2])
    assert not trials.signed


def test_a_table_is_read_by_position_not_by_its_index():
    table = pd.DataFrame({"side": list("abcd")}, index=[9, 3, 7, 1])
    assert list(nw.Trials(DATA, table=table).take([2, 0]).table["side"]) == ["c", "a"]


def test_classes_sort_as_numbers_and_mark_what_is_missing():
    codes, names = nw.Trials(DATA, table={"angle": [10.0, 2.0, np.nan, 2.5]}).classes("angle")
    assert (list(codes), names) == ([2, 0, -1, 1], ("2", "2.5", "10"))


VALUES = np.arange(24.0).reshape(4, 2, 3)
WHOLE = nw.Trials(
    VALUES,
    [0.1, 0.2, 0.3],
    ["a", "b"],
    {"trial": np.arange(10, 14)[:, None]},
    channel_table={"area": ["V1", "<M1>"]},
    behaviour={"x": -VALUES[:, 0]},
    origins={"source": list("ppqq"), "start": [0, 5, 0, 5], "stop": [1, 6, 1, 6]},
    name="<b>day</b>",
)


@pytest.mark.parametrize(
    ("index", "rows"),
    [(slice(1, None, 2), [1, 3]), (-1, [3]), ([2, 0], [2, 0]), (WHOLE.table["trial"] > 11, [2, 3])],
)
def test_indexing_takes_every_part_of_the_trials(index, rows):
    some = WHOLE[index]
    assert_array_equal(some.data, VALUES[rows])
    assert_array_equal(some.behaviour["x"], -VALUES[rows, 0])
    assert list(some.table["trial"]) == [10 + row for row in rows]
    assert list(some.origins["source"]) == ["ppqq"[row] for row in rows]
    assert list(some.channel_table["area"]) == ["V1", "<M1>"]


@pytest.mark.parametrize("index", ["trial", (0, 1), 0.5, []])
def test_a_wrong_index_is_refused(index):
    with pytest.raises(nw.InputError):
        WHOLE[index]


def test_other_data_keeps_only_what_still_fits():
    part = WHOLE.replace(data=VALUES[:, 1:, 1:], channels=["b"], times=WHOLE.times[1:])
    assert list(part.channel_table["area"]) == ["<M1>"]
    assert_array_equal(part.behaviour["x"], -VALUES[:, 0, 1:])
    features = WHOLE.replace(data=VALUES[..., :1], channels=None, times=None)
    assert (list(features.channel_table), features.behaviour) == ([], {})
    assert list(features.origins["start"]) == [0, 5, 0, 5]
    others = WHOLE.replace(data=VALUES + 1, table=None)
    assert others.origins.isna().all(axis=None)
    assert not others.behaviour
    assert list(WHOLE.replace(channels=["c", "d"]).channel_table["area"]) == ["V1", "<M1>"]


def test_xarray_has_the_tables_as_coordinates():
    array = WHOLE.to_xarray()
    assert_array_equal(array.sel(channel=array.area == "V1", time=0.2), VALUES[:, :1, 1])
    assert_array_equal(array.table_trial, [10, 11, 12, 13])
    assert_array_equal(array.x, -VALUES[:, 0])


def test_trials_show_themselves_safely():
    assert "&lt;b&gt;day" in WHOLE._repr_html_()
    assert "<b>" not in WHOLE._repr_html_()
    (example,) = doctest.DocTestFinder(recurse=False).find(
        nw.Trials, globs={"np": np, "Trials": nw.Trials}
    )
    assert doctest.DocTestRunner().run(example) == (0, 3)


def test_mne_epochs_bring_all_that_they_know():
    epochs = epochs_eeg().set_montage("biosemi64")
    epochs.metadata, epochs.info["bads"] = pd.DataFrame({"rt": np.arange(8) / 10}), ["Pz"]
    trials = nw.Trials(epochs)
    assert_array_equal(trials.data, TRIALS * 1e-6)
    assert_array_equal(trials.times, np.arange(50) / 100)
    assert (trials.channels, trials.kind, trials.unit) == (CHANNELS, "eeg", "V")
    assert trials.table.to_dict("list") == {"event": LABELS, "rt": list(np.arange(8) / 10)}
    assert list(trials.channel_table["quality"]) == ["good", "bad", "good"]
    places = epochs.get_montage().get_positions()["ch_pos"]
    assert_array_equal(trials.channel_table[["x", "y", "z"]], [places[name] for name in CHANNELS])


def test_trials_and_recipes_load_no_heavy_library():
    check = "import sys, neuroweft.recipe; assert not {'mne', 'xarray', 'pandas'} & {*sys.modules}"
    subprocess.run([sys.executable, "-c", check], check=True)


def test_what_would_lose_its_order_or_names_is_refused():
    trials = nw.Trials(np.ones((6, 2, 3)), table={"rt": [3, 1, 2, 6, 5, 4], "side": [*"lrlrlr"]})
    side = trials.table.sort_values("rt")["side"]
    for attempt in lambda: trials[side == "l"], lambda: nw.decode(trials, side):
        with pytest.raises(nw.InputError, match="another order"):
            attempt()
    assert set(trials[side.sort_index() == "l"].table["side"]) == {"l"}
    with pytest.raises(nw.InputError, match="xarray"):
        nw.Trials(trials.to_xarray())


def test_classes_that_are_numbers_in_text_go_by_their_values():
    trials = nw.Trials(np.ones((5, 1, 1)), table={"angle": ["135", "45", None, "-7.5", "45"]})
    codes, names = trials.classes("angle")
    assert (codes.tolist(), names) == ([2, 1, -1, 0, 1], ("-7.5", "45", "135"))
