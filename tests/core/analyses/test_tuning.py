import numpy as np
import pandas as pd
from numpy.testing import assert_allclose, assert_array_equal

import neuroweft as nw
from neuroweft.analyses.shared import trial_plots
from neuroweft.analyses.shared.tuning import tuning_figure
from neuroweft.figures.spec import Band, Points
from neuroweft.tasks import finish

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame({"level": np.tile([1, 0.25, 0], 10), "delay": RNG.random(30)})
COUNTS = RNG.poisson(0.5, (30, 4, 10))
SPIKES = nw.Trials(COUNTS, np.arange(10) / 10, table=TABLE, kind="spikes", unit="spikes per bin")


def layers(figure, kind):
    return [layer for layer in figure.layers if isinstance(layer, kind)]


def test_tuning_is_the_rate_by_class_with_its_standard_error():
    averages = finish(trial_plots.class_averages(SPIKES, "level"))
    for channel, counts in ((2, COUNTS[:, 2]), (None, COUNTS.mean(axis=1))):
        rates = pd.Series(counts.sum(axis=1)).groupby(TABLE["level"])
        points = layers(tuning_figure(SPIKES, averages, "level", channel), Points)
        found = [(each.x[0], each.y[0], each.high[0] - each.y[0]) for each in points]
        assert_allclose(found, np.c_[[0, 0.25, 1], rates.mean(), rates.sem()], rtol=1e-5)


def test_tuning_to_a_measurement_has_a_dot_for_each_trial():
    averages = finish(trial_plots.class_averages(SPIKES, "delay"))
    (dots,) = tuning_figure(SPIKES, averages, "delay", 1).layers
    assert_allclose([dots.x, dots.y], [TABLE["delay"], COUNTS[:, 1].sum(axis=1)], rtol=1e-6)


def test_the_band_of_the_channels_average_is_across_trials():
    trials = SPIKES.replace(kind="eeg", unit="µV")
    figure = trial_plots.time_course_figure(
        trials, finish(trial_plots.class_averages(trials, "level"))
    )
    errors = pd.DataFrame(COUNTS.mean(axis=1)).groupby(TABLE["level"]).sem()
    assert_allclose([(b.high - b.low) / 2 for b in layers(figure, Band)], errors, rtol=1e-5)


def test_a_raster_is_sorted_within_each_class():
    for order, keys in (("delay", TABLE["delay"]), (trial_plots.BY_ACTIVITY, COUNTS[:, 0].sum(1))):
        rasters = layers(trial_plots.channel_figure(SPIKES, "level", 0, order), Points)
        for level, spikes in zip([0, 0.25, 1], rasters, strict=True):
            rows = spikes.trials[np.argsort(spikes.y)] - 1
            assert (np.diff(np.asarray(keys)[rows]) >= 0).all()
            own = (TABLE["level"] == level) * COUNTS[:, 0].sum(axis=1)
            assert_array_equal(np.bincount(rows, minlength=30), own)
