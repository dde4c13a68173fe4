import numpy as np
import pytest

from neuroweft.io.prepare.trial_bounds import across


@pytest.mark.parametrize("seed", range(5))
def test_a_trial_is_left_out_only_if_it_shares_time_with_a_bad_stretch(seed):
    rng = np.random.default_rng(seed)
    trials = rng.integers(0, 200, (60, 1)) + np.array([0, 10])
    marks = rng.integers(0, 200, (8, 1)) + rng.choice([0, 3, 25], (8, 1)) * [0, 1]
    expected = [any(a < stop and start < b for a, b in marks) for start, stop in trials]
    assert list(across(trials, marks)) == expected
