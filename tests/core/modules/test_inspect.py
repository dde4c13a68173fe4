import json

import numpy as np
import pytest

import neuroweft as nw
from neuroweft.analysis import analysis_task
from neuroweft.figures.export import render_figures
from neuroweft.models.settings import MODELS
from neuroweft.modules.timing import centre_of_activity, width_at_half_maximum
from neuroweft.simulate import simulate
from neuroweft.tasks import finish
from tests.core.models.planted import plant


def run(trials, analysis, kind, label=None, size=3, **options):
    model = {"kind": kind, "n_modules": size, "n_starts": 2}
    recipe = nw.Recipe(analysis=analysis, model=model, decoding={"label": label}, options=options)
    return nw.analyse(trials, recipe)


@pytest.mark.parametrize("kind", MODELS)
@pytest.mark.parametrize("analysis", ["fit", "inspect_fit", "module_timing"])
def test_every_model_is_described(analysis, kind):
    trials = simulate("emg", shape=(16, 12, 20)).trials
    trials.data[::3, :, 15:] = np.nan
    findings = run(trials, analysis, kind, "direction").findings()
    (page,) = findings.pages
    figures = page.figures + (page.frames.figures[0] if page.frames else ())
    assert len({figure.title for figure in figures}) == len(figures) <= 6
    assert json.dumps(findings.summary, allow_nan=False) and findings.references
    for table in findings.tables.values():
        assert len({len(column) for column in table.values()}) == 1
    assert "Missing values" in findings.notes[-1]


def test_synergies_are_drawn_and_listed_by_muscle():
    trials = simulate("emg", shape=(16, 12, 20)).trials
    fit = run(trials, "fit", "spatial_nmf")
    findings = fit.findings()
    assert list(findings.tables["spatial_modules"]["channel"]) == trials.channels
    np.testing.assert_array_equal(
        findings.tables["spatial_modules"]["M2"], fit.model.spatial_modules_[1]
    )
    weights, activation = findings.pages[0].frames.figures[1]
    assert weights.x.names == tuple(trials.channels)
    courses = fit.coefficients.reshape(16, 3, 20)[:, 1]
    np.testing.assert_allclose(activation.layers[0].high, courses.mean(0) + courses.std(0, ddof=1))
    assert render_figures((weights, activation), "png").startswith(b"\x89PNG")


@pytest.mark.parametrize("kind", ["space_by_time", "spatial_nmf", "time_varying"])
def test_snapshots_stay_as_they_were_taken(kind, monkeypatch):
    monkeypatch.setattr("neuroweft.models.base._REPORT_SECONDS", 0)
    trials, taken = simulate(shape=(320, 8, 30)).trials, []
    recipe = nw.Recipe(analysis="fit", model={"kind": kind}, decoding={"label": "direction"})

    def watch(progress):
        if progress.snapshot and len(taken) < 3:
            taken.append((progress.snapshot, progress.snapshot().pages[0].figures[0].layers[0]))

    finish(analysis_task(trials, recipe), watch)
    assert len(taken) == 3
    for snapshot, layer in taken:
        np.testing.assert_equal(vars(snapshot().pages[0].figures[0].layers[0]), vars(layer))


def test_a_bad_trial_a_bad_channel_and_drift_are_found():
    rng = np.random.default_rng(0)
    data = np.einsum("n,c,t->nct", np.linspace(1, 2, 50), rng.uniform(0.7, 1, 12), np.hanning(30))
    data[:, 4] = 0.4
    data += 0.05 * rng.random(data.shape)
    data[17] += rng.random((12, 30))
    result = run(nw.Trials(data), "inspect_fit", "tca", size=1, trial=3)
    findings = result.findings()
    assert "trial 18 and channel 5" in findings.sentence
    assert findings.tables["drift"]["correlation_with_trial_order"][0] > 0.6
    frames = findings.pages[0].frames
    np.testing.assert_array_equal(frames.figures[frames.shown][0].layers[0].values, data[2])
    with pytest.raises(nw.InputError, match="no trial 51"):
        run(nw.Trials(data), "inspect_fit", "tca", trial=51)


@pytest.mark.parametrize("kind", ["tca", "spatial_nmf", "ica"])
def test_intervals_cover_the_planted_weights(kind):
    planted = plant("TCA" if kind == "tca" else "SpatialNMF", shape=(60, 12, 20), noise=0)
    data = planted.data + 0.03 * np.random.default_rng(0).normal(size=planted.data.shape)
    result = run(nw.Trials(data), "module_intervals", kind, resamples=40)
    _, order, _ = nw.match_modules(result.fit.model.spatial_modules_, planted.modules["spatial"])
    truth, (low, high) = planted.modules["spatial"][order], result.bounds["spatial"]
    assert ((low <= truth) & (truth <= high))[truth > 0].mean() > 0.7
    assert (high - low).max() < 0.15
    assert "M1 high" in result.findings().tables["spatial_modules"]


def test_intervals_need_trials_to_draw():
    with pytest.raises(nw.InputError, match="at least 5 trials"):
        run(nw.Trials(plant("TCA").data[:2]), "module_intervals", "tca")


def test_trials_without_a_group_make_no_group_of_their_own():
    data = plant("TCA", shape=(24, 12, 20)).data
    trials = nw.Trials(data, table={"day": [1, 2, 3, 4, 5, np.nan] * 4})
    result = run(trials, "module_intervals", "tca", resample_by="day", resamples=20)
    assert "Trials with no “day” were in no resample: 4." in result.findings().notes
    with pytest.raises(nw.InputError, match="there are 4"):
        run(trials.take(trials.table["day"] != 5), "module_intervals", "tca", resample_by="day")


def test_centre_and_width_of_a_burst_across_the_end_of_a_cycle():
    times = (np.arange(200) + 0.5) / 2
    trials = nw.Trials(np.ones((1, 1, 200)), times, time_unit="% of cycle")
    distance = np.abs((times - np.array([[40], [97]]) + 50) % 100 - 50)
    bursts = np.exp(-0.5 * (distance / 5) ** 2)
    assert centre_of_activity(bursts, trials, cyclic=True) == pytest.approx([40, 97])
    assert centre_of_activity(bursts, trials, cyclic=False)[0] == pytest.approx(40)
    assert width_at_half_maximum(bursts, trials) == pytest.approx(2.355 * 5, abs=0.5)
