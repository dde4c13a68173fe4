import numpy as np
import pytest

import neuroweft as nw
from neuroweft.analyses.registry import analysis_task
from neuroweft.decoding import shared_scatter
from neuroweft.tasks import finish
from tests.decoding_data import PLAIN, planted


@pytest.fixture
def trials():
    trials = planted((203, 130, 4), 3, strength=0.2)
    trials.data[:, 0] += 1000
    trials.data[:, 1] = 0.1
    trials.data[..., 0] = 7
    return trials.replace(
        table={**trials.table, "speed": trials.data[:, 2, 2] + np.sin(range(203))}
    )


@pytest.mark.parametrize(
    "settings", [{}, {"folds": 4}, {"decoder": "logistic"}, {"label": "speed"}, {"permutations": 9}]
)
def test_all_folds_at_once_give_what_each_gives_alone(trials, monkeypatch, settings):
    settings = PLAIN | {"label": "label", "width": 1} | settings
    with monkeypatch.context() as patch:
        patch.delattr("neuroweft.decoding.validation.run_folds")
        together = nw.decode_over_time(trials, **settings)
    monkeypatch.setattr(shared_scatter, "applies", lambda plan: False)
    alone = nw.decode_over_time(trials, **settings)
    assert np.allclose(together.outputs, alone.outputs, atol=0.03)
    assert np.allclose(together.accuracy, alone.accuracy, atol=0.006)
    assert together.p_value == alone.p_value


def test_a_test_trial_changes_no_other_prediction_of_its_fold(trials):
    before = nw.decode_over_time(trials, "label", width=1, **PLAIN)
    test = before.design.folds[0].test
    trials.data[test[-1]] *= 100
    after = nw.decode_over_time(trials, "label", width=1, **PLAIN)
    assert np.array_equal(before.outputs[: len(test) - 1], after.outputs[: len(test) - 1])


def test_the_curve_grows_window_by_window(trials, monkeypatch):
    monkeypatch.setenv("NEUROWEFT_THREADS", "1")
    decoding = {"label": "label", **{k: v for k, v in PLAIN.items() if k != "model"}}
    sections = {"model": {"kind": None}, "decoding": decoding, "options": {"width": 1}}
    steps = []
    finish(
        analysis_task(trials, nw.Recipe.checked({"analysis": "over_time", **sections})),
        steps.append,
    )
    curves = [step.snapshot().pages[0].figures[0].layers[0] for step in steps if step.snapshot]
    assert [len(curve.x) for curve in curves] == [1, 2, 3, 4, 4]
