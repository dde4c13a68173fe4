import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score

import neuroweft as nw
from neuroweft.models.settings import MODELS
from neuroweft.simulate import simulate
from neuroweft.study.compare import compare_runs
from neuroweft.study.transfer import apply_run
from tests.core.study.subjects import RECIPE, TRUTH, run_on, subject
from tests.decoding_data import with_loud_channel

NEW = TRUTH.trials.take(np.arange(240, 480))


@pytest.fixture(scope="module")
def run():
    return run_on(TRUTH.trials.take(np.arange(240)))


@pytest.fixture(scope="module")
def found(run):
    return apply_run(run, NEW).findings()


def with_channels(trials, rows):
    return trials.replace(data=trials.data[:, rows], channels=np.array(trials.channels)[rows])


def test_the_same_modules_carry_over(run, found):
    summary, table = found.summary, found.tables["predictions"]
    model = nw.SpaceByTime(3, 2).fit(run.trials.data)
    residual = NEW.data - model.inverse_transform(model.transform(NEW.data))
    assert summary["r2_saved_modules"] == pytest.approx(
        1 - np.mean(residual**2) / NEW.data.var(), abs=2e-3
    )
    assert (
        summary["r2_shuffled_channels"] + 0.1
        < summary["r2_saved_modules"]
        <= summary["r2_own_modules"]
    )
    assert summary["largest_spatial_angle"] < 3
    assert summary["accuracy"] == pytest.approx(
        balanced_accuracy_score(table["actual"], table["predicted"])
    )
    assert summary["accuracy"] == pytest.approx(run.findings.summary["accuracy"], abs=0.12)
    assert summary["p_value"] == 0.05


def test_a_large_recording_s_shuffles_share_its_trials(run, found, monkeypatch):
    monkeypatch.setattr("neuroweft.study.reconstruction.MOST_VALUES", 5000)
    assert apply_run(run, NEW).findings().summary == pytest.approx(found.summary, abs=0.03)


def test_a_planted_turn_of_one_module_is_the_largest_angle():
    def trials(degrees):
        modules = np.eye(2, 5)
        modules[1, 1:3] = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
        rng = np.random.default_rng(degrees)
        return nw.Trials(modules.T @ rng.random((20, 2, 10)), table={"direction": [0, 1] * 10})

    recipe = RECIPE.changed(model={"kind": "spatial_nmf", "n_modules": 2})
    angles = apply_run(run_on(trials(0), recipe), trials(30)).findings().arrays["spatial_angles"]
    np.testing.assert_allclose(angles, [0, 30], atol=0.5)


def test_channels_go_by_name_not_by_place(run, found):
    turned = with_channels(NEW, np.arange(12)[::-1])
    extra = turned.replace(
        data=np.hstack([NEW.data[:, :1], turned.data]), channels=["ECG", *turned.channels]
    )
    again = apply_run(run, extra).findings()
    assert again.summary == pytest.approx(found.summary)
    assert "“ECG”" in again.notes[0]


def test_absent_channels_bins_and_values_are_left_out(run, found):
    fewer = with_channels(NEW, np.arange(1, 12))
    data = fewer.data[..., 2:].copy()
    data[0], data[1:, 3, 4] = np.nan, np.nan
    again = apply_run(run, fewer.replace(data=data, times=fewer.times[2:])).findings()
    assert "lacks “Pectoralis”" in again.notes[0]
    for key in ("r2_saved_modules", "accuracy"):
        assert again.summary[key] == pytest.approx(found.summary[key], abs=0.08)


def test_new_labels_never_reach_the_decoder(run, found):
    labels = np.random.default_rng(0).permutation(NEW.table["direction"].to_numpy())
    shuffled = apply_run(run, NEW.replace(table={"direction": labels})).findings()
    unlabelled = apply_run(run, NEW.replace(table={})).findings()
    for other in (shuffled, unlabelled):
        np.testing.assert_array_equal(
            other.tables["predictions"]["predicted"], found.tables["predictions"]["predicted"]
        )
    assert shuffled.summary["p_value"] > 0.05
    assert "accuracy" not in unlabelled.summary


def test_trials_that_the_decoder_was_trained_on_are_not_scored(run, found):
    assert apply_run(run, TRUTH.trials).findings().summary["accuracy"] == found.summary["accuracy"]
    assert "accuracy" not in apply_run(run, run.trials).findings().summary


def test_chance_is_that_of_the_classes_that_both_have(run):
    labels = NEW.table["direction"].replace({180: 7, 270: 7})
    again = apply_run(run, NEW.replace(table={"direction": labels})).findings()
    assert again.summary["chance"] == 0.5 < again.summary["accuracy"]
    assert any("does not know “7”" in note for note in again.notes)


def test_a_quantity_is_predicted():
    def sized(trials):
        return trials.replace(table={"direction": trials.data.mean(axis=(1, 2))})

    saved = run_on(sized(subject(0)), RECIPE.changed(model={"kind": None}))
    assert apply_run(saved, sized(NEW)).findings().summary["r2"] > 0.9


@pytest.mark.parametrize("kind", MODELS)
def test_every_model_carries_over(kind):
    sizes = {name: 2 for name in MODELS.load(kind)().get_params() if name.startswith("n_")}
    recipe = nw.Recipe(analysis="fit").changed(
        model={"kind": kind, **sizes, "n_starts": 1, "max_iter": 30}
    )
    summary = (
        apply_run(run_on(subject(0), recipe), with_channels(subject(1), np.arange(11)))
        .findings()
        .summary
    )
    assert summary["r2_saved_modules"] == pytest.approx(summary["r2_own_modules"], abs=0.15)


@pytest.mark.parametrize(
    ("change", "message"),
    [({"channels": None}, "share no channel name"), ({"times": NEW.times * 3}, "time bins differ")],
)
def test_recordings_that_cannot_be_matched_are_refused(run, change, message):
    with pytest.raises(nw.InputError, match=message):
        apply_run(run, NEW.replace(**change))


def test_one_new_subject_is_scored_by_a_run_that_held_subjects_out():
    old = subject(0)
    old = old.replace(table=old.table.assign(person=np.arange(len(old)) * 3 // len(old)))
    recipe = RECIPE.changed(model={"kind": None}, decoding=RECIPE.decoding.changed(group="person"))
    new = NEW.replace(table=NEW.table.assign(person=9))
    summary = apply_run(run_on(old, recipe), new).findings().summary
    assert summary["accuracy"] > summary["chance"] + 0.2


def scaled_run(trials, scaling, **model):
    decoding = {"label": "label", "scaling": scaling, "permutations": 0}
    return run_on(trials, nw.Recipe.checked({"model": model, "decoding": decoding}))


def test_modules_of_divided_channels_meet_new_trials_divided_alike():
    saved = scaled_run(with_loud_channel(0), "standard", n_spatial=1, n_temporal=1)
    summary = apply_run(saved, with_channels(with_loud_channel(1), [5, 2, 1, 0, 3, 4]))
    summary = summary.findings().summary
    assert summary["r2_saved_modules"] == pytest.approx(saved.findings.summary["fit_r2"], abs=0.05)
    assert summary["r2_saved_modules"] == pytest.approx(summary["r2_own_modules"], abs=0.02)
    assert summary["largest_spatial_angle"] < 10


@pytest.mark.parametrize("kind", ["spatial", "spatiotemporal"])
def test_runs_that_weigh_channels_differently_are_compared_in_recorded_units(kind):
    sizes = np.random.default_rng(0).uniform(1, 2, (40, 1, 1))
    data = sizes * np.outer([1, 2, 30], [1, 3, 2, 1])
    trials = nw.Trials(data, table={"label": sizes.ravel() > 1.5})
    runs = [scaled_run(trials, s, kind=f"{kind}_nmf", n_modules=1) for s in ("standard", None)]
    assert "channel_divisors" in runs[0].findings.arrays
    assert compare_runs(runs).findings().summary[f"{kind}_cosine"] == pytest.approx(1, abs=1e-4)


def test_saved_modules_meet_new_trials_with_the_same_baselines():
    trials = simulate("calcium").trials
    run = run_on(trials[:40], recipe=nw.Recipe(analysis="fit"))
    summary = apply_run(run, trials[40:]).findings().summary
    assert "channel_baselines" in run.findings.arrays
    assert summary["r2_saved_modules"] == pytest.approx(run.findings.summary["r2"], abs=0.05)
    assert summary["r2_saved_modules"] == pytest.approx(summary["r2_own_modules"], abs=0.02)
