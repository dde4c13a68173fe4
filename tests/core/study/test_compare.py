import dataclasses

import numpy as np
import pytest

import neuroweft as nw
from neuroweft.study.compare import compare_runs
from tests.core.study.subjects import RECIPE, run_on, subject


@pytest.fixture(scope="module")
def run():
    return run_on(subject(0))


def test_modules_are_matched_whatever_their_order_and_their_channels_order(run):
    trials, arrays = run.trials, run.findings.arrays
    turned = dataclasses.replace(
        run,
        trials=trials.replace(channels=trials.channels[::-1]),
        findings=dataclasses.replace(
            run.findings,
            arrays=arrays | {"spatial_modules": arrays["spatial_modules"][[2, 0, 1], ::-1]},
        ),
    )
    found = compare_runs([run, turned]).findings()
    table = found.tables["matched_spatial_modules"]
    assert list(table["its module"]) == [2, 3, 1]
    np.testing.assert_allclose(table["cosine"], 1)
    assert found.summary["p_value"] == 1
    assert list(found.tables["runs"]["run"]) == ["Run", "Run_2"]


def test_runs_of_other_models_bins_and_folds_are_set_side_by_side(run):
    trials = subject(0)
    coarse = trials.replace(data=trials.data[..., ::2], times=trials.times[::2])
    others = [
        run_on(coarse, RECIPE.changed(model={"kind": "tca", "n_modules": 2}), "TCA"),
        run_on(subject(1), RECIPE.changed(model={"kind": None}), "Plain"),
        run_on(trials, RECIPE.changed(analysis="over_time", model={"kind": None}), "Curve"),
    ]
    found = compare_runs([run, *others]).findings()
    assert found.summary["temporal_cosine"] > 0.9
    assert len(found.tables["matched_spatial_modules"]["cosine"]) == 2
    assert list(found.tables["paired_tests"]["Run against"]) == ["TCA"]
    assert any("“Plain” has no paired test" in note for note in found.notes)
    assert "Model: Model" in found.tables["settings_that_differ"]["setting"]
    assert len(found.pages[-1].figures) == 2


def test_a_single_run_or_a_study_cannot_be_compared(run):
    for runs in ([run], [run, run, dataclasses.replace(run, trials=None, origin="study")]):
        with pytest.raises(nw.InputError, match="two or more runs"):
            compare_runs(runs)
