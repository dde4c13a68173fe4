"""Roles come from the file, the values or a convention. Without any, they are asked for."""

import numpy as np
import pandas as pd
import pytest
import rdata
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import savemat
from scipy.ndimage import gaussian_filter1d

import neuroweft as nw
from neuroweft.simulate import simulate
from tests.format_samples import cells

RNG = np.random.default_rng(0)
NOISE = RNG.normal(size=(8, 30, 12))
BINS = {"window": (0, 1), "bin_width": 0.25, "time_unit": "s"}
TRAINS = [[np.sort(RNG.random(RNG.integers(0, 7))) for _ in range(3)] for _ in range(6)]
COUNTS = np.array([[np.histogram(train, 4, (0, 1))[0] for train in trial] for trial in TRAINS])


@pytest.fixture
def load(tmp_path):
    def saved_and_loaded(variables, **choices):
        savemat(tmp_path / "a.mat", variables)
        return nw.load(tmp_path / "a.mat", **choices)

    return saved_and_loaded


def test_matrices_without_a_clue_are_asked_about(load):
    with pytest.raises(nw.InputError, match=r"“axis 1” and “axis 2” .* Set “roles”"):
        load({"x": cells(list(NOISE))})
    assert_array_equal(load({"x": cells(list(NOISE))}, roles={"axis 2": "time"}).data, NOISE)


@pytest.mark.parametrize(
    "clue",
    [
        {"n_channels": 30},
        {"depth": np.arange(30) // 2},
        {"t": np.arange(12) / 100},
        {"time": cells([7.0 * trial + np.arange(12) / 100 for trial in range(8)])},
    ],
)
def test_one_clue_settles_more_channels_than_bins(load, clue):
    assert_array_equal(load({"x": cells(list(NOISE)), **clue}).data, NOISE)
    assert_array_equal(load({"x": cells([each.T for each in NOISE]), **clue}).data, NOISE)


def test_smooth_values_tell_time_and_cast_doubt_on_the_usual_order(load):
    smooth = gaussian_filter1d(NOISE, 3, axis=1)
    assert_array_equal(load({"x": cells(list(smooth))}).data, smooth.swapaxes(1, 2))
    with pytest.raises(nw.InputError, match="axis 2=time"):
        load({"x": smooth, "y": [0, 1] * 4})
    with pytest.raises(nw.InputError, match="“roles”"):  # many cells, seen for a few frames
        load({"x": gaussian_filter1d(RNG.normal(size=(900, 40)), 3)})


def test_a_variable_for_each_class_and_electrode(load):
    values = NOISE.reshape(2, 4, 30, 12)[:, :2]
    variables = {
        f"erp_{site}_{cue}": values[c, s]
        for s, site in enumerate(("Fz", "Pz"))
        for c, cue in enumerate(("go", "stop"))
    }
    with pytest.raises(nw.InputError, match="“erp\\*”, which joins"):
        load(variables)
    trials = load(variables, variable="erp*", roles={"name part 2": "cue", "axis 2": "time"})
    assert_array_equal(trials.data, values.swapaxes(1, 2).reshape(60, 2, 12))
    assert (trials.channels, [*trials.table["cue"][::30]]) == (["Fz", "Pz"], ["go", "stop"])


def test_named_lists_of_spike_times_keep_their_empty_trials(tmp_path):
    units = {f"unit{u + 8}": {f"rep{t}": TRAINS[t][u] for t in range(6)} for u in range(3)}
    assert min(len(train) for trial in TRAINS for train in trial) == 0
    rdata.write_rds(tmp_path / "a.rds", units)
    trials = nw.load(tmp_path / "a.rds", **BINS)
    assert_array_equal(trials.data, COUNTS)
    assert trials.channels == ["unit8", "unit9", "unit10"]


def test_spike_times_in_a_padded_array(load):
    padded = np.full((3, 6, 6), np.nan)
    for (trial, unit), _ in np.ndenumerate(COUNTS[..., 0]):
        padded[unit, : len(TRAINS[trial][unit]), trial] = TRAINS[trial][unit]
    roles = {"axis 1": "channel", "axis 2": "spike times"}
    assert_array_equal(load({"x": padded}, roles=roles, **BINS).data, COUNTS)


def test_structs_of_separate_neurons_are_matched_by_their_labels(load):
    neurons = np.empty(5, [("psth", "O"), ("cue", "O")])
    for number in range(5):
        cue = RNG.permutation([1, 2, 3] * (6 + number))
        neurons[number] = cue[:, None] + 10.0 * number + np.zeros(4), cue
    trials = load({"neuron": neurons, "bins": np.arange(4) / 100})
    expected = trials.table["cue"].to_numpy()[:, None] + 10.0 * np.arange(5)
    assert_array_equal(trials.data, np.repeat(expected[..., None], 4, 2))
    assert len(trials) == 18


def test_a_struct_per_condition_names_its_trials(load):
    structs = np.empty(2, [("name", "O"), ("data", "O")])
    structs[:] = [("rest", NOISE[:3]), ("move", NOISE[3:])]
    trials = load({"block": structs, "times": np.arange(12) / 100, "n_channels": 30})
    assert_array_equal(trials.data, NOISE)
    assert list(trials.table["name"]) == ["rest"] * 3 + ["move"] * 5


def test_a_struct_per_trial_gives_its_words_as_labels(load):
    variables = {f"trial{n + 5}": {"emg": NOISE[n], "grip": "ab"[n % 2]} for n in range(8)}
    trials = load(variables, roles={"axis 2": "time"})
    assert_array_equal(trials.data, NOISE)
    assert list(trials.table["grip"]) == ["a", "b"] * 4


def test_items_take_the_roles_that_they_are_given(load):
    variables = {"x": NOISE, "a": np.arange(30) % 2, "b": np.arange(12) * 5, "c": 50, "who": "m1"}
    variables |= {"y": [0, 1] * 4, "z": [0, 1] * 4}
    roles = {"a": "channel column", "c": "sampling rate", "who": "label", "z": "ignore"}
    trials = load(variables, roles=roles)
    assert (list(trials.table), list(trials.channel_table)) == (["y", "who"], ["a"])
    assert trials.bin_width == pytest.approx(0.02)
    assert_allclose(load(variables, roles={"b": "time"}, time_unit="ms").times[-1], 0.055)


@pytest.mark.parametrize(
    ("choices", "cause"),
    [
        ({"roles": {"axis 4": "time"}}, "no axis or item “axis 4”"),
        ({"roles": {"axis 1": "marker"}}, "cannot be “marker”"),
        ({"roles": {"axis 1": "3 x 3"}}, "not 3 × 3"),
        ({"roles": {"axis 1": "time", "axis 2": "time"}}, "Only one"),
        ({"roles": {"axis 1": "time"}, "axes": ("trial", "channel", "time")}, "disagree"),
        ({"roles": {"y": "time"}, "axes": ("trial", "channel", "time")}, "it needs 12"),
        ({"roles": ["axis 1"]}, "ITEM=ROLE"),
        ({"trial_column": "y"}, "“trial_column” does not apply"),
        ({"layout": "wide"}, "“layout” does not apply"),
        ({"match_by": "y"}, "“match_by” does not apply"),
    ],
)
def test_a_choice_that_cannot_apply_is_refused(load, choices, cause):
    with pytest.raises(nw.InputError, match=cause):
        load({"x": NOISE, "y": [0, 1] * 4}, **choices)


def test_rivals_for_the_data_are_asked_about_and_the_unused_are_named(load):
    variables = {"audio": RNG.normal(size=(40, 900)), "cells": RNG.normal(size=(20, 500))}
    with pytest.raises(nw.InputError, match="“audio” or “cells”"):
        load(variables)
    assert any("“audio”" in note for note in load(variables, variable="cells").notes)


def test_frames_that_hold_trial_after_trial_are_asked_about(load):
    variables = {"f": NOISE.swapaxes(1, 2).reshape(96, 30), "frames_per_trial": 12}
    with pytest.raises(nw.InputError, match="axis 1=8 × 12"):
        load(variables)
    roles = {"axis 1": "8 × 12", "axis 2": "channel"}
    assert_array_equal(load(variables, roles=roles).data, NOISE)


def test_parallel_vectors_are_a_table(load):
    trial, unit = RNG.integers(0, 6, 300), RNG.integers(0, 3, 300)
    times = RNG.random(300)
    trials = load({"trial": trial, "unit": unit, "spike_time": times, "cue": [1, 2] * 3}, **BINS)
    expected = np.histogramdd((trial, unit, times), (6, 3, 4), [(0, 6), (0, 3), (0, 1)])[0]
    assert_array_equal(trials.data, expected)
    assert list(trials.table["cue"]) == [1, 2] * 3


def test_parts_of_file_names_are_labels_or_channels(tmp_path):
    values = NOISE.reshape(2, 2, 2, -1)
    for (task, run, muscle), _ in np.ndenumerate(values[..., 0]):
        name = f"task-{'ab'[task]}_run-{run}_{('ta', 'sol')[muscle]}.csv"
        frame = pd.DataFrame({"time_s": np.arange(360) / 100, "v": values[task, run, muscle]})
        frame.to_csv(tmp_path / name, index=False)
    trials = nw.load(tmp_path, roles={"file part 3": "channel"})
    assert_allclose(trials.data, values.reshape(4, 2, -1)[:, ::-1])
    assert (trials.channels, list(trials.table["task"])) == (["sol", "ta"], [*"aabb"])


def test_files_whose_axes_differ_are_not_read_alike(tmp_path):
    for name, order in ("a", (0, 1, 2)), ("b", (0, 2, 1)):
        np.savez(tmp_path / name, x=NOISE.transpose(order), y=[0, 1] * 4, t=np.arange(12) / 100)
    with pytest.raises(nw.InputError, match=r"b\.npz differs"):
        nw.load(tmp_path)


@pytest.mark.parametrize("key", ["file", "code"])
def test_a_sheet_of_people_is_no_clue_to_the_axes(tmp_path, key):
    signals, names = RNG.normal(size=(3, 3, 900)), ["p1", "p2", "p3"]
    (tmp_path / "data").mkdir()
    for name, signal in zip(names, signals, strict=True):
        np.savez(tmp_path / "data" / name, x=signal, fs=100)
    sheet = {key: names if key == "file" else ["x", "y", "z"], "group": ["a", "b", "a"]}
    pd.DataFrame(sheet).to_csv(tmp_path / "people.csv", index=False)
    order = {} if key == "file" else {"join_by": ()}
    trials = nw.load(tmp_path / "data", table_file=tmp_path / "people.csv", **order)
    assert_array_equal(trials.data, signals)
    assert list(trials.table["group"]) == ["a", "b", "a"]


def test_spike_times_keep_the_units_that_lie_beside_them(load):
    times, units = np.sort(RNG.uniform(0, 50, 900)), RNG.integers(0, 4, 900)
    trials = {"onset": 5.0 * np.arange(1, 9), "side": [0, 1] * 4}
    found = load({"spikes": {"spike_times": times, "clusters": units}, "trials": trials}, **BINS)
    expected = [
        np.histogram2d(units, times - onset, 4, [(0, 4), (0, 1)])[0] for onset in trials["onset"]
    ]
    assert_array_equal(found.data, expected)
    assert not any("not used" in note for note in found.notes)


def test_matrices_that_may_each_be_one_channel_are_asked_about(load):
    values = RNG.normal(size=(2, 3, 6, 90))  # condition, muscle, trial, time
    numbered = {f"emg{n + 1}": each for n, each in enumerate(values[0])}
    grid = {"x": cells([each for row in values for each in row]).reshape(2, 3)}
    for variables in numbered, grid:
        with pytest.raises(nw.InputError, match="“roles”"):
            load(variables)
    roles = {"index 1": "cue", "index 2": "channel", "axis 1": "trial", "axis 2": "time"}
    assert_array_equal(load(grid, roles=roles).data, values.swapaxes(1, 2).reshape(12, 3, 90))


@pytest.mark.parametrize("shape", [(36, 5, 8), (36, 20, 4), (60, 60, 8), (60, 8, 50)])
def test_the_usual_order_is_never_read_as_another(tmp_path, shape):
    for values in simulate("emg", shape=shape).trials.data, RNG.random(shape[2]) + np.zeros(shape):
        values = values + RNG.normal(0, 0.01, shape)
        np.savez(tmp_path / "a.npz", data=values, side=np.arange(shape[0]) % 2)
        try:
            assert_array_equal(nw.load(tmp_path / "a.npz").data, values)
        except nw.InputError as error:
            assert "“roles”" in str(error)
