import numpy as np
import pytest

import neuroweft as nw
from neuroweft.analyses.decomposition import rules
from neuroweft.analyses.decomposition.chance import shuffled_p
from neuroweft.analyses.decomposition.quality import held_out
from neuroweft.analyses.shared.related import related_trials
from neuroweft.figures.spec import Points
from neuroweft.models.table import restore_model, settings_of
from neuroweft.simulate import simulate
from neuroweft.tasks import finish
from tests.core.analyses.decomposition.planted import MUSCLES, muscles
from tests.core.models.planted import KINDS, plant


@pytest.mark.parametrize("kind", ["TCA", "SpatialNMF", "TemporalNMF", "SpatiotemporalNMF"])
def test_held_out_error_finds_the_planted_number_without_labels(kind):
    planted = plant(kind)
    choice = nw.choose_modules(nw.Trials(planted.data), planted.model, max_modules=5)
    table = choice.findings().tables["number_of_modules"]
    assert (choice.rule, choice.n_modules) == ("held_out", 3)
    assert choice.stability[2] > 0.98 > 0.9 > table["chance_similarity"][2]
    assert (table["chance_r2"][1:] < choice.r2[1:] - 0.05).all()


def test_both_numbers_of_space_by_time_and_a_click_on_each():
    trials = simulate(shape=(60, 24, 30), n_spatial=4, n_temporal=2).trials
    choice = nw.choose_modules(trials, max_modules=5)
    assert choice.sizes == {"n_spatial": 4, "n_temporal": 2}
    findings = choice.findings()
    page = findings.pages[-1]
    assert page.frames.labels[page.frames.shown] == "2 temporal and 4 spatial modules"
    points = next(layer for layer in page.figures[0].layers if isinstance(layer, Points))
    assert points.frames == tuple(range(len(page.frames.figures)))
    restored = restore_model(settings_of(nw.SpaceByTime()), findings.arrays)
    np.testing.assert_array_equal(restored.transform(trials.data), findings.arrays["coefficients"])


def test_a_number_that_is_given_stays():
    trials = simulate(shape=(30, 12, 20)).trials
    choice = nw.choose_modules(trials, nw.SpaceByTime(n_temporal=2), max_modules=3)
    assert [tuple(model.sizes_.values()) for model in choice.models] == [(1, 2), (2, 2), (3, 2)]


def test_noise_that_is_correlated_in_time_is_not_predicted():
    noise = np.random.default_rng(0).normal(size=(30, 10, 102))
    smooth = noise[..., :-2] + noise[..., 1:-1] + noise[..., 2:]
    assert finish(held_out(nw.TemporalNMF(20, n_starts=1), smooth, 0)).error > 0.98


def test_the_knee_is_where_the_curve_turns_straight():
    assert rules.knee(np.array([0.3, 0.55, 0.8, 0.82, 0.84, 0.86])) == 2
    assert rules.knee(np.array([0.5])) == 0


def test_thresholds_overall_and_in_every_channel():
    data = plant("SpatialNMF", rank=2, noise=0.05, shape=(10, 8, 30)).data
    data[:, 0] = 0.3 * np.random.default_rng(0).random((10, 30))
    trials = nw.Trials(data)

    def choose(**options):
        return nw.choose_modules(trials, nw.SpatialNMF(), 4, "threshold", **options)

    assert choose().n_modules == 2
    assert choose(channel_threshold=0.75).n_modules == 3
    assert "No model reached" in choose(threshold=0.99999).findings().sentence


def test_decoding_needs_no_more_modules_than_carry_the_label():
    planted, labels = plant("TCA", shape=(60, 12, 20)), np.arange(60) % 2
    trials = nw.Trials(planted.data + 0.3 * labels[:, None, None], table={"side": labels})
    choice = nw.choose_modules(trials, nw.TCA(), 6, "decoding", label="side")
    assert choice.decoding.each.score[choice.index] > 0.95
    assert 1 < choice.n_modules < 6  # three were planted, and the offset is a fourth
    with pytest.raises(nw.InputError, match="label"):
        nw.choose_modules(nw.Trials(planted.data), nw.TCA(), 3, "decoding")


def test_each_person_gets_a_number():
    people = [
        plant("SpatialNMF", rank=rank, shape=(2, 12, 80), noise=0.1).data for rank in (2, 4, 3)
    ]
    trials = nw.Trials(np.concatenate(people), table={"person": list("aabbcc")}, kind="emg")
    result = nw.choose_modules(trials, nw.SpatialNMF(), per="person")
    assert result.n_modules == {"a": 2, "b": 4, "c": 3}
    assert "tried up to 9" in result.findings().sentence


def chance_of(trials):
    return finish(shuffled_p(trials.data, finish(related_trials(trials, nw.Recipe())).groups, 0))


def test_independent_muscles_are_seldom_better_than_shuffled():
    p_values = [chance_of(muscles(case, seed)) for case in MUSCLES for seed in range(5)]
    assert np.mean(np.less_equal(p_values, 0.05)) <= 0.1


@pytest.mark.parametrize("kind", KINDS)
def test_planted_modules_are_better_than_shuffled(kind):
    assert chance_of(nw.Trials(plant(kind, shape=(20, 12, 30)).data)) == 0.01


@pytest.mark.parametrize("rule", ["knee", "held_out", "threshold"])
def test_the_headline_says_when_a_count_is_no_better_than_shuffled(rule):
    findings = nw.choose_modules(muscles("plain", 0), nw.SpatialNMF(n_starts=1), 5, rule).findings()
    assert "no better than for shuffled channels" in findings.sentence
    assert findings.summary["better_than_shuffled"] is False
    assert findings.caveats[0].topic == "chance"


def test_each_person_gets_a_verdict():
    data = [muscles("plain", 0).data, plant("SpatialNMF", shape=(20, 10, 50)).data]
    trials = nw.Trials(np.concatenate(data), table={"person": np.repeat(["a", "b"], 20)})
    findings = nw.choose_modules(trials, nw.SpatialNMF(), 5, "knee", per="person").findings()
    assert "For “a”, that is no better" in findings.sentence
    assert findings.summary["n_better_than_shuffled"] == 1


def test_one_channel_has_no_verdict():
    choice = nw.choose_modules(nw.Trials(plant("TCA").data[:, :1]), nw.TemporalNMF(), 3, "knee")
    assert choice.findings().summary["better_than_shuffled"] is None


def test_comparing_models_favours_the_planted_one():
    planted = plant("TCA", shape=(40, 12, 20))
    trials = nw.Trials(planted.data, table={"big": planted.clean.sum(axis=(1, 2)) > 20})
    options = {"models": ["spatial_nmf", "tca", "pca"], "max_modules": 4}
    recipe = nw.Recipe(analysis="compare_models", decoding={"label": "big"}, options=options)
    findings = nw.analyse(trials, recipe).findings()
    assert (findings.summary["best_model"], findings.summary["n_modules"]) == ("TCA", 3)
    assert findings.tables["models"]["parameters"][4] == 40 + 12 + 20
    assert findings.tables["nested_decoding"]["accuracy"].min() > 0.6
