import pytest
from sklearn.metrics import roc_auc_score

import neuroweft as nw
from tests.core.analyses.probes.planted import NO_MODULES, days, informative, noise, probe


def test_many_trials_are_not_memorised():
    result = probe("memorisation", informative(shape=(1000, 6, 2)))
    assert result.auc == pytest.approx(0.5, abs=0.03)
    assert not result.memorises


def test_many_features_are():
    result = probe("memorisation", noise(shape=(60, 200, 2)), NO_MODULES)
    assert result.memorises
    assert result.auc > 0.9
    assert result.training_accuracy > 0.95


def test_the_auc_agrees_with_a_library():
    fixed = {"smoothing": 0, "scaling": None, "shrinkage": 0.1}
    result = probe("memorisation", informative(), NO_MODULES, fixed)
    folds = zip(
        result.training_odds.reshape(5, 96), result.held_out_odds.reshape(5, 24), strict=True
    )
    areas = [roc_auc_score([1] * 96 + [0] * 24, [*seen, *new]) for seen, new in folds]
    assert result.auc == pytest.approx(sum(areas) / 5)


def test_unseen_groups_score_as_in_decoding():
    result = probe("memorisation", days(), NO_MODULES)
    assert result.unseen_accuracy == nw.decode(days(), model=None, permutations=0).accuracy
