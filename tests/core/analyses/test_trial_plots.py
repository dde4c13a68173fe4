import numpy as np
import pytest
from scipy import stats

import neuroweft as nw
from neuroweft.analyses.shared import trial_plots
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
