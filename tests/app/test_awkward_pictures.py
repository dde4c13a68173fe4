"""Every kind's pictures of the smallest, flattest and gappiest trials, in both renderers."""

import numpy as np
import pytest

import neuroweft as nw
from neuroweft.analyses.shared import trial_plots
from neuroweft.analyses.shared.describe import describe_model
from neuroweft.export.figures import render_figures
from neuroweft.export.sheets import figure_numbers
from neuroweft.tasks import finish
from neuroweft_app.plots.view import FigureView

ELECTRODES = ["Fz", "Cz", "Pz", "C3", "C4", "O1", "O2", "F3", "EOG"]
SHAPES = {
    "one bin": (8, 9, 1),
    "one channel": (8, 1, 40),
    "one trial": (1, 9, 40),
    "gaps": (8, 9, 40),
}


def awkward(kind, case):
    rng = np.random.default_rng(0)
    count, channels, bins = shape = SHAPES[case]
    data = rng.normal(size=shape) if kind == "eeg" else rng.poisson(1.0, shape).astype(float)
    if case == "gaps":
        data[:, 0], data[:, 1], data[:, :, 30:], data[::4] = 0, np.nan, np.nan, np.nan
    place = np.where(np.arange(channels) == 2, np.nan, rng.random(channels))
    table = {"area": (["V1", None, "M1"] * 3)[:channels], "x": place, "y": place**2, "depth": place}
    labels, times = {"angle": np.arange(count) % 4 * 90}, np.arange(bins) / 100 - 0.1
    return nw.Trials(data, times, ELECTRODES[:channels], labels, channel_table=table, kind=kind)


@pytest.mark.slow
@pytest.mark.parametrize("case", SHAPES)
@pytest.mark.parametrize("kind", ["spikes", "calcium", "emg", "eeg"])
def test_they_are_drawn_within_finite_limits(qtbot, kind, case):
    trials = awkward(kind, case)
    model = nw.SpaceByTime(1, 1, n_starts=1).fit(trials.data)
    overview, modules = describe_model(model, trials, "angle").pages
    averages = finish(trial_plots.class_averages(trials, "angle"))
    data = [*trial_plots.preview_figures(trials, averages), trial_plots.trial_figure(trials, 0)]
    data += [trial_plots.class_figure(trials, averages, 0)]
    data += [trial_plots.channel_figure(trials, "angle", channel) for channel in (0, None)]
    qtbot.addWidget(view := FigureView())
    view.resize(330, 250)
    view.show()
    for figures in (overview.figures, modules.shown, data):
        assert render_figures(figures, "png", dpi=40).startswith(b"\x89PNG")
        for figure in figures:
            view.draw(figure)
            view.grab()
            assert np.isfinite(view.box.viewRange()).all()
            for table in figure_numbers(figure).tables.values():
                assert len({len(column) for column in table.values()}) == 1
