import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import pmean

from neuroweft.analyses.probes.pooling import pool
from tests.core.analyses.probes.planted import labels, noise, pooled, probe


@pytest.mark.parametrize(
    ("where", "low", "high"), [("mean", 0.5, 2), ("peak", 8, 32), ("floor", -32, -4)]
)
def test_the_learned_exponent_follows_the_class(where, low, high):
    result = probe("pooling", pooled(where))
    assert result.matters == where
    assert low <= result.p <= high


def test_signed_peaks_are_found_without_a_floor():
    trials = pooled("floor")
    result = probe("pooling", trials.replace(data=trials.data - 10))
    assert (result.matters, result.exponents.min()) == ("peak", 0.5)


def test_the_sum_is_learned_where_a_fixed_amount_is_spread_over_trials_of_any_length():
    trials = noise(shape=(80, 3, 20))
    lengths = np.random.default_rng(1).integers(8, 21, 80)[:, None, None]
    data = (trials.data + 20 + 4 * labels(trials)[:, None, None]) / lengths
    result = probe("pooling", trials.replace(data=np.where(np.arange(20) < lengths, data, np.nan)))
    assert result.learned[:, 1] == pytest.approx(1 / result.learned[:, 0] - 1)
    assert result.outcome.score[0] == 1


def test_a_length_that_follows_the_label_is_not_decoded():
    trials = noise(shape=(80, 3, 20))
    trials.data[labels(trials) == 1, :, 14:] = np.nan
    assert not probe("pooling", trials.replace(data=trials.data + 10)).decodable


def test_nothing_matters_in_noise():
    assert probe("pooling", noise()).matters is None


@given(
    st.integers(0, 99), st.sampled_from([-32, -1, 0.5, 1, 2, 32]), st.sampled_from([1e-13, 1, 1e9])
)
def test_pooling_is_the_power_mean_in_any_unit(seed, p, unit):
    values = np.random.default_rng(seed).gamma(2, size=(3, 20))
    padded = np.pad(unit * values, ((0, 0), (0, 4)), constant_values=np.nan).astype(np.float32)
    assert pool(padded, p, 1 / p) / unit == pytest.approx(pmean(values, p, axis=1), rel=1e-4)
