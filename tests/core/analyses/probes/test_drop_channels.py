import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score

import neuroweft as nw
from tests.core.analyses.probes.planted import informative, latent, noise


def test_five_latent_signals_give_a_plateau_and_clones():
    result = nw.drop_channels(latent(), "label", draws=4)
    well_past = result.sizes >= 25
    assert len(result.sizes) == len(result.accuracy) == len(result.r2)
    assert result.r2[0] < 0.25
    assert result.r2[well_past] == pytest.approx(0.77, abs=0.06)  # signal 5, noise 1
    assert result.residual_correlation[0] > 0.25
    assert result.residual_correlation[well_past].max() < 0.1
    assert 8 <= result.clone_size <= 40
    assert result.n_clones == 100 // result.clone_size
    assert result.accuracy[-1] > result.accuracy[0] + 0.15


def test_independent_channels_predict_nothing():
    result = nw.drop_channels(noise(shape=(100, 20, 6)), "label", draws=4)
    assert result.r2.max() <= 0
    assert (result.enough, result.clone_size, result.n_clones) == (None, None, 0)
    assert "not decoded" in result.findings().sentence


def test_all_channels_score_as_decoding_without_modules_does():
    trials = informative()
    result = nw.drop_channels(trials, "label", draws=4)
    assert result.accuracy_with_all == nw.decode(trials, model=None, permutations=0).accuracy
    assert result.accuracy_silenced[-1] == pytest.approx(result.accuracy[-1], abs=0.04)


def test_r2_agrees_with_a_library():
    trials = latent(shape=(200, 2, 10), rank=1)
    data = trials.data / trials.data.std(axis=(0, 2), keepdims=True)
    one, other = data.swapaxes(0, 1).reshape(2, -1, 1)
    expected = r2_score(other, LinearRegression().fit(one, other).predict(one))
    assert nw.drop_channels(trials.replace(data=data)).r2 == pytest.approx([expected], abs=0.01)


def test_a_quantity_is_scored_by_r2():
    trials = noise()
    speed = trials.data.mean(axis=(1, 2))
    result = nw.drop_channels(trials.replace(table={"speed": speed}), "speed", draws=2)
    assert (np.diff(result.accuracy) > 0).all()
    assert result.accuracy_with_all > 0.9
