import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from neuroweft.data.trials import Trials
from neuroweft.findings import Findings
from neuroweft.models.matching import match_modules
from neuroweft.study.members import member_of
from neuroweft.study.summary import Study

CHANNELS, TIMES = np.array(list("abcdefghijkl")), np.arange(30) / 100
PLANTED = np.kron(np.eye(4), np.ones(3)) / np.sqrt(3)


def member(name, channels=CHANNELS, kind="emg", summary=(), **arrays):
    trials = Trials(np.ones((2, len(channels), len(TIMES))), TIMES, channels, kind=kind)
    return member_of(name, trials, Findings(summary=dict(summary), arrays=arrays))


def summary_of(members):
    return Study({each.name: each for each in members}).findings()


def curves(values):
    return [
        member(str(n), summary={"chance": 0.25}, times=TIMES, accuracy=row)
        for n, row in enumerate(values)
    ]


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
        member(str(n), summary={"accuracy": chance[n] + leads[n], "chance": chance[n]})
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
