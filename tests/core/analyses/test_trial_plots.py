import numpy as np
import pytest
from scipy import stats

import neuroweft as nw
from neuroweft.analyses.shared import trial_plots
from neuroweft.figures.flat import flattened
from neuroweft.figures.palette import colours
from neuroweft.tasks import finish


def test_class_averages_agree_with_scipy_where_values_are_missing():
    rng = np.random.default_rng(0)
    data, side = rng.normal(5, 2, (60, 3, 4)), np.tile(["left", "right"], 30)
    data[rng.random(data.shape) < 0.2] = np.nan
    averages = finish(trial_plots.class_averages(nw.Trials(data, table={"side": side}), "side"))
    right = data[side == "right"]
    np.testing.assert_allclose(averages.means[1], np.nanmean(right, axis=0))
    np.testing.assert_allclose(averages.errors[1], stats.sem(right, nan_policy="omit"))


def test_a_measurement_is_not_averaged_by():
    trials = nw.Trials(np.ones((20, 2, 2)), table={"speed": np.linspace(0, 1, 20)})
    assert finish(trial_plots.class_averages(trials, "speed")).names == ("All trials",)


def test_every_class_has_its_own_colour():
    assert all(len(set(colours(count))) == count for count in (2, 8, 9, 81))


@pytest.mark.parametrize(
    ("kind", "unit", "shown", "value"),
    [("eeg", "V", "µV", 2000), ("emg", "V", "mV", 2), ("eeg", "", "a.u.", 0.002)],
)
def test_amplitudes_are_drawn_in_the_unit_of_the_field(kind, unit, shown, value):
    trials = nw.Trials(np.full((4, 2, 3), 0.002), kind=kind, unit=unit)
    averages = finish(trial_plots.class_averages(trials, None))
    trial, (image,) = (
        trial_plots.trial_figure(trials, 0),
        trial_plots.class_figure(trials, averages, 0).layers,
    )
    assert trial.y.label == image.scale == f"Activity ({shown})"
    assert trial.tiles[1].layers[0].y == pytest.approx(value)
    assert image.values == pytest.approx(value)
    course = trial_plots.time_course_figure(trials, averages, 0)
    assert course.y.label == f"Activity ({shown})"
    assert course.layers[-1].y == pytest.approx(value)


def test_a_raster_has_each_spike_in_its_bin_and_rates_are_per_second():
    counts = np.random.default_rng(0).poisson(0.4, (12, 5, 20))
    times, side = np.arange(20) * 0.01 - 0.045, np.arange(12) % 2
    trials = nw.Trials(counts, times, table={"side": side}, kind="spikes", unit="spikes per bin")
    (ticks,), edges = trial_plots.trial_figure(trials, 3).layers, np.arange(21) * 0.01 - 0.05
    found = np.histogram2d(ticks.y, ticks.x, [np.arange(6) - 0.5, edges])[0]
    np.testing.assert_array_equal(found, counts[3])
    ticks = trial_plots.channel_figure(trials, "side", 2).layers[1]
    found = np.histogram2d(ticks.y, ticks.x, [np.linspace(0.5, 1.5, 7), edges])[0]
    np.testing.assert_array_equal(found, counts[side == 1, 2])
    averages = finish(trial_plots.class_averages(trials, None))
    rate = trial_plots.time_course_figure(trials, averages, 2).layers[-1].y
    assert rate.mean() == pytest.approx(counts[:, 2].mean() / 0.01, rel=0.05)


@pytest.mark.parametrize("nothing", [0.0, np.nan])
def test_a_first_view_is_of_a_trial_and_a_channel_with_something_in_them(nothing):
    data = np.random.default_rng(0).poisson(1.0, (200, 4, 10)).astype(float)
    data[:, 2, 4:6] += 3
    data[:130] = data[:, :2] = nothing
    trials = nw.Trials(data, kind="spikes")
    averages = finish(trial_plots.class_averages(trials, None))
    trial, course = trial_plots.preview_figures(trials, averages)
    assert (trial.subject.name, course.subject.name) == ("131", trials.channels[2])


def test_a_long_trace_is_thinned_without_losing_its_peaks():
    data = np.random.default_rng(0).normal(size=(1, 1, 100_001))
    (line,) = trial_plots.trial_figure(nw.Trials(data, kind="emg"), 0).tiles[0].layers
    assert len(line.x) < 5000
    assert (line.y.min(), line.y.max()) == pytest.approx((data.min(), data.max()))
    assert line.x[line.y.argmax()] == pytest.approx(data.argmax(), abs=101)


@pytest.mark.parametrize(("value", "rate"), [(1, 50), (50, 50), (0.5, 0.5)])
def test_counts_without_a_unit_are_shown_as_rates_and_rates_as_they_are(value, rate):
    trials = nw.Trials(np.full((4, 2, 10), value), np.arange(10) * 0.02, kind="spikes")
    figure = trial_plots.time_course_figure(
        trials, finish(trial_plots.class_averages(trials, None))
    )
    np.testing.assert_allclose(figure.layers[-1].y, rate)


@pytest.mark.parametrize("loud", [0, 3, 7])
def test_a_loud_trace_rests_beside_its_name_and_is_not_cut_off(loud):
    data = np.tile(np.exp(-(np.linspace(-5, 5, 41) ** 2)), (1, 8, 1))
    data[0, loud] *= 2.5
    flat = flattened(trial_plots.trial_figure(nw.Trials(data, kind="emg"), 0), 30, 20)
    placed, (bottom, top) = flat.tiles[loud], flat.figure.y.limits
    assert placed.y[0] <= placed.zero <= placed.y[1]
    assert bottom <= placed.zero and placed.zero + 2.5 * placed.scale <= top
