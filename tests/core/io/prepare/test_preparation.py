import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import signal

import neuroweft as nw
from neuroweft.io.prepare import cutting


@pytest.fixture
def load(tmp_path):
    def load_arrays(arrays, **choices):
        np.savez(tmp_path / "recording.npz", **arrays)
        return nw.load(tmp_path / "recording.npz", **choices)

    return load_arrays


def noise(*shape):
    return np.random.default_rng(0).normal(size=shape)


def test_emg_in_blocks_is_the_same_as_filtering_the_whole(load, monkeypatch):
    monkeypatch.setattr(cutting, "VALUES_PER_STEP", 2000)
    raw, onsets = noise(2, 30_000) + 5, np.arange(0.0, 29.0, 1.5)
    choices = {"preset": "emg", "window": (0, 1), "bin_width": None, "amplitude": None}
    trials = load({"emg": raw, "fs": 1000, "onsets": onsets}, **choices)
    high, low = (signal.butter(4, f, k, fs=1000, output="sos") for f, k in [(50, "hp"), (20, "lp")])
    whole = signal.sosfiltfilt(low, np.abs(signal.sosfiltfilt(high, raw))).clip(0)
    assert_allclose(trials.data, [whole[:, int(1000 * t) :][:, :1000] for t in onsets], atol=1e-5)
    assert "forwards and backwards" in " ".join(trials.notes)


@pytest.mark.parametrize("preset", ["eeg", "emg"])
def test_nothing_shows_before_the_stimulus_and_the_stated_reach(load, preset):
    raw = np.zeros((2, 10_000))
    raw[:, 5000:5200] = noise(2, 200)
    arrays = {"data": raw, "fs": 1000, "onsets": [5.0, 8.0]}
    trials = load(arrays, preset=preset, window=(-0.5, 0.5), notch=50, event_unit="s")
    early = trials.times + trials.bin_width / 2 + trials.lookahead <= 0
    assert (trials.lookahead == 0) == (preset == "eeg")
    assert np.abs(trials.data[0][:, early]).max() <= (preset == "emg") * 0.02 * trials.data.max()


def test_the_notch_removes_mains_and_keeps_the_rest(load):
    time = np.arange(20_000) / 1000
    slow = np.sin(2 * np.pi * 7 * time)
    hum = np.sin(2 * np.pi * 50 * time) + np.sin(2 * np.pi * 150 * time)
    trials = load({"data": np.array([slow + hum, slow]), "fs": 1000}, notch=50, window=(10, 15))
    assert_allclose(trials.data[0], [slow[10_000:15_000]] * 2, atol=0.02)


def test_missing_samples_stay_missing_and_spoil_no_others(load):
    raw = noise(2, 5000)
    raw[0, :10] = raw[1, 2000:2100] = np.nan
    trials = load({"data": raw, "fs": 500}, high_pass=1, low_pass=30)
    assert_array_equal(np.isnan(trials.data[0]), np.isnan(raw))


def test_eeg_gets_a_baseline_and_large_trials_are_rejected(load):
    data = noise(10, 2, 100) + 40
    data[3, 1, 70] = 500
    arrays = {"data": data, "times": np.arange(-20, 80) / 100, "number": np.arange(10)}
    trials = load(arrays, baseline=(-0.2, 0), reject=100)
    assert list(trials.table["number"]) == [0, 1, 2, 4, 5, 6, 7, 8, 9]
    assert_allclose(trials.data[0], data[0] - data[0, :, :20].mean(axis=1, keepdims=True))
    assert "That left out 1 of 10 trials." in trials.notes


def bursts(starts, length):
    raw = 0.05 * noise(3, length)
    for start in starts:
        raw[:, start : start + 400] *= 20
    return raw


def test_movement_onsets_are_found_within_20_ms(load):
    starts = np.array([1000, 3100, 5250, 8000])
    raw = np.vstack([bursts(starts, 10_000), np.arange(10_000) * 1e-9])
    trials = load({"data": raw, "fs": 1000}, cut="onsets", window=(0, 0.1))
    assert_allclose(trials.data[:, 3, 0] * 1e9, starts, atol=20)
    cued = {"data": raw, "fs": 1000, "cue_time": [0.5, 2.5, 4.0, 4.8], "side": list("abab")}
    trials = load(cued, cut="onsets", window=(0, 0.1))
    assert_allclose(trials.data[:, 3, 0] * 1e9, starts[:3], atol=20)
    assert list(trials.table["side"]) == ["a", "b", "b"]


def test_ready_cut_trials_are_aligned_to_their_onsets(load):
    data = np.array([bursts([start], 1500) for start in (300, 700)] + [bursts([], 1500)])
    trials = load({"data": data}, sampling_rate=1000, cut="onsets", window=(-0.1, 0.1))
    size = np.abs(trials.data).mean(axis=1)
    assert len(trials) == 2
    assert size[:, :80].max() < 0.2 < size[:, 120:].mean()


def test_scaling_to_a_maximal_contraction(load, tmp_path):
    raw = noise(2, 4000)
    np.savez(tmp_path / "mvc.npz", emg=raw * [[2], [5]], fs=1000)
    trials = load({"emg": raw, "fs": 1000}, preset="emg", mvc_files=tmp_path / "mvc.npz")
    assert_allclose(trials.data.max(axis=(0, 2)), [0.5, 0.2])
    assert trials.unit == "share of MVC"


def test_a_filter_above_half_the_rate_is_refused(load):
    with pytest.raises(nw.InputError, match="below 40 Hz"):
        load({"emg": noise(2, 500), "fs": 80}, preset="emg")


def test_faults_are_counted_and_kept(load):
    data = noise(6, 3, 20)
    data[:, 1] = data[2] = 0
    data[5] = data[0]
    trials = load({"data": data, "channels": ["a", "b", "c"]})
    assert_array_equal(trials.data, data)
    assert trials.notes[-3:] == (
        "Channels that never change were kept (1 in all: “b”).",
        "Empty trials were kept (1 in all: no. 3).",
        "Exact copies of earlier trials were kept (1 in all: no. 6).",
    )
