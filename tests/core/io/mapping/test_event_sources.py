"""Events as labs log them. Each sample's value is its own number, so a trial shows its start."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import savemat

import neuroweft as nw
from neuroweft.io.mapping.thresholds import past_level
from tests.format_samples import cells

RATE, LENGTH = 50, 3000
RAMPS = np.arange(LENGTH) + np.array([[0.25], [0.5], [0.75]])
STARTS = np.array([155, 410, 640, 905, 1130, 1385, 1620, 1890, 2115, 2360, 2605, 2840])
CODES = np.array([3, 7, 7, 3, 7, 3, 3, 7, 3, 7, 7, 3])
TIMES = STARTS / RATE
WINDOW = {"window": (0, 0.4)}


def starts(trials):
    return trials.data[:, 0, 0].astype(int)


@pytest.fixture
def rig(tmp_path):
    def save(data=RAMPS, second=None, **variables):
        savemat(tmp_path / "rig.mat", {"data": data, "fs": RATE, **variables})
        given = {}
        if second is not None:
            pd.DataFrame(second).to_csv(tmp_path / "log.csv", index=False)
            given = {"table_file": tmp_path / "log.csv"}
        return lambda **choices: nw.load(tmp_path / "rig.mat", **given, **choices)

    return save


@pytest.mark.parametrize("seed", range(6))
def test_a_matrix_in_any_order_and_either_way_round(rig, seed):
    rng = np.random.default_rng(seed)
    matrix = np.c_[TIMES, CODES, np.full(12, 0.5)][rng.permutation(12)][:, rng.permutation(3)]
    trials = rig(triggers=matrix.T if seed % 2 else matrix)(**WINDOW)
    assert_array_equal(starts(trials), STARTS)
    assert any(list(column) == list(CODES) for _, column in trials.table.items())


@pytest.mark.parametrize("lead", [0, 0.6])
def test_a_code_that_comes_with_every_trial_is_asked(rig, lead):
    load = rig(stims=np.r_[np.c_[TIMES, CODES], np.c_[TIMES - lead, 0 * CODES + 99]])
    with pytest.raises(nw.InputError, match="event_kinds"):
        load(**WINDOW)
    assert_array_equal(starts(load(event_kinds=(3, 7), **WINDOW)), STARTS)
    assert_array_equal(starts(load(event_kinds=7, **WINDOW)), STARTS[CODES == 7])


def test_a_cell_with_a_vector_per_kind(rig):
    trials = rig(onsets=cells([TIMES[:5], TIMES[5:]]))(**WINDOW)
    assert_array_equal(starts(trials), STARTS)
    assert any(list(column) == [1] * 5 + [2] * 7 for _, column in trials.table.items())


def test_a_vector_per_kind_is_asked(rig):
    load = rig(sour=TIMES[:5], sweet=TIMES[5:])
    with pytest.raises(nw.InputError, match="events"):
        load()
    assert_array_equal(starts(load(events="sweet", **WINDOW)), STARTS[5:])
    both = load(event_kinds=("sour", "sweet"), **WINDOW)
    assert_array_equal(starts(both), STARTS)
    assert list(both.table["event"]) == ["sour"] * 5 + ["sweet"] * 7
    assert load(cut="whole").data.shape == (1, 3, LENGTH)


def test_any_channel_can_be_the_marker_and_is_then_no_signal(rig):
    marker = np.zeros(LENGTH)
    marker[STARTS] = CODES
    load = rig(np.insert(RAMPS, 1, marker, axis=0))
    with pytest.raises(nw.InputError, match="events"):
        load(**WINDOW)
    for trials in load(marker_column="2", **WINDOW), load(events="2", **WINDOW):
        assert_array_equal(starts(trials), STARTS)
        assert list(trials.channels) == ["1", "3", "4"]
        assert list(trials.table["label"]) == list(CODES)
    with pytest.raises(nw.InputError, match="no channel or vector"):
        load(marker_column="9")


@pytest.mark.parametrize("logged", ["edges", "rows", "samples"])
def test_columns_of_ones(rig, logged):
    log = pd.DataFrame({"time": TIMES, "puff": CODES == 3, "tone": CODES == 7}) * 1
    if logged == "edges":
        log = pd.concat([log, log.assign(time=TIMES + 0.1, puff=0, tone=0)]).sort_values("time")
    elif logged == "samples":
        log = log.set_axis(2 * STARTS).reindex(range(2 * LENGTH), fill_value=0)
        log["time"] = log.index / 100
    trials = rig(second=log)(**WINDOW)
    assert_array_equal(starts(trials), STARTS)
    assert list(trials.table["event"]) == ["puff" if code == 3 else "tone" for code in CODES]


def test_a_threshold_on_a_second_file_with_its_own_clock(rig):
    clock = np.arange(-400, 12_000) / 200
    force = np.random.default_rng(0).normal(0, 2, len(clock))
    for start in STARTS:
        force[400 + 4 * start :][:120] += 600
    load = rig(second={"time": clock, "Fz": force})
    with pytest.raises(nw.InputError, match="threshold_signal"):
        load(**WINDOW)
    level = {"threshold_signal": "Fz", "threshold": 20}
    assert_array_equal(starts(load(**level, **WINDOW)), STARTS)
    assert_array_equal(starts(load(**level, crossing="falling", **WINDOW)), STARTS + 30)
    assert load(**level, cut="between").data.shape == (12, 3, 30)
    assert load(**level, cut="cycles", points=5).data.shape == (11, 3, 10)
    with pytest.raises(nw.InputError, match="never rose"):
        load(threshold_signal="Fz", threshold=900)


def test_a_threshold_on_a_channel_that_is_left_out(rig):
    sound = np.zeros(LENGTH)
    sound[STARTS[:, None] + [0, 3, 6]] = 0.7, 0.9, 0.8
    load = rig(np.r_[RAMPS, [sound]])
    given = {"threshold_signal": "4", "threshold": 0.5, "channels": (1, 2), **WINDOW}
    assert len(load(**given)) == 36
    assert_array_equal(starts(load(shortest_pause=0.2, **given)), STARTS)


def test_noise_at_the_level_is_one_crossing():
    values = np.array([0, 0, 0, 11, 9, 12, 9, 30, 0, 0, 0, 15, 0], float)
    assert_array_equal(past_level(values, 10), [[3, 11], [8, 12]])


def test_a_fixed_period_in_frames_with_labels_that_repeat(tmp_path):
    np.savez(tmp_path / "a.npz", data=RAMPS, odour=["a", "b", "c", "d"])
    given = {"piece_unit": "samples", "piece_length": 370, "piece_offset": 17, "labels": "odour"}
    with pytest.raises(nw.InputError, match="label_order"):
        nw.load(tmp_path / "a.npz", **given)
    for order, odours in ("in turn", "abcdabcd"), ("in blocks", "aabbccdd"):
        trials = nw.load(tmp_path / "a.npz", label_order=order, **given)
        assert_array_equal(starts(trials), 17 + 370 * np.arange(8))
        assert "".join(trials.table["odour"]) == odours


def test_both_time_spans_are_told(rig):
    with pytest.raises(nw.InputError, match=r"from 503.1 to 556.8 s.*from 0 to 60 s"):
        rig(second={"onset_s": TIMES + 500})(**WINDOW)
    trials = rig(second={"onset_s": TIMES + 500})(start_time=500, **WINDOW)
    assert_array_equal(starts(trials), STARTS)


def test_time_zero_moves_and_the_files_origin_stays(rig, tmp_path):
    assert_array_equal(starts(rig(onsets=TIMES)(time_zero=0.2, **WINDOW)), STARTS + 10)
    clock = np.arange(LENGTH) / RATE - 2
    pd.DataFrame({"time": clock, "Cz": RAMPS[0], "Pz": RAMPS[1]}).to_csv(
        path := tmp_path / "whole.csv", index=False
    )
    assert_allclose(nw.load(path).times, clock, atol=1e-9)
    assert starts(nw.load(path, **WINDOW)) == 100
    assert starts(nw.load(path, time_zero=1, **WINDOW)) == 150
    assert nw.load(path, start_time=-5).times[0] == pytest.approx(-5)
    np.savez(path := tmp_path / "cut.npz", data=RAMPS.reshape(6, 3, 500), times=clock[:500])
    axes = {"axes": ("trial", "channel", "time")}
    assert nw.load(path, start_time=-1, **axes).times[0] == pytest.approx(-1)
    assert starts(nw.load(path, time_zero=-1, **WINDOW, **axes))[0] == 50


def test_a_session_of_spikes_asks_for_events(tmp_path):
    np.save(tmp_path / "spike_times.npy", np.arange(0, 90_000, 100))
    np.save(tmp_path / "spike_clusters.npy", np.arange(900) % 3)
    (tmp_path / "params.py").write_text("sample_rate = 30000.")
    with pytest.raises(nw.InputError, match="table_file"):
        nw.load(tmp_path)
    assert nw.load(tmp_path, cut="whole").data.sum() == 900


def test_a_matrix_with_fewer_events_than_fields_is_asked(rig):
    load = rig(events=np.c_[TIMES, CODES, np.full(12, 0.5)][[0, 9]])
    with pytest.raises(nw.InputError, match="events"):
        load(**WINDOW)
    assert_array_equal(starts(load(events="events by rows/1", **WINDOW)), STARTS[[0, 9]])


def test_a_marker_in_the_second_file(rig):
    load = rig(second={"trigger": pd.Series(CODES, STARTS).reindex(range(LENGTH), fill_value=0)})
    for trials in load(**WINDOW), load(marker_column="trigger", **WINDOW):
        assert_array_equal(starts(trials), STARTS)
        assert list(trials.table["trigger"]) == list(CODES)


def test_columns_of_ones_beside_the_signals(tmp_path):
    ones = pd.DataFrame({"salt": CODES == 3, "acid": CODES == 7}, STARTS) * 1
    signals = pd.DataFrame({"time": np.arange(LENGTH) / RATE, "a": RAMPS[0], "b": RAMPS[1]})
    signals.join(ones).fillna(0).to_csv(tmp_path / "a.csv", index=False)
    given = {"roles": {"acid": "marker", "salt": "label"}, **WINDOW}
    with pytest.raises(nw.InputError, match="columns of ones"):
        nw.load(tmp_path / "a.csv", **given)
    trials = nw.load(tmp_path / "a.csv", events="columns of ones", **given)
    assert_array_equal(starts(trials), STARTS)
    assert list(trials.table["event"]) == ["salt" if code == 3 else "acid" for code in CODES]
    assert list(trials.channels) == ["a", "b"]


@pytest.mark.parametrize(("unit", "scale"), [("ms", 1000), ("min", 1 / 60)])
def test_a_log_with_a_row_of_units(rig, tmp_path, unit, scale):
    rig()
    rows = "".join(f"{time * scale},{code}\n" for time, code in zip(TIMES, CODES, strict=True))
    (tmp_path / "log.csv").write_text(f"time,code\n{unit},\n{rows}", "utf-8")
    trials = nw.load(tmp_path / "rig.mat", table_file=tmp_path / "log.csv", **WINDOW)
    assert_array_equal(starts(trials), STARTS)


def test_a_file_in_each_recordings_folder(tmp_path):
    for day, times in ("mon", TIMES[:4]), ("tue", TIMES[4:]):
        (tmp_path / day).mkdir()
        np.savez(tmp_path / day / "rec.npz", data=RAMPS, fs=RATE)
        pd.DataFrame({"onset": times}).to_csv(tmp_path / day / "log.csv", index=False)
    files = sorted(tmp_path.glob("*/rec.npz"))
    assert_array_equal(
        starts(nw.load(files, table_file=tmp_path / "tue/log.csv", **WINDOW)), STARTS
    )
