"""How long a trial lasted must not show in its values."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import savemat

import neuroweft as nw

SIDE = np.arange(120) % 2
STARTS = 1 + 3.0 * np.arange(120)
BETWEEN = {"cut": "between", "phases": ("start", "stop"), "event_unit": "s"}
RESAMPLED = {"unequal": "resample", "points": 8}


def events(folder, lengths, name="events.csv"):
    frame = pd.DataFrame({"start": STARTS, "stop": STARTS + lengths, "side": SIDE})
    frame.to_csv(folder / name, index=False)
    return {"table_file": folder / name, **BETWEEN}


def spike_times(folder, lengths, times=None, **choices):
    if times is None:
        times = np.sort(np.random.default_rng(0).uniform(0, 362, 362 * 200))
    frame = pd.DataFrame({"unit": 1, "spike_time": times})
    frame.to_csv(folder / "spikes.csv", index=False)
    return nw.load(folder / "spikes.csv", **events(folder, lengths), **choices)


def binned(folder, lengths, **choices):
    counts = np.random.default_rng(0).poisson(2, (2, 36_200))
    np.savez(folder / "counts.npz", spikes=counts, fs=100)
    return nw.load(folder / "counts.npz", **events(folder, lengths), **choices)


def ready_cut(folder, lengths, **choices):
    rng = np.random.default_rng(0)
    stored = np.empty(120, [("spikes", object), ("side", object)])
    for index, (length, side) in enumerate(zip(lengths, SIDE, strict=True)):
        stored[index] = rng.poisson(2, (2, round(100 * length))), side
    savemat(folder / "trials.mat", {"D": stored})
    return nw.load(folder / "trials.mat", **{"sampling_rate": 100} | choices)


def file_per_class(folder, lengths, **choices):
    rng = np.random.default_rng(0)
    for side in (0, 1):
        counts = rng.poisson(2, (60, 2, round(100 * lengths[side])))
        np.savez(folder / f"{side}.npz", spikes=counts, side=[side] * 60, fs=100)
    return nw.load(folder, axes=("trial", "channel", "time"), **choices)


ROUTES = [spike_times, binned, ready_cut, file_per_class]


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("short", [0.05, 0.21])
def test_steady_firing_has_one_rate_and_one_noise_in_short_and_long_trials(tmp_path, route, short):
    trials = route(tmp_path, np.where(SIDE, 1.9, short), **RESAMPLED)
    brief, long = (trials.data[trials.table["side"] == side] for side in (0, 1))
    assert trials.unit == "spikes/s"
    assert_allclose([brief.mean(), long.mean()], 200, rtol=0.1)
    assert long.std() == pytest.approx(brief.std(), rel=0.15)
    assert long.mean(axis=2).std() == pytest.approx(brief.mean(axis=2).std(), rel=0.3)


def test_signals_are_as_noisy_in_short_as_in_long_trials(tmp_path):
    np.savez(tmp_path / "a.npz", data=np.random.default_rng(0).normal(size=(4, 36_200)), fs=100)
    trials = nw.load(tmp_path / "a.npz", **events(tmp_path, 0.32 + SIDE), **RESAMPLED)
    assert_allclose([trials.data[side == SIDE].std() for side in (0, 1)], 0.5, rtol=0.06)


@pytest.mark.parametrize(
    ("lengths", "choices"),
    [(0.5 + np.arange(120) // 2 % 2, {}), (0.5 + SIDE, {"equal_time": False})],
)
def test_every_spike_counts_if_length_follows_no_column_or_if_asked(tmp_path, lengths, choices):
    times = np.sort(np.random.default_rng(1).uniform(0, 362, 4000))
    trials = spike_times(tmp_path, lengths, times, **RESAMPLED, **choices)
    expected = [
        np.histogram(times, 8, (start, start + length))[0] * 8 / length
        for start, length in zip(STARTS, lengths, strict=True)
    ]
    assert_allclose(trials.data[:, 0], expected, rtol=1e-6)


@pytest.mark.parametrize("route", [spike_times, binned])
def test_a_stray_brief_trial_costs_the_others_nothing(tmp_path, route):
    lengths = 0.8 + SIDE
    lengths[6] = 0.02
    trials = route(tmp_path, lengths, **RESAMPLED)
    assert_array_equal(np.isnan(trials.data).any(axis=(1, 2)), np.arange(120) == 6)
    assert np.nanstd(trials.data) == pytest.approx(np.sqrt(200 / 0.1), rel=0.1)


def test_without_a_rate_counts_are_given_per_recorded_bin(tmp_path):
    trials = ready_cut(tmp_path, 0.3 + SIDE, sampling_rate="auto", **RESAMPLED)
    assert trials.unit == "spikes per recorded bin"
    assert_allclose([trials.data[side == SIDE].mean() for side in (0, 1)], 2, rtol=0.05)


@pytest.mark.parametrize("route", ROUTES)
def test_a_last_bin_that_trials_fill_unequally_is_left_out(tmp_path, route):
    trials = route(tmp_path, np.where(SIDE, 0.49, 0.41), bin_width=0.1)
    assert_allclose(trials.times, [0.05, 0.15, 0.25, 0.35])
    assert_allclose(trials.data.mean(axis=(0, 1)), 20, rtol=0.07)


def test_trials_after_the_recording_stopped_are_missing_and_not_silent(tmp_path):
    trials = spike_times(tmp_path, 1.0, np.arange(0.005, 181.5, 0.01), bin_width=0.1)
    assert_array_equal(trials.data[:60], 10)
    assert np.isnan(trials.data[60, :, 5:]).all()
    assert np.isnan(trials.data[61:]).all()
