"""Files that look like a usual layout, and are another: each is read rightly, or asked about."""

import h5py
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import savemat

import neuroweft as nw
from neuroweft.io.readers.nodes import cell

RNG = np.random.default_rng(5)
TRIALS = RNG.normal(size=(8, 3, 120)).round(4)
SIDES = [1, 2, 2, 1, 2, 1, 1, 2]
MUSCLES = ["biceps", "deltoid", "triceps"]
SIGNAL = RNG.normal(size=(5, 2000)).round(4)
ONSETS = np.arange(100, 2000, 400)
EXCERPTS = np.stack([SIGNAL[:, at : at + 50] for at in ONSETS])


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def mat(**variables):
    savemat("a.mat", variables)
    return "a.mat"


def answered(path, named, answer, **given):
    """The trials once a question that names this choice has its answer."""
    with pytest.raises(nw.InputError, match=named):
        nw.load(path, **given)
    return nw.load(path, **given | answer)


def structs(**fields):
    return np.rec.fromarrays([cell(list(each)) for each in fields.values()], names=list(fields))


def held(codes):
    marker = np.zeros(SIGNAL.shape[1])
    for at, code in zip(ONSETS, codes, strict=True):
        marker[at : at + 50] = code
    return marker


def test_a_matrix_with_labels_is_not_taken_for_trials_of_one_bin():
    trials = answered(mat(lfp=TRIALS[:, 0], side=SIDES), "axis 2", {"axes": ("trial", "time")})
    assert_array_equal(trials.data, TRIALS[:, :1])


@pytest.mark.parametrize("names", [cell(list("vwxyz")), np.array([11, 17, 40, 41, 90])])
def test_values_that_never_repeat_make_no_trials_of_channels(names):
    path = mat(eeg=SIGNAL, ids=names, onsets=ONSETS[:4] / 100, fs=100)
    assert_array_equal(nw.load(path, window=(0, 0.5)).data, EXCERPTS[:4])


def test_events_that_are_as_many_as_the_channels():
    path = mat(x=SIGNAL, mrk={"pos": ONSETS + 1, "y": [1, 2, 1, 1, 2]}, fs=100)
    answer = {"events": "pos", "event_unit": "samples from 1"}
    trials = answered(path, "events", answer, axes=("channel", "time"), window=(0, 0.5))
    assert_array_equal(trials.data, EXCERPTS)
    assert list(trials.table["y"]) == [1, 2, 1, 1, 2]


def test_matlab_s_trials_may_come_last():
    counts = RNG.poisson(1, (60, 12, 20))
    path = mat(spikes=counts.transpose(1, 2, 0))
    assert_array_equal(answered(path, "axes", {"axes": ("channel", "time", "trial")}).data, counts)


def test_a_short_axis_of_varying_length_may_be_trials():
    path = mat(lfp=cell([TRIALS[:3, 0], TRIALS[3:, 0]]))
    assert_array_equal(answered(path, "axes", {"axes": ("trial", "time")}).data, TRIALS[:, :1])


def test_a_field_for_each_muscle():
    path = mat(emg={name: TRIALS[:, n] for n, name in enumerate(MUSCLES)})
    answer = {"roles": {"name part 1": "channel"}, "axes": ("trial", "time")}
    trials = answered(path, "name part 1", answer, variable="emg/*")
    assert_array_equal(trials.data, TRIALS)
    assert list(trials.channels) == MUSCLES


def test_a_struct_for_each_muscle():
    path = mat(emg=structs(name=MUSCLES, data=TRIALS.swapaxes(0, 1)))
    trials = answered(path, "index 1", {"axes": ("channel", "trial", "time")})
    assert_array_equal(trials.data, TRIALS)
    assert list(trials.channels) == MUSCLES


@pytest.mark.parametrize("names", [MUSCLES, ["unit1", "unit2", "unit3"]])
def test_a_file_for_each_channel(tmp_path, names):
    for n, name in enumerate(names):
        np.save(name, TRIALS[:, n])
    with pytest.raises(nw.InputError, match="axes"):
        nw.load(tmp_path)
    answer = {"roles": {"file part 1": "channel"}}
    trials = answered(tmp_path, "file part 1", answer, axes=("trial", "time"))
    assert_array_equal(trials.data, TRIALS)


def test_a_sheet_for_each_muscle():
    with pd.ExcelWriter("a.xlsx") as book:
        for n, name in enumerate(MUSCLES):
            frame = pd.DataFrame(TRIALS[:, n].T).rename(columns=lambda k: f"Trial {k + 1}")
            frame.to_excel(book, sheet_name=name, index=False)
    answer = {"roles": {"name part 1": "channel"}}
    assert_array_equal(answered("a.xlsx", "name part 1", answer, variable="*").data, TRIALS)


def test_cells_that_are_runs_with_events_of_their_own():
    classes = [[1, 2, 1, 2, 2], [2, 2, 1, 1, 2]]
    runs = structs(X=[SIGNAL[:3].T, -SIGNAL[:3].T], trial=[ONSETS + 1] * 2, y=classes, fs=[100] * 2)
    answer = {"roles": {"index 1": "recording"}, "events": "trial", "event_unit": "samples from 1"}
    trials = answered(mat(data=runs), "index 1", answer, window=(0, 0.5))
    assert_array_equal(trials.data, np.vstack([EXCERPTS, -EXCERPTS])[:, :3])
    assert list(trials.table["y"]) == [*classes[0], *classes[1]]


def test_cells_that_are_sessions_with_labels_of_their_own():
    trials = nw.load(mat(data=cell([*np.split(TRIALS, 2)]), side=cell([SIDES[:4], SIDES[4:]])))
    assert_array_equal(trials.data, TRIALS)
    assert list(trials.table["side"]) == SIDES


@pytest.mark.parametrize(("first", "second"), [("1", "2"), ("_train", "_test"), ("Pre", "Post")])
def test_labels_go_with_the_variable_that_shares_their_ending(first, second):
    halves = {first: slice(0, 4), second: slice(4, 8)}
    data = {f"data{end}": TRIALS[rows] for end, rows in halves.items()}
    sides = {f"side{end}": SIDES[rows] for end, rows in halves.items()}
    trials = nw.load(mat(**data, **sides), variable="data*")
    assert_array_equal(trials.data, TRIALS)
    assert list(trials.table["side"]) == SIDES


def test_labels_beside_numbered_variables():
    trials = nw.load(mat(side=SIDES, **{f"take{n + 1}": each for n, each in enumerate(TRIALS)}))
    assert_array_equal(trials.data, TRIALS)
    assert list(trials.table["side"]) == SIDES


def test_a_number_that_recurs_from_file_to_file_is_a_label(tmp_path):
    for n, each in enumerate(TRIALS):
        np.savez(f"r{n}", data=each, grip=SIDES[n], seconds=n / 7)
    table = nw.load(tmp_path).table
    assert list(table["grip"]) == SIDES
    assert "seconds" not in table


def test_labels_as_a_one_in_each_row():
    classes = [0, 1, 2, 0, 2, 1, 1, 0]
    np.savez("a.npz", X=np.hstack([TRIALS] * 2), y=np.eye(3)[classes])
    assert list(nw.load("a.npz").table["y"] - 1) == classes


def test_labels_for_trials_that_follow_each_other():
    path = mat(emg=np.hstack([*TRIALS]).T, labels=SIDES)
    answer = {"roles": {"axis 1": "8 × 120", "axis 1.2": "time"}}
    trials = answered(path, "8 × 120", answer)
    assert_array_equal(trials.data, TRIALS)
    assert list(trials.table["labels"]) == SIDES


@pytest.mark.parametrize("answer", [{"marker_column": "grip"}, {"roles": {"grip": "marker"}}])
def test_one_of_several_markers(answer):
    grips = [2, 3, 2, 3, 2]
    path = mat(emg=SIGNAL.T, repeat=held([1, 1, 2, 2, 3]), grip=held(grips), glove=SIGNAL[:3].T)
    trials = answered(path, "grip", answer, cut="runs")
    assert_array_equal(trials.data, EXCERPTS)
    assert list(trials.table["grip"]) == grips


def test_a_clock_among_the_channels():
    times = np.arange(120) / 500 - 0.1
    path = mat(data=cell([np.column_stack([times, each.T]) for each in TRIALS]))
    trials = nw.load(path)
    assert_array_equal(trials.data, TRIALS)
    assert_allclose(trials.times, times)
    assert nw.load(path, roles={"channel 1": "signal"}).data.shape == (8, 4, 120)
    path = mat(data=np.vstack([SIGNAL, np.arange(2000) / 100]), onsets=ONSETS[:4] / 100)
    assert_array_equal(nw.load(path, window=(0, 0.5)).data, EXCERPTS[:4])


def test_a_rate_that_each_trial_states():
    trials = nw.load(mat(trial=structs(emg=TRIALS, fs=[250] * 8)))
    assert trials.bin_width == pytest.approx(0.004)


def test_a_matrix_that_lists_spikes():
    times, units = np.sort(RNG.uniform(0, 20, 600)), RNG.integers(1, 4, 600)
    path = mat(spk=np.column_stack([units, times]), onsets=[2.0, 8.5, 15.0])
    answer = {"roles": {"1": "channel", "2": "spike times"}}
    trials = answered(path, "layout", answer, window=(0, 1), bin_width=1)
    expected = [
        [((times >= at) & (times < at + 1) & (units == unit)).sum() for unit in (1, 2, 3)]
        for at in (2, 8.5, 15)
    ]
    assert_array_equal(trials.data[:, :, 0], expected)


def test_numbered_groups_count_what_their_parent_says():
    with h5py.File("a.h5", "w") as file:
        for unit in range(3):
            file[f"units/{unit}/spikes"] = np.sort(RNG.uniform(0, 1, 20 + unit))
    trials = nw.load("a.h5", time_unit="s", cut="whole")
    assert trials.data.sum(axis=2).tolist() == [[20, 21, 22]]


def test_spikes_in_trials_on_the_session_s_clock():
    cues, delays = np.arange(6) * 4.0 + 2, [0.05, 0.25, 0.26, 0.35]
    spikes = pd.DataFrame({"trial": np.repeat(range(6), 4), "unit": "a", "cue": cues.repeat(4)})
    spikes["spike_time_s"] = spikes["cue"] + np.tile(delays, 6)
    spikes.to_csv("a.csv", index=False)
    trials = answered("a.csv", "events", {"events": "cue"}, bin_width=0.1)
    assert_array_equal(trials.data, [[[1, 0, 2, 1]]] * 6)
    spikes.drop(columns="cue").to_csv("a.csv", index=False)
    assert answered("a.csv", "cut", {"cut": "whole"}, bin_width=1).data.shape == (6, 1, 23)


def test_labels_among_the_recordings_of_a_folder(tmp_path):
    np.save("X", TRIALS)
    np.save("y", SIDES)
    trials = answered(tmp_path, "table_file", {"table_file": tmp_path / "y.npy"})
    assert_array_equal(trials.data, TRIALS)
    assert list(trials.table.iloc[:, 0]) == SIDES


def test_areas_that_share_their_trials():
    path = mat(V1=TRIALS, V4=-TRIALS, side=SIDES)
    roles = {"name part 1": "channel", "axis 2": "channel"}
    trials = answered(path, "name part 1", {"roles": roles})
    assert_array_equal(trials.data, np.hstack([TRIALS, -TRIALS]))
    assert list(trials.table["side"]) == SIDES


def test_a_list_of_labels_for_a_grid_of_trials():
    path = mat(data=cell([*TRIALS], (2, 4)), side=SIDES, n_channels=3)
    trials = answered(path, "index 2", {"roles": {"side": "label"}})
    assert_array_equal(trials.data, TRIALS)
    assert list(trials.table["side"]) == SIDES
    assert "side" not in nw.load(path, roles={"side": "ignore"}).table
