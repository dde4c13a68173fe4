import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier

import neuroweft as nw
from neuroweft.analyses.probes import geometry
from neuroweft.tasks import finish
from tests.core.analyses.probes.planted import NO_MODULES, informative, labels, noise, probe, sites


def test_a_noisier_subgroup_is_flagged():
    result = probe("subgroups", sites(extra_noise=3))
    assert result.flagged == "b"
    assert result.gaps["Accuracy"][1] > 0
    assert result.measures["Recall"][0].argmin() == result.accuracy.argmin() == 1


def test_equal_subgroups_are_not():
    assert (
        sum(probe("subgroups", sites(seed), NO_MODULES).flagged is None for seed in range(8)) >= 7
    )


def test_one_bad_person_does_not_condemn_their_sex():
    subject = np.repeat(np.arange(8), 40)
    trials = informative(shape=(320, 8, 6), subject=subject, sex=subject % 2)
    trials.data[subject == 0] *= -1
    assert probe("subgroups", trials, NO_MODULES, subgroup="sex").flagged is None
    assert probe("subgroups", trials, NO_MODULES).flagged == "0"


def test_removing_the_subgroup_takes_a_shortcut_away():
    trials = noise(shape=(200, 6, 4))
    site = labels(trials) ^ (np.arange(200) % 10 == 0)
    data = trials.data + 2 * site[:, None, None]
    trials = trials.replace(data=data, table={"label": labels(trials), "site": site})
    kept, removed = (probe("subgroups", trials, NO_MODULES, remove=r) for r in (False, True))
    assert kept.outcome.score[0] > 0.85
    assert not removed.decodable


def test_recall_agrees_with_a_library():
    trials = informative()
    points, classes = geometry.directions(trials.data.reshape(120, -1), 80), labels(trials)
    hits = finish(geometry.neighbourhoods(points, classes, 80, 1))[:, 0]
    nearest = KNeighborsClassifier(1).fit(points[:80], classes[:80]).predict(points[80:])
    assert (hits == (nearest == classes[80:])).all()


def test_orthogonal_features_are_perfectly_even():
    values = geometry.unevenness(np.eye(12), np.zeros(12), np.random.default_rng(0))
    assert values[~np.isnan(values)] == pytest.approx([0, 0])


def test_a_column_that_renames_the_classes_is_no_subgroup():
    trials = noise()
    trials.table["name"] = np.where(labels(trials), "up", "down")
    with pytest.raises(nw.InputError, match="No column"):
        probe("subgroups", trials)


def test_one_bad_run_does_not_condemn_its_day():
    run = np.repeat(np.arange(18), 20)
    trials = noise(shape=(360, 8, 4), label=run % 2, day=run // 6)
    trials.data[:, :2] += np.where(run == 0, 1, run % 2)[:, None, None] * 2
    assert probe("subgroups", trials, NO_MODULES).flagged is None
