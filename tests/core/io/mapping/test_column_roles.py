"""Any table can be mapped by giving its columns roles, and none is misread unasked."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import neuroweft as nw
from neuroweft.io.choices import Choices
from neuroweft.io.importing import trials_task
from neuroweft.io.mapping.sheets import from_sheet
from neuroweft.io.readers.sheet import Sheet
from neuroweft.io.settings import ImportSettings
from neuroweft.tasks import finish
from tests.format_samples import (
    CHANNELS,
    LABELS,
    TABLES,
    TRIALS,
    continuous_table,
    long_table,
    spike_table,
    stacked_table,
    wide_table,
)

ROLES = {
    "continuous": {"time": "time", "label": "marker"},
    "stacked": {"trial": "trial", "time": "time", "label": "label"},
    "long": {"trial": "trial", "channel": "channel", "time": "time", "value": "value"},
    "wide": {"trial": "trial", "channel": "channel", "label": "label"},
    "spikes": {"trial": "trial", "unit": "channel", "time_ms": "spike times"},
}


def noise(*shape):
    return np.random.default_rng(3).normal(size=shape).round(4)


@pytest.fixture
def load(tmp_path):
    def load_frame(frame, header=True, **choices):
        frame.to_csv(tmp_path / "a.csv", index=False, header=header)
        return nw.load(tmp_path / "a.csv", **choices)

    return load_frame


def arranged(frame, *, suggesting=False, **given):
    choices = Choices(ImportSettings(**given), suggesting=suggesting)
    return finish(from_sheet(Sheet(frame), choices)), choices


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.sampled_from(list(ROLES)), st.randoms(use_true_random=False))
def test_roles_map_tables_with_any_names_and_order(tmp_path_factory, layout, random):
    """With only some of the roles, the table is read rightly or not at all."""
    table, expected, choices = TABLES[layout]
    frame = table()
    keys = [name for name in frame if isinstance(name, str) and name not in CHANNELS]
    names = dict(zip(keys, random.sample(["foo", "Bär", "q", "w w", "zed"], 5), strict=False))
    random.shuffle(keys)
    frame = frame[keys + [name for name in frame if name not in keys]].rename(columns=names)
    path = tmp_path_factory.mktemp("table") / "a.csv"
    frame.to_csv(path, index=False)
    roles = {names[name]: role for name, role in ROLES[layout].items()}
    choices = choices | ({"time_unit": "ms"} if layout == "spikes" else {})
    trials = nw.load(path, roles=roles, **choices)
    assert_array_equal(trials.data, expected)
    assert list(trials.table[names["label"]]) == LABELS
    some = dict(random.sample(sorted(roles.items()), random.randrange(len(roles))))
    with suppress(nw.InputError):
        assert_array_equal(nw.load(path, roles=some, **choices).data, expected)


@pytest.mark.parametrize("layout", TABLES)
def test_every_column_is_offered_with_its_evidence(tmp_path, layout):
    table, expected, given = TABLES[layout]
    table().to_csv(tmp_path / "a.csv", index=False)
    choices = Choices(ImportSettings(files=tmp_path / "a.csv", **given))
    imported = finish(trials_task(choices, {}))
    assert set(choices.roles) >= set(map(str, table()))
    assert all(choices.roles[str(name)].evidence for name in table())
    assert choices.offers["layout"].value == layout
    again = finish(trials_task(Choices(imported.settings), {}))
    assert_array_equal(again.trials.data, expected)


def test_every_column_is_offered_after_an_error():
    frame = long_table().assign(time=lambda f: f["time"].mask(f.index == 4))
    choices = Choices(ImportSettings(), suggesting=True)
    with pytest.raises(nw.InputError, match="Row 5"):
        finish(from_sheet(Sheet(frame), choices))
    assert set(choices.roles) == set(frame)


def test_thousands_of_columns_raise_no_doubts():
    counts = np.random.default_rng(0).poisson(np.geomspace(0.002, 3, 1200), (300, 1200))
    frame = pd.DataFrame(counts, columns=[f"neuron{n}" for n in range(1200)])
    signal, choices = arranged(frame.assign(time=np.arange(300) / 100))
    assert_array_equal(signal.read(0, 300), counts.T)
    assert len(choices.roles) == 1201


@pytest.mark.parametrize(
    ("table", "choices", "cause"),
    [
        (long_table, {"roles": {"label": "trial"}, "trial_column": "trial"}, "trial_column"),
        (long_table, {"roles": {"trial": "ignore"}, "trial_column": "trial"}, "trial_column"),
        (long_table, {"roles": {"trial": "trial"}, "trial_column": None}, "trial_column"),
        (long_table, {"layout": "long", "marker_column": "label"}, "marker"),
        (long_table, {"roles": {"label": "marker", "value": "value"}}, "No layout"),
        (long_table, {"roles": {"label": "channel column"}}, "each channel"),
        (continuous_table, {"layout": "continuous", "trial_column": "label"}, "trial"),
        (continuous_table, {"labels": "label", "marker_column": None}, "marker"),
        (continuous_table, {"labels": ["label", "dose"]}, "dose"),
        (stacked_table, {"labels": "Cz"}, "each trial"),
        (wide_table, {"layout": "wide", "time_column": "label"}, "time"),
    ],
)
def test_what_cannot_apply_is_refused(load, table, choices, cause):
    with pytest.raises(nw.InputError, match=cause):
        load(table(), **choices)


@pytest.mark.parametrize("layout", TABLES)
def test_labels_choose_among_the_columns(load, layout):
    table, expected, choices = TABLES[layout]
    frame = table().assign(dose=lambda f: f["label"].map({"left": 0.5, "right": 2.5}), room="B")
    trials = load(frame, labels="dose", **choices)
    assert_array_equal(trials.data, expected)
    assert list(trials.table["dose"]) == [0.5 if side == "left" else 2.5 for side in LABELS]
    assert "room" not in trials.table
    assert any("“room”" in note for note in trials.notes)


def test_a_role_renames_a_label_or_drops_a_signal(load):
    trials = load(stacked_table(), roles={"label": "side", "Pz": "ignore"})
    assert_array_equal(trials.data, TRIALS[:, [0, 2]])
    assert list(trials.table["side"]) == LABELS


def test_a_trial_column_cuts_what_would_be_continuous(load):
    frame = pd.DataFrame(noise(60, 2), columns=["a", "b"]).assign(lap=np.arange(60) // 15)
    expected = frame[["a", "b"]].to_numpy().reshape(4, 15, 2).transpose(0, 2, 1)
    assert_array_equal(load(frame, trial_column="lap").data, expected)


def test_a_column_unlike_the_signals_is_asked_about(load):
    frame = continuous_table().assign(valve=np.arange(1000) // 130 % 2)
    with pytest.raises(nw.InputError, match="valve"):
        load(frame, window=(0, 0.5))
    assert_array_equal(load(frame, window=(0, 0.5), roles={"valve": "ignore"}).data, TRIALS)
    assert load(frame, window=(0, 0.5), roles={"valve": "signal"}).channels[-1] == "valve"


def test_a_marker_that_marks_nothing(load):
    frame = continuous_table().assign(label=0)
    assert load(frame).data.shape == (1, 3, 1000)


def test_numbered_columns_may_be_channels_or_bins(load):
    values = noise(30, 16)
    frame = pd.DataFrame(values, columns=[f"trace_{n}" for n in range(16)])
    frame.insert(0, "dose", np.arange(30) % 3)
    with pytest.raises(nw.InputError, match="layout"):
        load(frame)
    trials = load(frame, layout="wide")
    assert_array_equal(trials.data[:, 0], values)
    assert list(trials.table["dose"]) == [0, 1, 2] * 10


def test_columns_that_merely_count_are_no_times(load):
    values = noise(400, 6)
    assert_array_equal(load(pd.DataFrame(values).add_prefix("x")).data[0], values.T)


def test_a_row_per_channel(load):
    values = noise(4, 90)
    with pytest.raises(nw.InputError, match="layout"):
        load(pd.DataFrame(values), header=False)
    trials = load(pd.DataFrame(values), header=False, layout="transposed")
    assert_array_equal(trials.data[0], values)
    frame = pd.DataFrame(values).add_prefix("f")
    frame.insert(0, "roi", list("dbca"))
    trials = load(frame)
    assert_array_equal(trials.data[0], values)
    assert trials.channels == list("dbca")
    for last in {"roi": "Total", **frame.iloc[:, 1:].sum()}, {"roi": "End of report"}:
        with pytest.raises(nw.InputError, match=last["roi"]):
            load(pd.concat([frame, pd.DataFrame([last])]))


def test_a_series_of_columns_for_each_channel(load):
    names = [f"{channel}_{10 * n - 100}ms" for channel in CHANNELS for n in range(50)]
    frame = pd.DataFrame(TRIALS.reshape(8, -1), columns=names).assign(label=LABELS)
    trials = load(frame, layout="wide")
    assert_array_equal(trials.data, TRIALS)
    assert trials.channels == CHANNELS
    assert_allclose(trials.times, np.arange(-10, 40) / 100, atol=1e-12)


def test_two_columns_of_values_are_asked_about(load):
    frame = long_table().rename(columns={"value": "raw"}).assign(smooth=lambda f: f["raw"] / 3)
    with pytest.raises(nw.InputError, match="value column"):
        load(frame)
    assert_allclose(load(frame, roles={"smooth": "value"}).data, TRIALS / 3)


def test_units_numbered_anew_on_each_electrode(load):
    frame = spike_table()
    frame = frame.assign(channel=frame["unit"] // 3 + 4, unit=(frame["unit"] - 1) % 2)
    trials = load(frame, **TABLES["spikes"][2])
    assert trials.channels == ["0-4", "0-5", "1-4"]
    assert_array_equal(trials.data, TABLES["spikes"][1][:, [0, 2, 1]])


def test_a_column_of_spike_times_for_each_unit():
    trains = [np.sort(np.random.default_rng(n).uniform(0, 9, 30 + 7 * n)) for n in range(3)]
    frame = pd.DataFrame({f"sig{n}a": pd.Series(train) for n, train in enumerate(trains)})
    spikes, _ = arranged(frame)
    assert [list(train) for train in spikes.trains] == [list(train) for train in trains]


@pytest.mark.parametrize("layout", TABLES)
@pytest.mark.parametrize("rows", [slice(0, 1), slice(2, 14), slice(0, 150)])
def test_rows_stored_twice(load, layout, rows):
    table, expected, choices = TABLES[layout]
    frame = pd.concat([table()[: rows.stop], table()[rows], table()[rows.stop :]])
    with pytest.raises(nw.InputError, match="drop_repeats"):
        load(frame, **choices)
    assert_array_equal(load(frame, drop_repeats=True, **choices).data, expected)
    assert_array_equal(load(table(), drop_repeats=True, **choices).data, expected)


def test_a_row_that_contradicts_another_starts_no_trial(load):
    frame = stacked_table()
    with pytest.raises(nw.InputError, match="repeats"):
        load(pd.concat([frame[:20], frame[19:20].assign(Cz=0.125), frame[20:]]))


def test_data_frames_of_other_programs():
    frame = long_table().astype({"trial": "Int32", "channel": object, "label": "category"})
    frame["time"] = pd.to_timedelta(frame["time"], "s")
    epochs, _ = arranged(frame.set_axis(frame.index[::-1]))
    assert_array_equal(epochs.values, TRIALS)
    assert_allclose(epochs.times, np.arange(50) / 100, atol=1e-8)


@pytest.mark.parametrize(
    "extra",
    [
        {"phase": np.arange(400) % 50 // 10},
        {"session clock": 7 + np.arange(400) / 100},
        {"packet": np.arange(400) % 256},
        {"age": 31},
    ],
)
def test_what_may_be_no_signal_of_a_trial_is_asked_about(load, extra):
    (name,), frame = extra, stacked_table().assign(**extra)
    with pytest.raises(nw.InputError, match=name):
        load(frame)
    assert_array_equal(load(frame, roles={name: "ignore"}).data, TRIALS)


def test_a_trial_s_own_time_comes_before_the_session_s(load):
    frame = stacked_table().assign(time=lambda f: f["time"] - 0.2)
    frame.insert(0, "timestamp", 3 * frame["trial"] + frame["time"])
    trials = load(frame)
    assert_array_equal(trials.data, TRIALS)
    assert trials.times[0] == pytest.approx(-0.2)


def test_a_counter_that_starts_again_is_the_time(load):
    frame = long_table().assign(time=np.arange(1200) % 50)
    assert_array_equal(load(frame.rename(columns={"time": "sample_index"})).data, TRIALS)


def test_a_column_per_trial(load):
    frame = pd.DataFrame(TRIALS[:, 0].T).add_prefix("Sweep ").assign(ms=np.arange(50) - 10)
    trials = load(frame)
    assert_array_equal(trials.data, TRIALS[:, :1])
    assert_allclose(trials.times, np.arange(-10, 40) / 1000)


def test_markers_as_truth_values_or_as_columns_of_ones(load):
    frame = continuous_table()
    flags = {f"stim {side}": 1 * (frame["label"] == side) for side in ("left", "right")}
    trials = load(frame.drop(columns="label").assign(**flags), window=(0, 0.5))
    assert_array_equal(trials.data, TRIALS)
    assert list(trials.table["marker"]) == [f"stim {side}" for side in LABELS]
    assert_array_equal(
        load(frame.assign(label=frame["label"].notna()), window=(0, 0.5)).data, TRIALS
    )


def test_the_numbers_that_pandas_and_r_write_above_columns(load):
    values = noise(300, 3)
    assert_array_equal(load(pd.DataFrame(values)).data[0], values.T)
    frame = pd.DataFrame(values[:8], columns=["X.10", "X0", "X10"]).assign(trial=range(8))
    assert_allclose(load(frame, time_unit="ms").times, [-0.01, 0, 0.01])


def test_a_word_in_a_bin_does_not_drop_the_bin(load):
    frame = wide_table()[:3].astype({0.2: object})
    frame.loc[1, 0.2] = "lost"
    with pytest.raises(nw.InputError, match="lost"):
        load(frame)
