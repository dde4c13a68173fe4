"""FieldTrip's structures, as its reference pages describe them."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import neuroweft as nw
from tests.format_samples import cells
from tests.matlab_files import saved

TIMES = np.arange(-2, 4)[None] / 10
VALUES = np.random.default_rng(0).normal(size=(6, 6, 6))
"""Equally long axes, so that only dimord tells them apart."""
NAMES = list("uvwxyz")


@pytest.fixture(params=["v7", "v7.3"])
def load(request, tmp_path):
    def saved_and_loaded(structure, beside=None, **choices):
        return nw.load(
            saved(tmp_path, request.param, {"data": structure, **(beside or {})}), **choices
        )

    return saved_and_loaded


def timelock(dimord, **fields):
    return {"label": cells(NAMES), "time": TIMES, "dimord": dimord, **fields}


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_kept_trials_by_dimord(load, order):
    dimord = "_".join(("rpt", "chan", "time")[axis] for axis in order)
    trials = load(timelock(dimord, trial=VALUES.transpose(order), trialinfo=np.arange(6.0) % 2))
    assert_array_equal(trials.data, VALUES)
    assert_allclose(trials.times, TIMES[0])
    assert list(trials.channels) == NAMES
    assert list(trials.table["trialinfo 1"]) == [0, 1] * 3


def test_an_average_is_one_trial_and_its_variance_none(load):
    trials = load(timelock("chan_time", avg=VALUES[0], var=VALUES[1], dof=VALUES[2]))
    assert_array_equal(trials.data, VALUES[:1])


@pytest.mark.parametrize(
    ("dimord", "key"), [("chan_time", "trial"), ("subj_chan_time", "individual")]
)
def test_trials_or_people_beside_their_average(load, dimord, key):
    assert_array_equal(load(timelock(dimord, avg=VALUES.mean(0), **{key: VALUES})).data, VALUES)


def test_a_cell_of_averages(load):
    trials = load(cells([timelock("chan_time", avg=each) for each in VALUES]))
    assert_array_equal(trials.data, VALUES)
    assert list(trials.table["index"]) == [1, 2, 3, 4, 5, 6]


def raw(values, **fields):
    times = cells([TIMES] * len(values))
    return {"label": cells(NAMES), "trial": cells(list(values)), "time": times, **fields}


def test_a_cell_of_raw_structures_with_tables(load):
    info = [pd.DataFrame({"cue": list(words)}) for words in ("ab", "cdef")]
    trials = load(cells([raw(VALUES[:2], trialinfo=info[0]), raw(VALUES[2:], trialinfo=info[1])]))
    assert_array_equal(trials.data, VALUES)
    assert list(trials.table["cue"]) == list("abcdef")
    assert list(trials.table["index"]) == [1, 1, 2, 2, 2, 2]


def test_trials_of_two_rates_are_refused(load):
    with pytest.raises(nw.InputError, match="sampling rate"):
        load(raw(VALUES[:2]) | {"time": cells([TIMES, TIMES * 2])})


def spike_trials(extents, rng):
    """Trial 3 has no spikes, nor has the last unit."""
    owners = [rng.choice([1.0, 2.0, 4.0, 5.0], size) for size in (60, 35, 0)]
    times = [rng.uniform(*extents[own.astype(int) - 1].T) for own in owners]
    structure = {"label": cells(NAMES[:3]), "time": cells(times), "trial": cells(owners)}
    edges = np.arange(0.5, 6), np.linspace(-0.2, 0.6, 9)
    counts = [np.histogram2d(o, t, edges)[0] for o, t in zip(owners, times, strict=True)]
    extra = {"timestamp": cells(times), "trialtime": extents, "trialinfo": np.arange(5.0)}
    return structure | extra, np.stack(counts, 1)


def test_spikes_in_trials(load):
    structure, counts = spike_trials(np.tile([-0.2, 0.6], (5, 1)), np.random.default_rng(1))
    trials = load(structure, bin_width=0.1)
    assert_array_equal(trials.data, counts)
    assert_allclose(trials.times[0], -0.15)
    assert list(trials.table["trialinfo 1"]) == [0, 1, 2, 3, 4]


def test_raw_spikes_are_in_ticks_of_the_header(load):
    seconds = [np.arange(0.05, 9, 0.1), np.arange(0.025, 9, 0.05)]
    stamps = cells([np.round(train * 40_000).astype(np.uint64) for train in seconds])
    structure = {"label": cells(NAMES[:2]), "timestamp": stamps}
    cut = {"beside": {"onset_s": np.array([1.0, 4, 6])}, "window": (0, 1), "bin_width": 0.5}
    trials = load(structure | {"hdr": {"FileHeader": {"Frequency": 40_000.0}}}, **cut)
    assert_array_equal(trials.data, np.tile([[5], [10]], (3, 1, 2)))
    with pytest.raises(nw.InputError, match="time_unit"):
        load(structure, **cut)
    assert_array_equal(
        load(structure, time_unit="samples", sampling_rate=40_000, **cut).data, trials.data
    )


def test_time_after_a_short_trial_is_no_silence(load):
    extents = np.tile([-0.2, 0.6], (5, 1))
    extents[1, 1] = 0.3
    structure, counts = spike_trials(extents, np.random.default_rng(2))
    assert_array_equal(load(structure, bin_width=0.1).data, counts[:, :, :5])
    counts[1, :, 5:] = np.nan
    assert_array_equal(load(structure, bin_width=0.1, window=(-0.2, 0.6)).data, counts)
