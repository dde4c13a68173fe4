"""Real text exports, against an independent read of the same files."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import neuroweft as nw

pytestmark = pytest.mark.slow


def test_delsys(recordings):
    (path,) = (recordings / "formats/delsys").glob("*.csv")
    stored = pd.read_csv(path, skiprows=17)
    trials = nw.load(path)
    assert trials.channels == list(stored)[1::2]
    assert list(trials.channel_table["unit"]) == ["V", *["g"] * 3, *["°/s"] * 3] * 2
    assert 1 / trials.bin_width == pytest.approx(1259.259, abs=0.001)
    for index, values in enumerate(trials.data[0]):
        clock, own = stored.iloc[:, 2 * index : 2 * index + 2].dropna().to_numpy().T
        assert_allclose(values, np.interp(stored.iloc[:, 0], clock, own))


def test_openbci(recordings):
    (path,) = (recordings / "formats/openbci").glob("*.txt")
    trials = nw.load(path)
    assert_array_equal(
        trials.data[0].T, np.loadtxt(path, delimiter=",", skiprows=5, usecols=range(1, 9))
    )
    assert trials.bin_width == pytest.approx(1 / 250)


@pytest.mark.parametrize("name", ["EMG*.csv", "mediapipe*.csv"])
def test_fingers(recordings, name):
    (path,) = (recordings / "fingers").glob(name)
    stored = pd.read_csv(path, index_col=0)
    clock = pd.to_timedelta(stored.index.str[-12:]).total_seconds()
    with pytest.raises(nw.InputError, match="uneven_times"):
        nw.load(path)
    trials = nw.load(path, uneven_times="resample")
    present = np.isfinite(trials.data[0, 0])
    assert present.mean() > 0.99
    for values, own in zip(trials.data[0], stored.to_numpy().T, strict=True):
        expected = np.interp(trials.times - trials.times[0], clock - clock[0], own)
        assert_allclose(values[present], expected[present], atol=1e-5)


def test_positions_with_a_frame_stored_twice(recordings):
    path = recordings / "track/position.csv"
    trials = nw.load(path, drop_repeats=True)
    values = trials.data[0].T
    assert_array_equal(
        values[np.isfinite(values[:, 0])], pd.read_csv(path).drop_duplicates()[["x", "y"]]
    )
    assert trials.bin_width == pytest.approx(1 / 60, rel=1e-3)


def test_an_entry_per_spike(recordings):
    (path,) = (recordings / "sniff").glob("*.npz")
    with np.load(path) as stored:
        spikes = np.column_stack([stored[name] for name in ("trials", "neuron_ids", "spiketimes")])
    expected, _ = np.histogramdd(spikes, [np.arange(46), np.arange(31), np.arange(0, 501, 10)])
    assert_array_equal(nw.load(path, time_unit="ms", window=(0, 0.5)).data, expected)
