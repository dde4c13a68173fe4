import numpy as np
import pytest
from numpy.testing import assert_allclose

import neuroweft as nw
from neuroweft.stats.averaging import averaged
from neuroweft.tasks import finish
from tests.benchmarks.comparison_honesty import averaging_counts
from tests.core.analyses.parts import QUICK, areas


@pytest.mark.parametrize("mice", [0, 8])
@pytest.mark.parametrize("count", [2, 3])
def test_a_mean_stays_within_its_class_fold_and_group(mice, count):
    trials = areas({"A": (4, 0.0)}, count, 120, mice=mice)
    design = nw.check_design(trials, "side")
    marked = nw.Trials(np.eye(120)[..., None], table=trials.table)
    means, own = finish(averaged(marked, design, count))
    members = means.data[..., 0] > 0
    assert_allclose(means.data[members], 1 / count)
    assert members.sum(axis=0).max() == 1 and (members.sum(axis=1) == count).all()
    for before, after in zip(design.folds, own.folds, strict=True):
        assert {*members[after.train].nonzero()[1]} <= {*before.train}
        assert {*members[after.test].nonzero()[1]} <= {*before.test}
    for name in ["side", "mouse"][: 1 + bool(mice)]:
        mean, row = members.nonzero()
        assert [*means.table[name][mean]] == [*trials.table[name][row]]


@pytest.mark.parametrize("decode", [nw.decode, nw.decode_over_time, nw.decode_across_time])
def test_means_decode_better_and_have_wider_intervals_at_chance(decode):
    trials = areas({"A": (6, 0.35)}, n_trials=400)
    single, means = (decode(trials, "side", model=None, average=n, **QUICK) for n in (1, 5))
    assert np.max(means.accuracy) > np.max(single.accuracy) + 0.08
    assert means.p_value <= 0.05
    assert means.findings().summary["n_trials"] <= 80


def test_modules_are_fitted_to_the_means():
    result = nw.decode(areas({"A": (6, 1.0)}), "side", model=nw.PCA(2), average=2, **QUICK)
    assert len(result.findings().arrays["coefficients"]) == len(result.design.tested)


@pytest.mark.parametrize(("quantity", "cause"), [(False, "too few"), (True, "quantity")])
def test_what_cannot_be_averaged_is_refused(quantity, cause):
    with pytest.raises(nw.InputError, match=cause):
        nw.decode(areas({"A": (4, 0.0)}, quantity=quantity), "side", average=9)


@pytest.mark.slow
def test_means_of_nothing_are_not_significant():
    tested, significant, missed = averaging_counts(15)
    assert significant <= 0.1 * tested and missed <= 0.1
