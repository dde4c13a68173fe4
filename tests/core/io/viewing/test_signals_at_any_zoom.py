from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import signal

from neuroweft.io.prepare.filters import Filters
from neuroweft.io.readers.recording import Continuous, Spikes, numbered
from neuroweft.io.viewing.pyramid import Pyramid
from neuroweft.io.viewing.signals import Traces, spike_counts
from neuroweft.tasks import finish


def continuous(values, reads=None, **more):
    def read(start, stop):
        if reads is not None:
            reads.append((start, stop))
        return values[:, start:stop]

    names = numbered(len(values))
    return Continuous(read=read, length=values.shape[1], rate=1000, channels=names, **more)


@pytest.mark.parametrize("length", [1, 17, 4096, 70_001])
def test_every_level_holds_its_blocks_extremes(length):
    values = np.random.default_rng(length).normal(size=(2, length)).astype(np.float32)
    values[0, 5::7] = np.nan
    pyramid = Pyramid(*values.shape)
    for start in range(0, length, 1200):
        pyramid.add(values[:, start : start + 1200], start)
    for level in pyramid.levels:
        blocks = np.split(values, range(level.block, length, level.block), axis=1)
        assert_array_equal(level.low.T, [np.nanmin(block, axis=1) for block in blocks])
        assert_array_equal(level.high.T, [np.nanmax(block, axis=1) for block in blocks])


@pytest.mark.parametrize("span", [0.02, 0.9, 7, 40, 290])
def test_a_one_sample_artefact_shows_in_its_place_at_any_zoom(span):
    values = np.zeros((3, 300_000), np.float32)
    values[2, 123_457] = 9
    traces, rows = Traces(continuous(values, start=50), None), slice(1, 3)
    times = 173.457 + span * np.linspace(-0.4, 0.6, 801)
    finish(traces.outline_task())
    if traces.lacks_detail(times, rows):
        finish(traces.detail_task(times, rows))
    _, high = traces.columns(times, rows)
    assert not traces.lacks_detail(times, rows)
    assert_allclose(np.nanmax(high, axis=1), [0, 9], atol=1e-4)
    assert abs(np.nanargmax(high[1]) - 320) <= 1


def test_only_the_screen_is_read_and_it_is_filtered_as_the_whole_would_be():
    values, reads = np.random.default_rng(0).normal(size=(4, 600_000)), []
    traces = Traces(continuous(values, reads), Filters(1000, low_pass=40, two_way=True))
    times = (300_000 - 0.5 + 2 * np.arange(501)) / 1000
    finish(traces.detail_task(times, slice(2, 4)))
    assert sum(stop - start for start, stop in reads) < 3000
    whole = signal.sosfiltfilt(signal.butter(4, 40, fs=1000, output="sos"), values[3])
    low, _ = traces.columns(times, slice(3, 4))
    assert_allclose(low[0], whole[300_000:301_000].reshape(-1, 2).min(axis=1), atol=1e-5)


@pytest.mark.parametrize("dtype", [np.float64, np.uint64, np.int32])
def test_spikes_are_counted_in_columns_and_in_bins(dtype):
    rng = np.random.default_rng(0)
    trains = [np.sort(rng.integers(0, 300_000, count)).astype(dtype) for count in (0, 50, 5000)]
    spikes = Spikes(trains=trains, channels=numbered(3), seconds=1 / 30_000)
    times = np.linspace(-1.000_01, 8.000_01, 91)
    expected = [
        [((a <= t / 3e4) & (t / 3e4 < b)).sum() for a, b in pairwise(times)] for t in trains
    ]
    assert_array_equal(spike_counts(spikes, times, slice(0, 3)), expected)
    binned = spike_counts(spikes, np.linspace(0, 4, 41), slice(2, 3), width=2)
    assert_array_equal(binned[0], np.repeat(np.bincount(trains[2].astype(int) // 60_000)[:2], 20))
