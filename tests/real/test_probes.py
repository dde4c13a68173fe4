import pytest

import neuroweft as nw
from tests.core.analyses.probes.planted import NO_MODULES, probe

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def reach(recordings):
    return nw.load(recordings / "reach/ex1_spikecounts.mat", sampling_rate=1000, bin_width=0.02)


def test_accuracy_grows_with_neurons(reach):
    curve = nw.drop_channels(reach, draws=4)
    assert curve.accuracy[0] < 0.5 < 0.95 < curve.accuracy[-1]
    assert (curve.accuracy_silenced <= curve.accuracy + 0.02).all()


def test_a_few_neurons_keep_the_choice(reach):
    result = probe("reliance", reach, NO_MODULES)
    assert result.sparsity > 0.7
    assert result.agreement > result.random_agreement + 0.3


def test_both_counts_of_dimensions_agree_roughly(reach):
    result = probe("dimensions", reach)
    assert 6 <= result.n_dimensions <= 14
    assert abs(result.n_above_noise - result.n_dimensions) <= 3


def test_gestures_carry_over_to_another_day(recordings):
    trials = nw.load(recordings / "myo", preset="emg", sampling_rate=200)
    result = probe("new_groups", trials, NO_MODULES)
    assert result.matrix.shape == (3, 3)
    assert result.accuracy > 0.8
