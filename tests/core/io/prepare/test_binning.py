import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from neuroweft.io.prepare.binning import Bins, count_spikes, rebin, resample
from neuroweft.io.readers.recording import Spikes
from neuroweft.tasks import finish


@given(
    ticks=st.lists(st.integers(0, 3000), max_size=300),
    onsets=st.lists(st.integers(0, 2500), min_size=1, max_size=6),
    width=st.integers(1, 70),
    length=st.integers(1, 500),
    clock=st.sampled_from([0, 86_400_000, 1_486_223_115_000]),
    in_trials=st.booleans(),
)
def test_each_spike_is_counted_once_whatever_the_rounding(
    ticks, onsets, width, length, clock, in_trials
):
    ticks, onsets = np.sort(ticks).astype(int), np.array(onsets)
    edges = np.append(np.arange(0, length, width), length)
    expected = [np.histogram(ticks - onset, edges)[0] for onset in onsets]
    spikes = Spikes(trains=[(ticks + clock) / 1000], channels=["1"])
    if in_trials:
        owners = np.repeat(range(len(onsets)), len(ticks))
        spikes = Spikes(
            trains=[np.tile(spikes.trains[0], len(onsets))], owners=[owners], channels=["1"]
        )
    starts = (onsets + clock) / 1000
    bins = Bins(starts, starts + length / 1000, np.full(len(onsets), width / 1000))
    assert_array_equal(finish(count_spikes(spikes, bins))[:, 0], expected)


def test_adjoining_trials_do_not_share_a_spike():
    spikes = Spikes(trains=[np.arange(30) / 10], channels=["1"])
    bins = Bins(np.arange(3.0), np.arange(3.0) + 1, np.full(3, 0.5), closed=False)
    assert_array_equal(finish(count_spikes(spikes, bins)), np.full((3, 1, 2), 5))


def test_a_bin_that_was_observed_in_part_is_missing():
    observed = np.array([[0.65, 0.9], [0.0, 0.25], [0.25, 0.47], [0.7, 0.8]])
    spikes = Spikes(trains=[np.arange(0.01, 1, 0.05)], observed=[observed], channels=["1"])
    counts = finish(count_spikes(spikes, Bins(np.zeros(1), np.ones(1), np.full(1, 0.1))))
    assert_array_equal(counts[0, 0], [2, 2, 2, 2, np.nan, np.nan, np.nan, 2, 2, np.nan])


def test_small_integers_do_not_overflow():
    assert rebin(np.full((1, 600), 200, np.uint8), 300, summed=True).tolist() == [[60_000] * 2]


def test_means_skip_missing_samples():
    values = np.array([[1, np.nan, np.nan, np.nan, 2, 4, 7]])
    assert_array_equal(rebin(values, 2, summed=False), [[1, np.nan, 3, 7]])


@pytest.mark.parametrize("n_samples", [30, 100, 150, 999])
def test_resampling_keeps_counts_and_shapes(n_samples):
    counts = np.random.default_rng(0).poisson(2, (2, n_samples))
    finely = counts.repeat(100, axis=1).reshape(2, 100, n_samples)
    assert_allclose(resample(counts, 100, counts=True), finely.mean(axis=2), atol=1e-9)
    wave = np.sin(np.pi * (np.arange(n_samples) + 0.5) / n_samples)[None]
    expected = np.sin(np.pi * (np.arange(100) + 0.5) / 100)
    assert_allclose(resample(wave, 100, counts=False)[0], expected, atol=0.04)
