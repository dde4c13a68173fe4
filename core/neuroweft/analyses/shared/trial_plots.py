"""Figures of the trials themselves: single trials and class averages."""

from dataclasses import dataclass

import numpy as np

from neuroweft.arrays import Array
from neuroweft.chunks import MOST_VALUES, slices
from neuroweft.data.trials import Trials
from neuroweft.data.units import Unit, customary_unit
from neuroweft.figures.axes import channel_axis, time_axis
from neuroweft.figures.layers import signed_image
from neuroweft.figures.palette import colours
from neuroweft.figures.spec import Axis, Band, Figure, Layer, Line, Subject
from neuroweft.tasks import Progress, Task

MOST_CLASSES = 200
"""A column with more values than this is taken for a measurement, and not averaged by."""
_MOST_BANDS = 8


@dataclass(frozen=True)
class Averages:
    """Each class's mean and its standard error, both (class, channel, time)."""

    label: str | None
    names: tuple[str, ...]
    means: Array
    errors: Array

    def subject(self, index: int) -> Subject | None:
        return Subject("class", self.names[index], self.label) if self.label else None


def class_averages(trials: Trials, label: str | None) -> Task[Averages]:
    """Average by class; over all trials where there is no label with classes."""
    codes, names = trials.classes(label) if label else (np.empty(0), ())
    if not 0 < len(names) <= min(MOST_CLASSES, max(2, len(trials) // 2)):
        label, codes, names = None, np.zeros(len(trials), int), ("All trials",)
    means, errors = np.empty((2, len(names), *trials.data.shape[1:]))
    for code in range(len(names)):
        rows = np.flatnonzero(codes == code)
        count, total, squares = np.zeros((3, *trials.data.shape[1:]))
        for part in slices(len(rows), MOST_VALUES / trials.data[0].size):
            block = trials.data[rows[part]].astype(float)
            present = ~np.isnan(block)
            block[~present] = 0
            count += present.sum(axis=0)
            total += block.sum(axis=0)
            squares += np.einsum("nct,nct->ct", block, block)
            yield Progress((code + part.start / len(rows)) / len(names), "Averaging")
        with np.errstate(invalid="ignore", divide="ignore"):
            means[code] = total / count
            errors[code] = np.sqrt(np.maximum(squares / count - means[code] ** 2, 0) / (count - 1))
    return Averages(label, names, means, errors)


def activity_figure(
    trials: Trials,
    values: Array,
    title: str,
    unit: Unit | None = None,
    *,
    id: str,
    subject: Subject | None = None,
) -> Figure:
    """A (channel, time) array as an image, by default in the data's unit."""
    unit = unit or Unit(trials.unit)
    rows = np.arange(len(values))
    image = signed_image(trials.times, rows, values * unit.factor, unit.label("Activity"))
    return Figure(title, time_axis(trials), channel_axis(trials), (image,), id, subject)


def trial_figure(trials: Trials, index: int, label: str | None = None) -> Figure:
    title = f"Trial {index + 1}"
    if label is not None:
        codes, names = trials.classes(label)
        title += f" ({label}: {names[codes[index]] if codes[index] >= 0 else 'missing'})"
    return activity_figure(
        trials,
        trials.data[index],
        title,
        _unit(trials),
        id="trial",
        subject=Subject("trial", str(index + 1)),
    )


def class_figure(trials: Trials, averages: Averages, index: int) -> Figure:
    which = f"{averages.label}: {averages.names[index]}" if averages.label else "all trials"
    title, subject = f"Average ({which})", averages.subject(index)
    return activity_figure(
        trials, averages.means[index], title, _unit(trials), id="average", subject=subject
    )


def time_course_figure(trials: Trials, averages: Averages, channel: int | None = None) -> Figure:
    """Each class's time course, in one channel with its standard error or averaged over all."""
    if channel is None:
        present = ~np.isnan(averages.means)
        with np.errstate(invalid="ignore"):
            courses = np.nansum(averages.means, axis=1) / present.sum(axis=1)
        title = "Average over channels"
    else:
        courses, title = averages.means[:, channel], f"Average ± SEM of {trials.channels[channel]}"
    layers: list[Layer] = []
    unit = _unit(trials)
    courses = courses * unit.factor
    for index, colour in enumerate(colours(len(courses))):
        if channel is not None and len(courses) <= _MOST_BANDS:
            error = averages.errors[index, channel] * unit.factor
            layers.append(
                Band(trials.times, courses[index] - error, courses[index] + error, "", colour)
            )
        layers.append(
            Line(
                trials.times,
                courses[index],
                averages.names[index],
                colour,
                subject=averages.subject(index),
            )
        )
    title += f", by {averages.label}" if averages.label else ""
    subject = None if channel is None else Subject("channel", trials.channels[channel])
    return Figure(
        title,
        time_axis(trials),
        Axis(unit.label("Activity")),
        tuple(layers),
        "time_course",
        subject,
    )


def _unit(trials: Trials) -> Unit:
    return customary_unit(trials.kind, trials.unit)
