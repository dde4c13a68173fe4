"""The estimators' contract, against SciPy's and scikit-learn's own answers."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import nnls
from sklearn import decomposition
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline

import neuroweft as nw
from neuroweft.models.base import reported
from neuroweft.models.data import load
from neuroweft.models.linear import ICA, PCA, FactorAnalysis
from neuroweft.models.matching import match_fits, match_modules
from neuroweft.models.settings import MODELS, ModelSettings
from neuroweft.models.table import build_model, restore_model, saved_arrays, settings_of
from neuroweft.simulate import simulate
from neuroweft.tasks import finish
from tests.core.models.planted import plant, relative_error, with_gaps

TRIALS = simulate("emg", shape=(32, 8, 16)).trials
DATA = TRIALS.data
each_model = pytest.mark.parametrize("kind", MODELS)


def small(kind, size=2, **settings):
    sizes = dict.fromkeys(("n_spatial", "n_temporal", "n_spatiotemporal", "n_modules"), size)
    return build_model(ModelSettings(kind=kind, n_starts=2, **sizes | settings))


@each_model
def test_scikit_learn_can_search_over_it(kind):
    model = small(kind)
    decoder = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.5)
    name = f"modules__{next(iter(model.sizes))}"
    search = GridSearchCV(Pipeline([("modules", model), ("lda", decoder)]), {name: [1, 3]}, cv=2)
    labels = np.arange(len(DATA)) % 2
    data = DATA * np.where(labels, 4.0, 1.0)[:, None, None]
    assert search.fit(data, labels).best_score_ > 0.7
    assert clone(model).get_params() == model.get_params()


@each_model
def test_trials_serve_as_their_data_does(kind):
    trials, model = simulate("emg", shape=(20, 8, 12)).trials, MODELS.load(kind)()
    expected = clone(model).fit(trials.data)
    assert np.array_equal(model.fit_transform(trials), expected.transform(trials.data))
    assert np.array_equal(model.activations(trials), expected.activations(trials.data))
    assert model.score(trials) == pytest.approx(model.r2_, abs=0.02)
    assert repr(model) == f"{type(model).__name__}()"


@each_model
def test_a_seed_gives_the_same_fit_and_saved_arrays_restore_it(kind):
    model, data = small(kind), with_gaps(DATA, 0.05)
    before = data.copy()
    features = model.fit_transform(data)
    np.testing.assert_array_equal(data, before)
    np.testing.assert_array_equal(clone(model).fit(data).transform(data), features)
    restored = restore_model(settings_of(model), saved_arrays(model))
    np.testing.assert_array_equal(restored.transform(data), features)
    assert restored.r2_ == model.r2_ and tuple(model.modules_) == clone(model).module_kinds
    for modules in model.modules_.values():
        np.testing.assert_allclose(np.linalg.norm(modules.reshape(len(modules), -1), axis=1), 1)


@each_model
def test_the_settings_hold_each_models_parameters(kind):
    model = build_model(ModelSettings(kind=kind))
    assert set(model.get_params()) - set(ModelSettings.model_fields) == {"random_state"}
    assert settings_of(model) == ModelSettings(kind=kind)


@pytest.mark.parametrize("kind", ["space_by_time", "tca", "spatiotemporal_nmf"])
@pytest.mark.parametrize(("missing", "tolerance"), [(0, 1e-3), (0.2, 2e-2)])
def test_coefficients_are_the_non_negative_least_squares_solution(kind, missing, tolerance):
    model, new = small(kind, 3).fit(DATA[:24]), with_gaps(DATA[24:], missing)
    features = model.transform(new)
    patterns = model.inverse_transform(np.eye(features.shape[1])).reshape(features.shape[1], -1)
    for trial, found in zip(new.reshape(len(new), -1), features, strict=True):
        present = ~np.isnan(trial)
        expected = nnls(patterns[:, present].T, trial[present])[0]
        np.testing.assert_allclose(found, expected, atol=tolerance * features.max())
    np.testing.assert_allclose(model.transform(new[:1]), features[:1], atol=2e-3 * features.max())


@each_model
@pytest.mark.parametrize("case", ["whole", "gaps", "padded", "sampled", "signed", "cut short"])
def test_the_reported_fit_is_what_the_coefficients_give(kind, case):
    data = simulate("emg", shape=(320 if case == "sampled" else 30, 8, 30)).trials.data
    ends = np.random.default_rng(0).integers(12, 33, (len(data), 1, 1))
    data = {
        "gaps": with_gaps(data),
        "padded": np.where(np.arange(30) < ends, data, np.nan),
        "signed": data - data.mean(),
    }.get(case, data)
    model = small(kind, 3, max_iter=3 if case == "cut short" else 500).fit(data)
    for features in model.coefficients_, model.transform(data):
        fitted = model.inverse_transform(features)
        r2 = 1 - np.nanmean((data - fitted) ** 2) / np.nanvar(data)
        assert model.r2_ == pytest.approx(r2, abs=2e-4)
    assert (np.diff(model.errors_) <= 0).all()
    assert model.errors_[-1] == pytest.approx(relative_error(data, fitted), abs=3e-4)


def test_the_errors_on_the_way_are_those_of_the_observed_values():
    data = DATA.copy()
    data[::2, :, 8:] = np.nan
    model = nw.TCA(1, n_starts=1).fit(data)
    # One module is found at once. Counting the gaps too would be off by several hundredths.
    fitted = model.inverse_transform(model.transform(data))
    assert len(model.errors_) > 2
    assert model.errors_[1:] == pytest.approx(relative_error(data, fitted), abs=5e-3)


def test_activations_are_plain_projections():
    model = nw.SpaceByTime(4, 3).fit(DATA)
    expected = model.spatial_modules_ @ DATA @ model.temporal_modules_.T
    np.testing.assert_allclose(model.activations(DATA), expected.reshape(len(DATA), -1), rtol=1e-4)
    assert relative_error(model.activations(DATA), model.activations(with_gaps(DATA))) < 0.1
    np.testing.assert_array_equal(model.feature_indices()["temporal"], np.tile(range(3), 4))


def test_a_trial_that_is_all_missing_changes_nothing():
    padded = np.concatenate([DATA, np.full_like(DATA[:3], np.nan)])
    plain, model = nw.SpaceByTime(4, 3).fit(DATA), nw.SpaceByTime(4, 3).fit(padded)
    assert model.error_ == pytest.approx(plain.error_, rel=1e-3)
    assert match_modules(plain.spatial_modules_, model.spatial_modules_)[2].min() > 0.995


def test_spatial_nmf_is_as_good_as_scikit_learns():
    samples = DATA.mT.reshape(-1, 8).astype(float)
    theirs = decomposition.NMF(3, init="nndsvda", max_iter=2000).fit(samples)
    assert nw.SpatialNMF(3).fit(DATA).error_ < 1.001 * theirs.reconstruction_err_ / np.linalg.norm(
        samples
    )


def test_the_linear_models_agree_with_scikit_learn():
    data = plant("SpatialNMF", noise=0).data
    data += np.random.default_rng(0).normal(size=data.shape) * np.linspace(0.02, 0.2, 20)[:, None]
    samples = data.mT.reshape(-1, 20)
    theirs = decomposition.PCA(3).fit(samples)
    ours = PCA(3).fit(data)
    np.testing.assert_allclose(ours.spatial_modules_, theirs.components_, atol=1e-4)
    fitted = theirs.inverse_transform(theirs.transform(samples)).reshape(60, 40, 20).mT
    np.testing.assert_allclose(ours.inverse_transform(ours.transform(data)), fitted, atol=1e-3)
    mixing = decomposition.FastICA(3, random_state=0).fit(samples).mixing_.T
    scaled = decomposition.FactorAnalysis(3, rotation="varimax").fit(samples / samples.std(axis=0))
    for model, expected in (
        (ICA(3), mixing),
        (FactorAnalysis(3), scaled.components_ * samples.std(axis=0)),
    ):
        expected = expected * np.sign(expected.sum(axis=1, keepdims=True))
        for each in data, with_gaps(data):
            assert match_modules(model.fit(each).spatial_modules_, expected)[2].min() > 0.99


def test_unconstrained_slice_tca_is_unique():
    data = plant("SliceTCA", signed=True).data
    first, second = (
        nw.SliceTCA(2, 2, 1, nonnegative=False, n_starts=2, tol=1e-7, random_state=seed).fit(data)
        for seed in (0, 1)
    )
    for kind, modules in first.modules_.items():
        assert (
            np.abs((modules * second.modules_[kind]).reshape(len(modules), -1).sum(1)).min() > 0.999
        )
    np.testing.assert_allclose(
        first.spatial_modules_ @ first.spatial_modules_.T, np.eye(2), atol=1e-5
    )
    assert relative_error(first.coefficients_, first.transform(data)) < 0.01
    assert relative_error(data, first.inverse_transform(first.coefficients_)) == pytest.approx(
        first.error_, abs=1e-4
    )


def test_modules_that_shift_are_matched_at_their_best_shift():
    model = nw.TimeVaryingSynergies(2, duration=8).fit(DATA)
    modules = np.pad(np.random.default_rng(0).random((2, 8, 4)), ((0, 0), (0, 0), (2, 2)))
    others = np.array([np.roll(modules[1], 2, axis=1), np.roll(modules[0], -1, axis=1)])
    fits = ({"spatiotemporal": each} for each in (modules, others))
    matched, cosine = match_fits(model.structure_, *fits)
    np.testing.assert_array_equal(matched["spatiotemporal"], modules)
    assert cosine == pytest.approx(1)


def test_time_varying_delays_are_the_planted_ones():
    delays, module = np.arange(40) % 9, np.outer([1, 2, 0, 1], np.hanning(8))
    data = np.array([np.pad(module, ((0, 0), (delay + 2, 10 - delay))) for delay in delays])
    found = nw.TimeVaryingSynergies(1, duration=10).fit_transform(data)[:, 1]
    assert np.ptp(found - delays) == 0


@pytest.mark.parametrize("kind", ["space_by_time", "tca", "spatiotemporal_nmf", "time_varying"])
@pytest.mark.parametrize("loss", ["squares", "poisson"])
def test_penalties_make_modules_smooth_and_sparse(kind, loss):
    data = simulate(shape=(30, 20, 40)).trials.data

    def modules(wanted, **penalty):
        fitted = small(kind, 3, loss=loss, **penalty).fit(data).modules_
        return fitted.get(wanted, fitted.get("spatiotemporal"))

    def roughness(**penalty):
        return np.square(np.diff(modules("temporal", **penalty))).sum()

    assert roughness(smoothness=2) < 0.7 * roughness()
    assert modules("spatial", sparseness=0.5).sum() < 0.95 * modules("spatial").sum()


def test_several_sizes_at_once():
    data, sizes = with_gaps(DATA), [{"n_spatial": n, "n_temporal": 3} for n in (1, 2, 4)]
    fits = finish(nw.SpaceByTime().fit_sizes_task(data, sizes, quick=True))
    alone = [nw.SpaceByTime(**each).fit(data).error_ for each in sizes]
    assert [fit.error_ for fit in fits] == pytest.approx(alone, rel=0.01)


@given(
    st.sampled_from(list(MODELS)),
    st.tuples(st.integers(2, 6), st.integers(2, 5), st.integers(2, 7)),
    st.sampled_from([0, 0.3]),
    st.sampled_from([0, 0.5]),
)
def test_any_small_data_gives_a_fit_better_than_none(kind, shape, missing, offset):
    data = with_gaps(np.random.default_rng(sum(shape)).random(shape) - offset, missing)
    model = small(kind).fit(data)
    assert relative_error(data, model.inverse_transform(model.transform(data))) < 1
    assert np.isfinite(model.activations(data)).all()


@pytest.mark.parametrize(
    ("model", "data", "cause"),
    [
        (nw.SpaceByTime(9, 2), DATA, "9 spatial modules were asked for, but there are only 8 chan"),
        (nw.SpaceByTime(2, 17), DATA, "only 16 time bins"),
        (nw.TCA(2.5), DATA, "whole number"),
        (nw.TCA(0), DATA, "from 1 up"),
        (nw.TCA(2, n_starts=0), DATA, "n_starts"),
        (nw.TCA(2, sparseness=-1), DATA, "sparseness"),
        (nw.TCA(2, loss="gamma"), DATA, "loss"),
        (nw.TCA(2, loss="poisson"), DATA - 1, "negative values"),
        (nw.TCA(2), 0 * DATA, "zero"),
        (nw.TCA(2), DATA[0], "three axes"),
        (nw.SliceTCA(0, 0, 0), DATA, "at least one"),
        (nw.TimeVaryingSynergies(2, duration=17), DATA, "16 bins"),
        (PCA(2), 0 * DATA + 1, "No channel varies"),
    ],
)
def test_bad_input_is_explained(model, data, cause):
    with pytest.raises(nw.InputError, match=cause):
        model.fit(data)


def test_misuse_after_fitting_is_explained():
    with pytest.raises(NotFittedError):
        nw.TCA(2).transform(DATA)
    model = nw.TCA(2).fit(DATA)
    with pytest.raises(nw.InputError, match="fitted to 8 channels"):
        model.transform(DATA[:, :5])
    with pytest.raises(nw.InputError, match=r"\(trial, 2\)"):
        model.inverse_transform(np.ones((3, 5)))


@pytest.mark.parametrize("gap", [False, True])
def test_huge_data_is_fitted_where_it_lies_and_left_as_it_was(monkeypatch, gap):
    trials = simulate("emg", shape=(40, 12, 30)).trials.data.astype(np.float32) * 50
    trials[3, 2, 1] = np.nan if gap else 0
    before, copied = trials.copy(), nw.SpaceByTime(4, 3).fit(trials)
    monkeypatch.setattr("neuroweft.models.data.HUGE", 0)
    assert np.shares_memory(finish(reported(load(trials))).values, trials) != gap
    model = nw.SpaceByTime(4, 3).fit(trials)
    assert np.allclose(model.transform(trials), copied.transform(trials), atol=0.01 * 50)
    assert model.error_ == pytest.approx(copied.error_, rel=1e-3)
    assert np.array_equal(trials, before, equal_nan=True)
