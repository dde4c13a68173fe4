import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from neuroweft.analyses.probes.kernel_transfer import transfer
from neuroweft.simulate import simulate
from neuroweft.tasks import finish
from tests.core.analyses.probes.planted import noise, probe


def test_two_clusters_are_reproduced_without_copies():
    made = simulate("emg", shape=(200, 12, 30), n_classes=2)
    pattern = np.outer(made.spatial_modules[0], made.temporal_modules[0])
    far = np.random.default_rng(1).permutation(200) % 2
    trials = made.trials.replace(data=made.trials.data + 4 * far[:, None, None] * pattern)
    result = probe("synthesis", trials, {"n_spatial": 4, "n_temporal": 3})
    along = np.tensordot(result.trials.data, pattern)
    assert 0.35 < (along > 2.3).mean() < 0.65
    assert (abs(along - 2.3) < 0.7).mean() < 0.02
    assert 0.7 < result.variance_ratio < 1.3
    assert result.novelty > 0.5
    flat, real = result.trials.data.reshape(200, -1), trials.data.reshape(200, -1)
    assert cdist(flat, real).min() > 0.5 * np.sort(cdist(real, real))[:, 1].min()
    assert result.trials.table["synthetic"].all()


@given(st.integers(0, 99), st.integers(30, 200), st.integers(1, 60))
def test_a_cloud_keeps_its_variance(seed, count, size):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(count, size))
    drawn = finish(transfer(points, 1000, rng))
    assert 0.7 < drawn.var(axis=0).sum() / points.var(axis=0).sum() < 1.3
    assert cdist(drawn, points).min() > 0


def test_counts_stay_counts_with_their_mean():
    trials = simulate("spikes", shape=(80, 12, 20)).trials
    made = probe("synthesis", trials, per_class=50).trials
    assert made.data.shape == (200, 12, 20)
    assert (made.data == made.data.round().clip(0)).all()
    assert made.data.mean() == pytest.approx(trials.data.mean(), rel=0.1)


def test_whole_numbers_that_are_no_counts_keep_their_own_noise():
    trials = noise()
    made = probe("synthesis", trials.replace(data=(2000 + 5 * trials.data).round())).trials
    assert made.data.std() == pytest.approx(5, rel=0.15)


def test_synthetic_noise_teaches_nothing_about_held_out_trials():
    result = probe("synthesis", noise(shape=(200, 10, 10)))
    assert result.accuracy_from_synthetic == pytest.approx(0.5, abs=0.1)
