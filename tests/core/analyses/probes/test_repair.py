import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import neuroweft as nw
from neuroweft.analyses.probes.repair import Memory
from neuroweft.simulate import simulate
from tests.core.analyses.probes.planted import noise, probe

SIZES = {"n_spatial": 4, "n_temporal": 3}


@given(st.integers(0, 99), st.integers(1, 8))
def test_recall_is_exact_while_there_is_room(seed, count):
    points = np.random.default_rng(seed).normal(size=(count + 10, 12))
    assert Memory.written(points[:count], 8).read(points[:count]) == pytest.approx(points[:count])
    assert Memory.written(points, 8).read(points) != pytest.approx(points)


def test_hidden_channels_are_restored_better_than_by_the_mean():
    trials = simulate("emg", shape=(100, 12, 30)).trials
    data = trials.data.copy()
    data[:10, [1, 7]] = np.nan
    result = probe("repair", trials.replace(data=data), SIZES)
    missing, repaired = np.isnan(data), result.trials.data
    by_mean = ((trials.data - np.nanmean(data, axis=0))[missing] ** 2).sum()
    assert ((trials.data - repaired)[missing] ** 2).sum() < 0.6 * by_mean
    assert (repaired[~missing] == data[~missing]).all()
    assert result.helps
    assert result.trials.table["repaired"].tolist() == [True] * 10 + [False] * 90


def test_named_damage_is_replaced_and_the_input_is_not():
    trials = simulate("emg", shape=(60, 12, 30)).trials
    trials.data[4, 6] = 50
    result = probe("repair", trials, SIZES, channels=["Biceps"], trials=[5])
    assert result.trials.data[4, 6].max() < 1 < trials.data[4, 6].min()
    assert result.n_repaired == 1


def test_a_channel_that_no_trial_has_is_not_invented():
    trials = noise()
    trials.data[:, 3] = np.nan
    result = probe("repair", trials)
    assert np.isnan(result.trials.data[:, 3]).all()
    assert result.n_repaired == 0


def test_independent_channels_cannot_be_restored():
    result = probe("repair", noise())
    assert not result.helps
    assert "no better than" in result.findings().sentence


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"channels": ["1"]}, "both"),
        ({"channels": ["x"], "trials": [1]}, "no channel"),
        ({"channels": ["1"], "trials": [500]}, "only 120"),
    ],
)
def test_impossible_damage_is_explained(options, cause):
    with pytest.raises(nw.InputError, match=cause):
        probe("repair", noise(), **options)
