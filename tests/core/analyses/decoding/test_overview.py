"""What stands beside the accuracy, in the window and on first use in Python."""

import numpy as np
import pytest

import neuroweft as nw
from neuroweft.analyses.registry import analysis_task
from neuroweft.decoding import validation
from neuroweft.decoding.plan import plan_for
from neuroweft.decoding.playoff import settled_search
from neuroweft.simulate import simulate
from neuroweft.tasks import finish
from tests.decoding_data import PLAIN, noise, planted


def test_python_gets_on_first_use_what_the_window_draws_live():
    trials, seen = simulate("emg", shape=(40, 12, 20)).trials, []
    recipe = nw.Recipe(decoding={"permutations": 0})
    whole = finish(analysis_task(trials, recipe), seen.append)
    late = nw.decode(trials, permutations=0)
    assert "overview" not in vars(late)
    assert late.findings().summary == whole.findings().summary
    assert late.sentence == whole.findings().sentence
    np.testing.assert_array_equal(late.curve.accuracy, whole.curve.accuracy)
    pages = [progress.snapshot().pages[0] for progress in seen if progress.snapshot]
    live = [{figure.id for figure in page.figures} & {"curve", "confusion"} for page in pages]
    assert {page.tab for page in pages} == {"Overview"}
    assert not live[0] and live.count({"confusion"}) > 2 and live.count({"curve", "confusion"}) > 2


def test_the_curve_is_that_of_decoding_over_time_and_the_pattern_lies_where_the_signal_is():
    trials = planted((80, 5, 20), bins=slice(10, 15))
    result = nw.decode(trials, model=None, permutations=0)
    alone = nw.decode_over_time(trials, model=None, permutations=0)
    np.testing.assert_array_equal(result.curve.accuracy, alone.accuracy)
    assert np.abs(result.pattern).mean(axis=0).argmax() in range(10, 15)
    assert result.accuracy_of_modules is None
    assert [figure.id for figure in result.findings().pages[0].figures] == ["curve", "confusion"]


def test_the_pattern_spares_a_channel_that_only_cancels_noise():
    rng, labels = np.random.default_rng(0), np.arange(400) % 2
    shared = 3 * rng.normal(size=400)
    data = np.stack([shared + 2 * labels, shared], axis=1) + rng.normal(0, 0.1, (400, 2))
    result = nw.decode(
        nw.Trials(data[..., None]), labels, **PLAIN | {"shrinkage": 0.0, "order": None}
    )
    assert result.pattern[0, 0] - result.pattern[1, 0] == pytest.approx(1, abs=0.05)
    assert abs(result.pattern[1, 0]) < 0.35
    assert result.curve is None


def test_given_numbers_are_shown_and_the_accuracy_is_theirs():
    trials = simulate("emg", shape=(60, 12, 20)).trials
    result = nw.decode(trials, model=nw.SpaceByTime(1, 1), permutations=0)
    assert result.model.sizes_ == {"n_spatial": 1, "n_temporal": 1}
    assert result.accuracy == result.accuracy_of_modules < result.accuracy_without_modules - 0.1


def test_auto_does_without_modules_where_they_miss_the_label():
    trials = noise((120, 4, 60))
    trials.data[:, 0] += (
        np.where(np.arange(60) % 2, 0.5, -0.5) * trials.classes("label")[0][:, None]
    )
    result = nw.decode(trials, permutations=0)
    assert result.accuracy == result.accuracy_without_modules > 0.8
    assert result.accuracy == nw.decode(trials, model=None, permutations=0).accuracy


def test_the_modules_of_noise_score_at_chance():
    results = [nw.decode(noise(seed=seed), permutations=0, folds=2) for seed in range(8)]
    assert np.mean([each.accuracy_of_modules for each in results]) == pytest.approx(0.5, abs=0.07)


def test_with_many_classes_each_permutation_goes_through_the_playoff_as_the_labels_do():
    plan = finish(plan_for(planted((240, 8, 6), 12), nw.Recipe(model={"kind": None})))
    fold, values = plan.design.folds[0], plan.design.values
    tested = finish(validation.run_fold(plan, fold))
    labellings = np.array([np.random.default_rng(0).permutation(values), (values + 1) % 12, values])
    hits = finish(settled_search(plan, fold, tested.steps, plan.targets(labellings))).hits
    assert not hits[0].any() and tested.search.hits.min() > 0.8
    np.testing.assert_allclose(hits[1:], tested.search.hits.repeat(2, axis=0), atol=0.01)
