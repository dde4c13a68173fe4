import numpy as np
import pytest

import neuroweft as nw
from neuroweft.simulate import simulate
from tests.core.analyses.probes.planted import noise, probe

SIZES = {"n_spatial": 4, "n_temporal": 3}


@pytest.fixture(scope="module")
def planted():
    made = simulate("emg", shape=(160, 12, 30), n_classes=1)
    label = np.random.default_rng(0).permutation(["rest", "grip"] * 80)
    pattern = np.outer(made.spatial_modules[1], made.temporal_modules[2])
    data = made.trials.data + (label == "grip")[:, None, None] * pattern
    return made.trials.replace(data=data, table={"label": label}), pattern


@pytest.mark.parametrize("direction", ["normal", "means"])
def test_the_planted_difference_is_what_changes(planted, direction):
    trials, pattern = planted
    result = probe("contrast", trials, SIZES, first="rest", direction=direction)
    assert result.classes == ("rest", "grip")
    assert (np.diff(result.probability) >= 0).all()
    assert result.probability[0] < 0.02 < 0.98 < result.probability[-1]
    assert np.corrcoef(result.change.ravel(), pattern.ravel())[0, 1] > 0.9
    assert np.linalg.norm(result.change) == pytest.approx(1, abs=0.2)
    assert "a rise" in result.findings().sentence


def test_a_chosen_trial_is_the_one_moved(planted):
    result = probe("contrast", planted[0], SIZES, trial=7)
    errors = ((planted[0].data - result.activity[result.steps == 0]) ** 2).sum(axis=(1, 2))
    assert errors.argmin() == 6


def test_noise_shows_no_difference():
    assert "not clearly told apart" in probe("contrast", noise()).findings().sentence


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"first": "9"}, "no class"),
        ({"first": "1", "second": "1"}, "same"),
        ({"trial": 999}, "120"),
    ],
)
def test_impossible_choices_are_explained(options, cause):
    with pytest.raises(nw.InputError, match=cause):
        probe("contrast", noise(), **options)
