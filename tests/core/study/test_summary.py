from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from neuroweft.data.trials import Trials
from neuroweft.findings import Caveat, Dimension, Findings, Measure
from neuroweft.models.matching import match_modules
from neuroweft.study.members import member_of
from neuroweft.study.summary import Study

CHANNELS, TIMES = np.array(list("abcdefghijkl")), np.arange(30) / 100
TIME = Dimension("time", "Time", TIMES, "s")
PLANTED = np.kron(np.eye(4), np.ones(3)) / np.sqrt(3)


def member(name, channels=CHANNELS, kind="emg", measures=(), caveats=(), **arrays):
    trials = Trials(np.ones((2, len(channels), len(TIMES))), TIMES, channels, kind=kind)
    return member_of(name, trials, Findings(arrays=arrays, measures=measures, caveats=caveats))


def summary_of(members):
    return Study({each.name: each for each in members}).findings()


def curves(values):
    return [member(str(n), measures=(Measure.score(4, row, TIME),)) for n, row in enumerate(values)]


@given(st.integers(0, 1000))
def test_planted_modules_cluster_whatever_their_order_sign_and_channel_order(seed):
    rng, members, truth = np.random.default_rng(seed), [], []
    for number in range(6):
        has, order = rng.permutation(4)[: 3 + number % 2], rng.permutation(12)
        modules = (PLANTED[has] + 0.1 * rng.random((len(has), 12))) * rng.choice([-1, 1])
        members.append(member(str(number), CHANNELS[order], spatial_modules=modules[:, order]))
        truth += list(has)
    found = summary_of(members)
    clusters = found.tables["spatial_clusters"]["cluster"]
    assert len(set(zip(truth, clusters, strict=True))) == len(set(clusters)) == 4
    means = found.arrays["spatial_cluster_means"][:, np.argsort(found.arrays["cluster_channels"])]
    assert match_modules(abs(means), PLANTED)[2].min() > 0.97


def test_a_cluster_takes_one_module_from_a_file_and_leaves_the_odd_one_out():
    twins = PLANTED[[0, 0]] + [[0], [0.05]]
    found = summary_of(
        [member("a", spatial_modules=twins), member("b", spatial_modules=PLANTED[:2])]
    )
    np.testing.assert_array_equal(
        found.tables["spatial_clusters"]["cluster"], [1, np.nan, 1, np.nan]
    )


def test_different_animals_neurons_are_not_taken_for_the_same():
    modules = {"spatial_modules": PLANTED, "temporal_modules": np.eye(2, 30)}
    found = summary_of([member(name, kind="spikes", **modules) for name in "ab"])
    assert found.summary == {"n_files": 2, "n_left_out": 0, "n_temporal_clusters": 2}
    assert "own cells" in found.notes[0]


def test_the_test_across_files_is_scipy_s():
    chance = np.array([0.5, 0.25] * 4)
    leads = np.random.default_rng(0).normal(0.03, 0.05, 8)
    members = [
        member(str(n), measures=(Measure.score(round(1 / chance[n]), chance[n] + leads[n]),))
        for n in range(8)
    ]
    expected = stats.permutation_test(
        (leads,), np.mean, permutation_type="samples", alternative="greater"
    )
    assert summary_of(members).summary["p_value"] == pytest.approx(expected.pvalue)


def test_the_mean_curve_finds_a_planted_stretch():
    values = np.random.default_rng(0).normal(0.25, 0.03, (10, 30))
    values[:, 10:20] += 0.2
    table = summary_of(curves(values)).tables["mean_curve"]
    np.testing.assert_array_equal(np.flatnonzero(table["cluster_p"] <= 0.05), range(10, 20))
    interval = stats.ttest_1samp(values, 0).confidence_interval()
    np.testing.assert_allclose([table["interval_low"], table["interval_high"]], interval)


def test_noise_is_seldom_significant_across_files():
    noise = np.random.default_rng(1).normal(0.25, 0.03, (400, 8, 30))
    p_values = np.array([summary_of(curves(values)).summary["p_value"] for values in noise])
    assert 0.02 <= np.mean(p_values <= 0.05) <= 0.08


def test_too_few_files_for_a_test_are_pointed_out():
    assert "cannot give a p below" in summary_of(curves(np.full((4, 30), 0.9))).notes[0]
    assert summary_of(curves(np.full((1, 30), 0.9))).summary["p_value"] is None


def study_of(measures, **own):
    return summary_of([member(str(n), measures=(each,), **own) for n, each in enumerate(measures)])


def test_a_matrix_has_its_planted_cluster_and_each_file_behind_it():
    values = np.random.default_rng(0).normal(0.5, 0.02, (8, 30, 30))
    values[:, 5:10, 12:20] += 0.3
    axes = replace(TIME, name="train"), replace(TIME, name="test")
    found = study_of(Measure.score(2, each, *axes) for each in values)
    table = found.tables["mean_accuracy"]
    np.testing.assert_allclose(table["mean_accuracy"], values.mean(axis=0).ravel())
    significant = (table["cluster_p"] <= 0.05).reshape(30, 30)
    assert significant[5:10, 12:20].all() and significant.sum() < 50
    assert found.summary["p_value"] == 1 / 256
    assert 0.05 <= found.summary["peak_train"] < 0.1 < found.summary["peak_test"] < 0.2
    np.testing.assert_allclose(found.figures["accuracy_file/3"].layers[0].values, 100 * values[2])


def test_categories_are_matched_by_name_and_corrected_for_each_other():
    rng, names, measures = np.random.default_rng(0), np.array(list("abcd")), []
    values = rng.normal([0.8, 0.5, 0.5, 0.5], 0.02, (8, 4))
    for number, row in enumerate(values):
        order = rng.permutation(4 if number else 3)
        measures.append(Measure.score(2, row[order], Dimension("part", "Part", names[order])))
    table = study_of(measures).tables["mean_accuracy"]
    order = np.argsort(table["part"])
    np.testing.assert_allclose(table["mean_accuracy"][order], values.mean(axis=0)[:3])
    assert list(table["corrected_p"][order] <= 0.05) == [True, False, False]


def test_noise_in_many_categories_is_seldom_significant():
    parts = Dimension("part", "Part", np.array(list("abcdefgh")))
    noise = np.random.default_rng(1).normal(0.5, 0.03, (200, 7, 8))
    found = (study_of(Measure.score(2, row, parts) for row in rows) for rows in noise)
    assert 0.01 <= np.mean([each.summary["p_value"] <= 0.05 for each in found]) <= 0.09


@pytest.mark.parametrize(
    ("match", "shared"), [("interpolated", [20, 30]), ("equal", [30]), ("never", [])]
)
def test_an_axis_says_how_it_lines_up(match, shared):
    sizes = np.array([[10, 20, 30], [15, 30, 45]])
    found = study_of(
        Measure("y", "Y", 2.0 * x, (Dimension("x", "X", x, match=match),)) for x in sizes
    )
    assert list(found.tables.get("mean_curve", {}).get("mean_y", [])) == [2 * x for x in shared]


def test_a_number_without_chance_has_student_s_interval_and_no_test():
    values = [3.0, 4.0, np.nan, 4.0, 6.0, 5.0]
    found = study_of(Measure("count", "Count", each) for each in values)
    assert found.summary == {"n_files": 6, "n_left_out": 0, "count": 4.4}
    interval = stats.ttest_1samp(values, 0, nan_policy="omit").confidence_interval()
    np.testing.assert_allclose(found.measures[0].interval, interval)


@pytest.mark.parametrize(("by_design", "p"), [(None, None), (0.8, 1.0), (0.6, 1 / 32)])
def test_a_confounded_score_must_beat_what_its_design_gives(by_design, p):
    scores = [replace(Measure.score(2, 0.7), by_design=by_design)] * 5
    assert study_of(scores, caveats=(Caveat("limit", "trend", ""),)).summary["p_value"] == p
