"""Each model finds what was planted, whatever is missing and whatever the unit."""

import numpy as np
import pytest

import neuroweft as nw
from neuroweft.models.matching import match_modules
from neuroweft.simulate import simulate
from tests.core.models.planted import KINDS, plant, relative_error, with_gaps

each_kind = pytest.mark.parametrize("kind", KINDS)


@each_kind
@pytest.mark.parametrize("missing", [0, 0.2])
def test_planted_modules_are_recovered(kind, missing):
    planted = plant(kind)
    data = with_gaps(planted.data, missing)
    model = planted.model.fit(data)
    fitted = model.inverse_transform(model.transform(data))
    assert planted.recovery(model) > 0.95
    assert relative_error(planted.clean, fitted) < 0.2
    assert model.error_ == pytest.approx(relative_error(data, fitted), abs=2e-3)
    assert model.r2_ == pytest.approx(
        1 - np.nanmean((data - fitted) ** 2) / np.nanvar(data), abs=2e-3
    )
    assert all((modules >= 0).all() for modules in model.modules_.values())
    assert (model.transform(data) >= 0).all()


@each_kind
def test_unequal_trial_lengths(kind):
    planted = plant(kind, seed=2)
    lengths = np.random.default_rng(0).integers(15, 45, (len(planted.data), 1, 1))
    data = np.where(np.arange(40) < lengths, planted.data, np.nan)
    model = planted.model.fit(data)
    assert planted.recovery(model) > 0.95
    # Modules that lie after a trial's end must not be blown up by the noise at their edges.
    assert model.inverse_transform(model.transform(data)).max() < 1.5 * planted.data.max()


@each_kind
def test_signed_data_keeps_modules_non_negative(kind):
    planted = plant(kind, seed=1, signed=True)
    model = planted.model.fit(planted.data)
    features = model.transform(planted.data)
    assert features.min() < 0 and all((part >= 0).all() for part in model.modules_.values())
    assert relative_error(planted.clean, model.inverse_transform(features)) < 0.15
    assert planted.recovery(model) > (0.85 if kind == "SliceTCA" else 0.95)


@each_kind
@pytest.mark.parametrize("missing", [0, 0.2])
def test_the_poisson_loss_raises_the_likelihood(kind, missing):
    planted = plant(kind, shape=(40, 20, 40))
    counts = np.random.default_rng(0).poisson(2 * planted.clean / planted.clean.mean())
    counts = with_gaps(counts, missing)

    def likelihood(model):
        rates = model.inverse_transform(model.transform(counts)) + 1e-3
        return np.nansum(counts * np.log(rates) - rates)

    squares = likelihood(planted.model.fit(counts))
    assert likelihood(planted.model.set_params(loss="poisson").fit(counts)) > squares
    assert planted.recovery(planted.model) > 0.93


@each_kind
def test_the_unit_does_not_matter(kind):
    planted = plant(kind, shape=(30, 12, 24))
    usual = planted.model.resized({}).fit(planted.data)
    for scale in (1e-13, 1e9):
        model = planted.model.fit(planted.data * scale)
        for name, modules in usual.modules_.items():
            np.testing.assert_allclose(model.modules_[name], modules, atol=1e-4)
        np.testing.assert_allclose(
            model.inverse_transform(model.transform(planted.data * scale)) / scale,
            usual.inverse_transform(usual.transform(planted.data)),
            atol=1e-3,
        )


def test_faint_variation_on_a_high_baseline_is_fitted():
    planted = plant("SpatialNMF", shape=(10, 20, 30))
    data = (planted.data + 50 * planted.data.std()).astype(np.float32)
    model = nw.SpatialNMF(4).fit(data)
    residual = data - model.inverse_transform(model.transform(data))
    assert model.r2_ == pytest.approx(1 - np.mean(residual**2) / data.var(), abs=1e-3)
    assert model.r2_ > 1 - np.mean((planted.data - planted.clean) ** 2) / data.var()


@pytest.mark.parametrize("kind", ["spikes", "emg"])
@pytest.mark.parametrize("missing", [0, 0.2])
def test_the_examples(kind, missing):
    example = simulate(kind)
    model = nw.SpaceByTime(4, 3).fit(with_gaps(example.trials.data * np.float32(1e-13), missing))
    assert match_modules(example.spatial_modules, model.spatial_modules_)[2].min() > 0.98
    assert np.vecdot(example.temporal_modules, model.temporal_modules_).min() > 0.98


@pytest.mark.parametrize("kind", KINDS)
def test_data_of_several_blocks_and_sampled_starts(kind, monkeypatch):
    monkeypatch.setattr("neuroweft.chunks._CACHED_VALUES", 60_000)
    planted = plant(kind, shape=(420, 20, 20))
    data = with_gaps(planted.data, 0.1)
    model = planted.model.fit(data)
    assert planted.recovery(model) > 0.95
    assert relative_error(planted.clean, model.inverse_transform(model.coefficients_)) < 0.25
