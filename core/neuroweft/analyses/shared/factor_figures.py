"""Rows of weights or of time courses in one plot."""

import numpy as np

from neuroweft.analyses.shared.by_class import Classes
from neuroweft.analyses.shared.channel_pictures import WEIGHT
from neuroweft.arrays import Array
from neuroweft.data.trials import Trials
from neuroweft.figures.axes import channel_axis, class_axis, module_axis, time_axis
from neuroweft.figures.layers import signed_image
from neuroweft.figures.palette import colours
from neuroweft.figures.spec import (
    Axis,
    Band,
    Bars,
    Figure,
    Layer,
    Line,
    Subject,
)

MOST_LINES = 8
_MOST_BARS = 100


def weights_figure(
    title: str,
    trials: Trials,
    weights: Array,
    names: tuple[str, ...],
    bounds: tuple[Array, Array] | None = None,
    column: str | None = None,
    *,
    id: str,
) -> Figure:
    """(row, channel) as bars by channel name, or as an image where they would be too many."""
    x, count = np.arange(weights.shape[1]), len(weights)
    if count > 1 and (weights.size > _MOST_BARS or count > MOST_LINES):
        image = signed_image(x, np.arange(count), weights, WEIGHT)
        return Figure(title, channel_axis(trials), _row_axis(names, column), (image,), id=id)
    width, bars = 0.8 / count, []
    for row, colour in enumerate(colours(count)):
        low, high = (None, None) if bounds is None else (bounds[0][row], bounds[1][row])
        places = x + (row - (count - 1) / 2) * width
        bars.append(
            Bars(
                places,
                weights[row],
                names[row],
                colour,
                low,
                high,
                width,
                row_subject(names[row], column),
            )
        )
    return Figure(title, channel_axis(trials), Axis(WEIGHT), tuple(bars), id=id)


def courses_figure(
    title: str,
    trials: Trials,
    courses: Array,
    names: tuple[str, ...],
    bounds: tuple[Array, Array] | None = None,
    y_label: str = WEIGHT,
    column: str | None = None,
    *,
    id: str,
) -> Figure:
    """(row, time) as lines, or as an image where they would be too many."""
    if len(courses) > MOST_LINES:
        image = signed_image(trials.times, np.arange(len(courses)), courses, y_label)
        return Figure(title, time_axis(trials), _row_axis(names, column), (image,), id=id)
    layers: list[Layer] = []
    for row, colour in enumerate(colours(len(courses))):
        if bounds is not None:
            layers.append(Band(trials.times, bounds[0][row], bounds[1][row], colour=colour))
        layers.append(
            Line(
                trials.times,
                courses[row],
                names[row],
                colour,
                subject=row_subject(names[row], column),
            )
        )
    return Figure(title, time_axis(trials), Axis(y_label), tuple(layers), id=id)


def _row_axis(names: tuple[str, ...], column: str | None) -> Axis:
    """Rows are modules, or the classes of a column."""
    return module_axis(names) if column is None else class_axis(column, names)


def row_subject(name: str, column: str | None) -> Subject | None:
    return Subject("module" if column is None else "class", name, column) if name else None


def class_lines(
    x: Array, values: Array, classes: Classes, errors: Array | None = None
) -> tuple[Layer, ...]:
    """A line for each row of (class, x)."""
    layers: list[Layer] = []
    for row, (name, colour) in enumerate(
        zip(classes.names or [""], colours(len(values)), strict=True)
    ):
        if errors is not None:
            layers.append(Band(x, values[row] - errors[row], values[row] + errors[row], "", colour))
        layers.append(Line(x, values[row], name, colour, subject=classes.subject(row)))
    return tuple(layers)
