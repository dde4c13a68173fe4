"""Nothing leaks from test trials, related trials or later times, and p-values hold their level."""

import numpy as np
import pytest

import neuroweft as nw
from neuroweft.decoding import validation
from neuroweft.decoding.plan import make_plan, plan_for
from neuroweft.decoding.windows import Windows
from neuroweft.tasks import finish
from tests.decoding_data import PLAIN, drifting, noise, planted, subjects

UNTESTED = {"model": None, "permutations": 0}


def first_fold(trials, recipe, windows, like=None):
    plan = finish(plan_for(like or trials, recipe, windows))
    plan = finish(make_plan(trials, plan.design, plan.settings, plan.model, windows))
    return finish(validation.run_fold(plan, plan.design.folds[0]))


@pytest.mark.parametrize("decoding", [{}, {"confounds": ["speed"]}, {"scaling": "rate"}])
def test_a_prediction_owes_nothing_to_the_other_test_trials_or_their_labels(decoding):
    trials = planted((60, 6, 16), speed=np.linspace(0, 1, 60))
    gaps = np.random.default_rng(2).random(trials.data.shape) < 0.1
    trials = trials.replace(data=np.where(gaps, np.nan, np.abs(trials.data)))
    recipe = nw.Recipe.checked({"decoding": {"label": "label", **decoding}})
    before = first_fold(trials, recipe, None)
    data, others = trials.data.copy(), before.fold.test[1:]
    data[others] = 50 * np.random.default_rng(1).normal(size=data[others].shape)
    plan = finish(plan_for(trials.replace(data=data), recipe))
    plan.design.values[before.fold.test] ^= 1
    after = finish(validation.run_fold(plan, before.fold))
    assert np.array_equal(after.search.fitness, before.search.fitness)
    assert np.array_equal(after.outputs[0], before.outputs[0])
    assert not np.allclose(after.outputs[1:], before.outputs[1:])


@pytest.mark.parametrize("kind", ["sliding", "growing"])
@pytest.mark.parametrize("smoothing", ["auto", 0.03])
def test_changing_test_trials_after_a_time_changes_no_prediction_at_it(kind, smoothing):
    trials, windows = planted((50, 8, 12)), Windows(np.arange(1, 12), 2, kind)
    recipe = nw.Recipe.checked({"decoding": {"smoothing": smoothing}})
    before = first_fold(trials, recipe, windows)
    data = trials.data.copy()
    data[before.fold.test, :, 7:] = 9
    data[before.fold.test[0], :, 9] = np.nan
    after = first_fold(trials.replace(data=data), recipe, windows, like=trials)
    assert np.array_equal(after.outputs[:, :6], before.outputs[:, :6])
    assert not np.allclose(after.outputs[:, 6], before.outputs[:, 6])


def test_without_modules_not_even_training_trials_reach_back_in_time():
    trials = planted((50, 8, 12), strength=0.3)
    changed = trials.replace(data=np.where(np.arange(12) < 7, trials.data, 100 * trials.data**2))
    before, after = (nw.decode_over_time(each, width=2, **UNTESTED) for each in (trials, changed))
    assert np.array_equal(after.outputs[:, :6], before.outputs[:, :6])


def test_a_points_time_is_its_windows_end_plus_the_reach_of_the_filter():
    curve = nw.decode_over_time(noise().replace(lookahead=0.05), width=3, **PLAIN)
    assert curve.times == pytest.approx([0.08, 0.09, 0.10, 0.11])


def test_noise_decodes_at_chance_though_the_best_explored_setting_does_not():
    model = nw.SpaceByTime(max_iter=3, n_starts=1)
    results = [nw.decode(noise((60, 3, 3), seed=seed), model=model, folds=3) for seed in range(14)]
    assert np.mean([result.accuracy for result in results]) == pytest.approx(0.5, abs=0.05)
    assert np.mean([result.exploration.accuracy.max() for result in results]) > 0.55
    assert sum(result.p_value <= 0.05 for result in results) <= 2


def test_p_values_of_noise_are_uniform():
    found = [nw.decode(noise(seed=s), **PLAIN | {"permutations": 39}).p_value for s in range(80)]
    assert np.mean(found) == pytest.approx(0.54, abs=0.08)
    assert np.mean(np.array(found) <= 0.05) <= 0.09


def test_autocorrelated_noise_seldom_has_a_significant_cluster():
    settings = PLAIN | {"permutations": 39, "width": 1}
    curves = [
        nw.decode_over_time(noise((40, 4, 30), seed=s, memory=0.8), **settings) for s in range(50)
    ]
    assert sum(curve.significant.any() for curve in curves) <= 5
    assert sum((curve.accuracy > curve.null.max(axis=0)).any() for curve in curves) > 10


def test_drift_is_not_mistaken_for_the_label():
    honest, mixed = [], []
    for seed in range(12):
        trials = drifting(seed)
        honest.append(nw.decode(trials, **UNTESTED).accuracy)
        order = np.random.default_rng(seed).permutation(len(trials))
        mixed.append(nw.decode(trials.take(order), **UNTESTED).accuracy)
    assert np.mean(honest) < 0.53
    assert np.mean(mixed) > 0.58


def test_subjects_are_not_mistaken_for_the_label_and_the_interval_knows_it():
    results = [nw.decode(subjects(seed), "label", **PLAIN) for seed in range(30)]
    assert np.mean([result.accuracy for result in results]) < 0.56
    assert np.mean([low <= 0.5 <= high for low, high in (r.interval for r in results)]) >= 0.8
    assert nw.decode(subjects(), "label", group=None, **PLAIN).accuracy > 0.75


def test_ten_subjects_are_enough_for_a_real_effect():
    result = nw.decode(subjects(n_subjects=10, strength=3), "label", model=None)
    assert len(result.null) == 6 * 6 * 2 - 1
    assert result.p_value == 2 / 72


def test_few_groups_show_their_own_scores_in_place_of_an_interval():
    result = nw.decode(planted(day=np.repeat(["mon", "tue", "wed", "thu"], 20)), "label", **PLAIN)
    assert result.interval is None
    assert set(result.group_accuracy) == {"mon", "tue", "wed", "thu"}
    assert "by day" in result.sentence


@pytest.mark.parametrize("decoder", ["lda", "logistic", "svm"])
def test_a_rare_class_counts_as_much_as_a_common_one(decoder):
    labels = np.random.default_rng(0).permutation(np.arange(600) < 60)
    trials = noise((600, 3, 1), label=labels)
    trials.data[labels, 0] += 1
    result = nw.decode(trials, decoder=decoder, **UNTESTED)
    assert result.chance == 0.5
    assert result.accuracy == pytest.approx(result.recall.mean())
    assert result.recall.min() > 0.55


def test_a_confound_is_regressed_out_and_a_true_effect_survives():
    trials = noise((200, 6, 4))
    labels = trials.classes("label")[0]
    speed = 1.5 * labels + np.random.default_rng(1).normal(size=200)
    data = trials.data + 3 * speed[:, None, None]
    confounded = trials.replace(data=data, table={"label": labels, "speed": speed})
    assert nw.decode(confounded, "label", **UNTESTED).accuracy > 0.7
    assert nw.decode(confounded, "label", confounds="speed", **UNTESTED).accuracy < 0.58
    confounded.data[:, 0] += 3 * labels[:, None]
    assert nw.decode(confounded, "label", confounds="speed", **UNTESTED).accuracy > 0.75


@pytest.mark.parametrize("group", [None, "site"])
def test_keeping_the_spectra_changes_no_permutation(monkeypatch, group):
    trials = planted((60, 8, 12), strength=0.3)
    trials = trials.replace(table=trials.table.assign(site=np.arange(60) // 12))
    kept = nw.decode(trials, "label", group=group, permutations=19)
    monkeypatch.setattr("neuroweft.decoding.search._MOST_KEPT", 0)
    assert np.array_equal(nw.decode(trials, "label", group=group, permutations=19).null, kept.null)
