import numpy as np
import pytest

import neuroweft as nw
from neuroweft.analyses.probes.new_groups import restyled
from neuroweft.tasks import finish
from tests.core.analyses.probes.planted import NO_MODULES, days, informative, labels, noise, probe


def test_restyling_helps_where_days_differ_by_gain_and_offset():
    results = [probe("new_groups", days(seed), NO_MODULES) for seed in range(4)]
    assert np.mean([each.accuracy_augmented - each.accuracy for each in results]) > 0.03


def test_the_matrix_shows_the_day_that_differs():
    day = np.repeat([1, 2, 3], 50)
    trials = informative(shape=(150, 8, 6), channels=(), day=day)
    trials.data[:, 0] += 2 * ((labels(trials) - 0.5) * np.where(day == 3, -1, 1))[:, None]
    result = probe("new_groups", trials, NO_MODULES, augment=False)
    expected = np.array([[np.nan, 1, 0], [1, np.nan, 0], [0, 0, np.nan]])
    assert result.sources == result.groups == ("1", "2", "3")
    assert result.matrix == pytest.approx(expected, abs=0.1, nan_ok=True)
    assert result.accuracy_augmented is None


def test_people_with_one_class_each_are_trained_on_by_fold():
    subject = np.repeat(np.arange(20), 4)
    trials = noise(shape=(80, 4, 4)).replace(table={"label": subject % 2, "subject": subject})
    result = probe("new_groups", trials, NO_MODULES)
    assert result.matrix.shape == (5, 20)
    assert not result.decodable
    assert "no significant change" in result.findings().sentence


def test_restyling_keeps_each_time_course_and_its_gaps():
    data = days().data
    data[3, 2, 5] = np.nan
    copies = finish(restyled(data, True, np.random.default_rng(0)))
    assert (np.isnan(copies) == np.isnan(data)).all()
    assert np.corrcoef(copies[9, 4], data[9, 4])[0, 1] == pytest.approx(1)
    moved, means = np.nanmean(copies - data, axis=2), np.nanmean(data, axis=2)
    assert moved.std(axis=0) == pytest.approx(means.std(axis=0), rel=0.25)


def test_it_needs_groups():
    with pytest.raises(nw.InputError, match="Hold out"):
        probe("new_groups", noise())
