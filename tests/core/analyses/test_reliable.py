"""The modules shown are the planted ones, in their planted numbers, and noise has none."""

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from scipy.signal import lfilter

import neuroweft as nw
from neuroweft.analyses.shared.related import Related
from neuroweft.analyses.shared.reliable import Chooser
from neuroweft.models.table import restore_model
from neuroweft.simulate import simulate
from neuroweft.tasks import finish

NUMBERS = [(4, 3), (3, 2), (5, 4), (2, 3), (6, 2)]


def find(trials, **model):
    return nw.analyse(trials, nw.Recipe(analysis="fit", model=model))


def least_cosine(first, second):
    found = np.abs(first @ second.T)
    return min(found.max(axis=0).min(), found.max(axis=1).min())


def potentials(locked, seed=0):
    """Three scalp patterns with both signs; two waves at fixed times, or rhythms of any phase."""
    rng, times = np.random.default_rng(seed), np.arange(60) / 64
    maps = np.kron(np.eye(3), [1, -0.8, 0.6, -0.5]) / 1.5
    if locked:
        waves = np.exp(-(((times - [[0.25], [0.6]]) / 0.08) ** 2))
        sources = rng.normal(0.3, 1, (120, 3, 2)) @ waves
    else:
        rates, phases = rng.uniform(4, 25, (120, 3, 1)), rng.uniform(0, 7, (120, 3, 1))
        sources = np.sin(2 * np.pi * rates * times + phases) * [[1.5], [1.1], [0.8]]
    data = maps.T @ sources + rng.normal(0, 0.1, (120, 12, 60))
    return nw.Trials(data, times, kind="eeg"), maps


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["spikes", "emg", "calcium"])
def test_the_planted_numbers_come_back(kind):
    right = 0
    for seed in range(20):
        n_spatial, n_temporal = NUMBERS[seed % 5]
        made = simulate(kind, n_spatial=n_spatial, n_temporal=n_temporal, random_state=seed)
        right += tuple(find(made.trials).model.sizes_.values()) == (n_spatial, n_temporal)
    assert right >= 18


@pytest.mark.parametrize("kind", ["spikes", "emg", "calcium"])
def test_the_planted_modules_come_back_with_their_figures(kind):
    made = simulate(kind)
    fit = find(made.trials)
    assert least_cosine(fit.model.spatial_modules_, made.spatial_modules) > 0.95
    assert least_cosine(fit.model.temporal_modules_, made.temporal_modules) > 0.9
    assert {name: len(each) for name, each in fit.reliability.items()} == fit.model.sizes_
    assert min(map(min, fit.reliability.values())) > 0.95
    assert fit.coefficients.min() >= 0


@pytest.mark.parametrize("shape", [(100, 30, 20), (40, 8, 50), (12, 5, 6), (300, 3, 10)])
@pytest.mark.parametrize("model", [{}, {"n_spatial": 2, "n_temporal": 2}])
def test_no_module_of_noise_is_reliable(shape, model):
    rng = np.random.default_rng(shape)
    levels = rng.gamma(2, 0.5, (shape[1], 1))
    for kind, data in {
        "spikes": rng.poisson(levels, shape),
        "emg": np.abs(rng.normal(size=shape)) * levels,
        "eeg": lfilter([1], [1, -0.9], rng.normal(size=shape)) * levels,
        "calcium": rng.normal(levels, size=shape),
    }.items():
        fit = find(nw.Trials(data, kind=kind), **model)
        assert fit.reliability is None
        assert fit.findings().sentence.endswith("No module is reliable.")


def test_given_numbers_stay_and_a_spare_module_is_marked():
    fit = find(simulate(n_spatial=2, n_temporal=2).trials, n_spatial=7, n_temporal=2)
    assert fit.model.sizes_ == {"n_spatial": 7, "n_temporal": 2}
    assert fit.reliability["n_spatial"].min() < 0.8 < fit.reliability["n_temporal"].min()
    assert "not reliable" in fit.findings().sentence


def test_a_number_left_open_beside_a_given_one_is_chosen():
    assert find(simulate().trials, n_temporal=2).model.sizes_ == {"n_spatial": 4, "n_temporal": 2}


def test_a_resting_level_and_a_loud_channel_take_no_module():
    made = simulate("emg", shape=(80, 24, 30))
    data = made.trials.data + np.random.default_rng(0).uniform(1, 5, (24, 1))
    data[:, 5] *= 50
    trials = made.trials.replace(data=data, channels=None)
    fit = find(trials)
    arrays = fit.findings().arrays
    assert fit.model.sizes_ == {"n_spatial": 4, "n_temporal": 3}
    assert least_cosine(fit.model.spatial_modules_, made.spatial_modules) > 0.9
    balanced = (data - arrays["channel_baselines"][:, None]) / arrays["channel_divisors"][:, None]
    np.testing.assert_allclose(fit.fitted.data, balanced, atol=1e-3)
    assert find(trials, balance=False, n_spatial=1, n_temporal=1).fitted is trials


def test_potentials_get_signed_modules_that_rebuild_them():
    trials, maps = potentials(locked=True)
    fit = find(trials)
    assert fit.model.sizes_ == {"n_spatial": 3, "n_temporal": 2}
    assert least_cosine(fit.model.spatial_modules_, maps) > 0.99
    assert fit.model.spatial_modules_.min() < -0.4
    assert np.std(fit.model.inverse_transform(fit.coefficients) - fit.fitted.data) < 0.1
    restored = restore_model(fit.recipe.model, fit.findings().arrays)
    np.testing.assert_allclose(restored.transform(fit.fitted), fit.coefficients, atol=1e-4)


def test_rhythms_of_any_phase_get_spatial_modules_alone():
    trials, maps = potentials(locked=False)
    fit = find(trials)
    assert list(fit.model.modules_) == ["spatial"]
    assert least_cosine(fit.model.spatial_modules_, maps) > 0.95
    restored = restore_model(fit.recipe.model, fit.findings().arrays)
    np.testing.assert_allclose(restored.transform(trials), fit.coefficients, atol=1e-4)


def drifting(seed, label):
    """Independent neurons, each of whose rates wanders over the session."""
    rng = np.random.default_rng(seed)
    rates = np.exp(rng.normal(0, 0.12, (80, 16, 1)).cumsum(axis=0) + rng.normal(0, 1, (16, 1)))
    table = {"cue": rng.permutation(80) % 2} if label else None
    return nw.Trials(rng.poisson(rates, (80, 16, 24)), table=table, kind="spikes")


@pytest.mark.parametrize("label", [True, False])
@pytest.mark.parametrize("seed", range(3))
def test_neurons_that_only_drift_have_no_reliable_module(seed, label):
    assert find(drifting(seed, label)).reliability is None


def test_conditions_in_blocks_are_not_taken_for_drift():
    rng, block = np.random.default_rng(0), np.arange(120) // 30
    weights = np.kron(np.eye(4), np.ones(5))
    data = rng.poisson(0.3 + 2 * weights[block][..., None], (120, 20, 12))
    fit = find(nw.Trials(data, table={"stimulus": block}, kind="spikes"))
    assert least_cosine(fit.model.spatial_modules_, weights / 5**0.5) > 0.9


@pytest.mark.parametrize("kind", ["spikes", "emg", "calcium"])
def test_trials_with_artefacts_are_left_out_of_the_fit_alone(kind):
    made = simulate(kind)
    data = made.trials.data.astype(float)
    for row, start in (3, 2), (17, 9), (40, 14):
        data[row, :, start : start + 2] += 20 * data[0].max()
    fit = find(made.trials.replace(data=data))
    assert fit.findings().arrays["trials_not_fitted"].tolist() == [4, 18, 41]
    assert least_cosine(fit.model.spatial_modules_, made.spatial_modules) > 0.95
    assert len(fit.coefficients) == len(data)
    as_recorded = find(made.trials.replace(data=data), balance=False, n_spatial=1, n_temporal=1)
    assert "trials_not_fitted" not in as_recorded.findings().arrays


def test_an_artefact_is_in_no_resample_of_the_intervals():
    trials = simulate("emg", shape=(40, 12, 16), n_spatial=2, n_temporal=2).trials
    data = trials.data.copy()
    data[5, :, 7:9] += 20 * data.max()
    recipe = nw.Recipe(analysis="module_intervals", options={"resamples": 20})
    assert nw.analyse(trials.replace(data=data), recipe).similarity > 0.98


def test_a_rare_strong_response_is_no_artefact():
    data = np.random.default_rng(0).poisson(0.5, (100, 12, 16))
    data[::13, :4, 5:9] += 10
    fit = find(nw.Trials(data, kind="spikes"))
    assert "trials_not_fitted" not in fit.findings().arrays
    assert fit.model.spatial_modules_[0, :4].min() > 0.45


@pytest.mark.parametrize("seed", range(2))
def test_smooth_ongoing_activity_gets_no_temporal_modules(seed):
    noise = np.random.default_rng(seed).normal(size=(120, 16, 24))
    data = gaussian_filter(noise, (0, 2, 3), mode=("wrap", "reflect", "wrap"))
    assert "temporal" not in find(nw.Trials(data, kind="eeg")).model.modules_


def test_waves_at_fixed_times_are_kept_though_they_average_to_nothing():
    trials, _ = potentials(locked=True)
    fit = find(trials.replace(data=trials.data - trials.data.mean(axis=0)))
    assert fit.model.sizes_ == {"n_spatial": 3, "n_temporal": 2}


def test_halves_are_of_groups_so_one_persons_pattern_is_not_reliable():
    people = [simulate("emg", shape=(30, 24, 20), random_state=seed).trials for seed in (0, 1)]
    shuffled = people[1].data[:, np.random.default_rng(0).permutation(24)]
    data = np.concatenate([people[0].data, shuffled])
    numbers = {"n_spatial": 8, "n_temporal": 3}
    pooled = find(nw.Trials(data), **numbers)
    apart = find(nw.Trials(data, table={"subject": np.repeat(["a", "b"], 30)}), **numbers)
    assert pooled.reliability["n_spatial"].min() > 0.8
    assert apart.reliability is None or apart.reliability["n_spatial"].min() < 0.8


@pytest.mark.parametrize("kind", ["spikes", "calcium"])
def test_a_fold_learns_nothing_from_its_test_trials(kind):
    trials, train = simulate(kind, shape=(60, 20, 20)).trials, np.arange(45)
    spoilt = trials.data.copy()
    spoilt[45:] = 100 * np.random.default_rng(0).random(spoilt[45:].shape) ** 9

    def chosen(data):
        related, classes = Related(np.arange(60)), np.zeros(60, int)
        chooser = Chooser(trials.replace(data=data), nw.SpaceByTime(), related, classes, True)
        found = finish(chooser.choose_from(train))
        return found.model.modules_ | found.balance.arrays

    np.testing.assert_equal(chosen(spoilt), chosen(trials.data))
