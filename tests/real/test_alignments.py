"""A real recording, cut around two events by clicks in the window."""

import numpy as np
import pytest
from scipy.io import loadmat

from tests.app.conftest import new_user, user  # noqa: F401

pytestmark = pytest.mark.slow


def test_onset_and_offset_keep_one_selection(user, recordings):  # noqa: F811
    user.import_files(path := recordings / "thalamus/ExampleDataZetaTest.mat")
    user.enter("Analysis", "Find modules")
    user.session.reject(trials=range(100, 960))
    user.align_to_another("StimOffTime")
    user.click("Run each")
    user.settle()
    *runs, _ = user.session.runs
    held = loadmat(path, simplify_cells=True)
    figures = user.window.results.grid.figures
    for run, figure, event in zip(runs, figures, ("StimOnTime", "StimOffTime"), strict=True):
        edges = held["sStim"][event][:100, None] + run.recipe.data.window
        counts = [np.diff(np.searchsorted(n["SpikeTimes"], edges))[:, 0] for n in held["sNeuron"]]
        np.testing.assert_array_equal(run.analysed.data.sum(2).T, counts)
        assert event in figure.x.label
