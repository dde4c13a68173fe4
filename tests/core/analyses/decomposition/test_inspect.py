import json

import numpy as np
import pytest

import neuroweft as nw
from neuroweft.analyses.decomposition.module_timing import centre_of_activity, width_at_half_maximum
from neuroweft.analyses.registry import analysis_task
from neuroweft.export.figures import render_figures
from neuroweft.models.settings import MODELS
from neuroweft.simulate import simulate
from neuroweft.tasks import finish
from tests.core.analyses.decomposition.planted import interval_cover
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
    for page in findings.pages:
        assert len({figure.title for figure in page.shown}) == len(page.shown) <= 6
    assert json.dumps(findings.summary, allow_nan=False) and findings.references
    for table in findings.tables.values():
        assert len({len(column) for column in table.values()}) == 1
    assert any("Missing values" in note for note in findings.notes)


def test_synergies_are_drawn_and_listed_by_muscle():
    trials = simulate("emg", shape=(16, 12, 20)).trials
    fit = run(trials, "fit", "spatial_nmf")
    findings = fit.findings()
    assert list(findings.tables["spatial_modules"]["channel"]) == trials.channels
    np.testing.assert_array_equal(
        findings.tables["spatial_modules"]["M2"], fit.model.spatial_modules_[1]
    )
    weights, activation, *_ = findings.pages[1].frames.figures[1]
    assert weights.x.names == tuple(trials.channels)
    courses = fit.coefficients.reshape(16, 3, 20)[:, 1]
    np.testing.assert_allclose(activation.layers[0].high, courses.mean(0) + courses.std(0, ddof=1))
    assert render_figures((weights, activation), "png").startswith(b"\x89PNG")


@pytest.mark.parametrize("kind", ["space_by_time", "spatial_nmf", "time_varying"])
def test_snapshots_stay_as_they_were_taken(kind, monkeypatch):
    monkeypatch.setattr("neuroweft.models.base._REPORT_SECONDS", 0)
    trials, taken = simulate(shape=(320, 8, 30)).trials, []
    recipe = nw.Recipe(analysis="fit", model={"kind": kind}, decoding={"label": "direction"})

    def first_layer(findings):
        figure = findings.pages[0].figures[0]
        return (figure.tiles or [figure])[0].layers[0]

    def watch(progress):
        if progress.snapshot and len(taken) < 3:
            taken.append((progress.snapshot, first_layer(progress.snapshot())))

    finish(analysis_task(trials, recipe), watch)
    assert len(taken) == 3
    for snapshot, layer in taken:
        np.testing.assert_equal(vars(first_layer(snapshot())), vars(layer))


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
    fitted = data[2] - findings.arrays["channel_baselines"][:, None]
    np.testing.assert_allclose(frames.figures[frames.shown][0].layers[0].values, fitted)
    with pytest.raises(nw.InputError, match="no trial 51"):
        run(nw.Trials(data), "inspect_fit", "tca", trial=51)


def test_the_published_synergies_and_delays_give_the_published_r2():
    trials = simulate("emg", shape=(30, 10, 30)).trials
    findings = run(trials, "fit", "time_varying").findings()
    fitted = np.zeros(trials.data.shape)
    for number, module in enumerate(findings.arrays["spatiotemporal_modules"], 1):
        amplitudes, delays = (findings.tables[t][f"M{number}"] for t in ("coefficients", "delays"))
        for trial, amplitude, delay in zip(fitted, amplitudes, delays, strict=True):
            start = round(delay / trials.bin_width)
            trial[:, start : start + 15] += amplitude * module
    r2 = 1 - np.mean((trials.data - fitted) ** 2) / trials.data.var()
    assert findings.summary["r2"] == pytest.approx(r2, abs=1e-5)


@pytest.mark.parametrize("kind", ["tca", "spatial_nmf", "ica"])
def test_intervals_cover_the_planted_weights(kind):
    planted = plant("TCA" if kind == "tca" else "SpatialNMF", shape=(60, 12, 20), noise=0)
    data = planted.data + 0.03 * np.random.default_rng(0).normal(size=planted.data.shape)
    result = run(nw.Trials(data), "module_intervals", kind, resamples=40)
    _, order, _ = nw.match_modules(result.fit.model.spatial_modules_, planted.modules["spatial"])
    truth, (low, high) = planted.modules["spatial"][order], result.bounds["spatial"]
    assert ((low <= truth) & (truth <= high))[truth > 0].mean() > 0.85
    assert (high - low).max() < 0.15
    assert "M1 high" in result.findings().tables["spatial_modules"]


@pytest.mark.parametrize("subjects", [(), (6,) * 8])
def test_intervals_cover_for_new_trials_and_new_subjects(subjects):
    covered = [interval_cover("SpatialNMF", seed, subjects, resamples=20)[0] for seed in range(10)]
    assert np.mean(covered) >= 0.93


def test_intervals_show_that_other_modules_fit_as_well():
    """Two modules cannot hold three equal sources, and nothing says which to leave out."""
    data = np.tile(np.eye(3), (10, 1, 1))
    result = run(nw.Trials(data), "module_intervals", "spatial_nmf", size=2, resamples=20)
    assert np.ptp(result.bounds["spatial"], axis=0).max() > 0.5


@pytest.mark.parametrize(
    ("label", "n_mice", "asked", "drawn", "kind"),
    [
        (None, 6, "auto", "mouse", "precaution"),
        ("side", 6, "auto", "mouse", "precaution"),
        ("mouse", 6, "auto", "mouse", "precaution"),
        (None, 3, "auto", None, "limit"),
        (None, 6, None, None, "override"),
    ],
)
def test_intervals_say_what_they_hold_for(label, n_mice, asked, drawn, kind):
    table = {"mouse": np.arange(24) % n_mice, "side": np.arange(24) // 6 % 2}
    trials = nw.Trials(plant("TCA", shape=(24, 8, 10)).data, table=table)
    result = run(trials, "module_intervals", "tca", label, resample_by=asked, resamples=20)
    findings = result.findings()
    assert findings.summary["resampled_by"] == drawn
    assert (findings.caveats[0].kind, findings.caveats[0].column) == (kind, "mouse")
    assert (f"these {n_mice} values of “mouse” only" in findings.sentence) == (drawn is None)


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
