"""Single trials by their class: as dots, as polar tuning, and as the rows of an image or raster."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from neuroweft.analyses.shared.anatomy import words
from neuroweft.arrays import Array
from neuroweft.data.trials import Trials
from neuroweft.figures.axes import class_axis, time_axis, trial_axis
from neuroweft.figures.layers import signed_image
from neuroweft.figures.layout import thinned
from neuroweft.figures.spec import Axis, Bars, Figure, Layer, Line, Points, Subject

MOST_CLASSES = 200
"""A column with more values than this is taken for a measurement, and not averaged by."""
MOST_DOTS = 2000
SAMPLED = "An even sample of the trials."
_FEWEST_ROWS, _MOST_ROWS, _MOST_CELLS = 60, 400, 60_000
_ANGLE_WORDS = re.compile(
    r"angles?|dir(ections?)?|ori(entations?)?|theta|deg(rees)?|heading|azimuth"
)
_GOLDEN = (5**0.5 - 1) / 2


@dataclass(frozen=True)
class Classes:
    """Each trial's number among ``names``, or -1. With nothing to group by, there are no names."""

    codes: Array
    names: tuple[str, ...] = ()
    column: str | None = None

    @classmethod
    def of(cls, trials: Trials, label: str | None) -> "Classes":
        if label is not None:
            codes, names = trials.classes(label)
            if 1 < len(names) <= min(MOST_CLASSES, max(2, len(codes) // 2)):
                return cls(codes, names, label)
        return cls(np.zeros(len(trials), int))

    @cached_property
    def rows(self) -> list[Array]:
        """The trials of each class; without classes, all as one."""
        return [np.flatnonzero(self.codes == code) for code in range(len(self.names) or 1)]

    @property
    def axis(self) -> Axis:
        return class_axis(self.column, self.names) if self.column else trial_axis()

    def subject(self, index: int) -> Subject | None:
        return Subject("class", self.names[index], self.column) if self.names else None

    @cached_property
    def angles(self) -> Array | None:
        """(turn, class) in degrees, if the classes go evenly round a circle.

        Orientations go round half of it, and so have a second turn.
        """
        try:
            values = np.array([float(name.rstrip("°")) for name in self.names])
        except ValueError:
            return None
        named = any(map(_ANGLE_WORDS.fullmatch, words(self.column)))
        if len(values) < (4 if named else 8):
            return None
        for period, turns in ((360, 1), (2 * np.pi, 1), (180, 2), (np.pi, 2))[: 4 if named else 2]:
            around = np.sort(values % period)
            gaps = np.diff(around, append=around[0] + period)
            if np.ptp(values) < period and np.allclose(gaps, period / len(values), rtol=0.03):
                return np.add.outer(180.0 * np.arange(turns), values * 360 / turns / period) % 360
        return None

    def dots(self, values: Array, colour: str) -> tuple[Layer, ...]:
        """Each class's mean as a bar, with its trials spread over it."""
        rows = self._dotted
        x = self.codes[rows] + 0.6 * (np.arange(len(rows)) * _GOLDEN % 1 - 0.5)
        size = float(np.clip(4 / np.sqrt(len(rows)), 0.13, 0.32))
        return (
            Bars(np.arange(len(self.names)), self._means(values), colour=colour, opacity=0.3),
            Points(x, values[rows], colour=colour, trials=rows + 1, size=size, opacity=0.8),
        )

    def tuning(self, values: Array, colour: str) -> tuple[Points, Line]:
        """For a polar plot: the means as a line among the trials."""
        assert self.angles is not None
        rows, turns, order = self._dotted, len(self.angles), self.angles.argsort(axis=None)
        x, y = self.angles[:, self.codes[rows]].ravel(), np.tile(values[rows], turns)
        means = np.tile(self._means(values), turns)
        return (
            Points(x, y, colour=colour, size=0.2 if len(x) < 100 else 0.13, opacity=0.5),
            Line(self.angles.ravel()[order], means[order], colour=colour),
        )

    def image(self, title: str, trials: Trials, courses: Array, scale: str, *, id: str) -> Figure:
        """(trial, time), in blocks by class that are equally high; of many trials, a sample."""
        most = int(np.clip(_MOST_CELLS // courses.shape[1], _FEWEST_ROWS, _MOST_ROWS))
        if self.names:
            each = max(1, min(max(map(len, self.rows)), most // len(self.rows)))
            rows = np.concatenate([own[np.arange(each) * len(own) // each] for own in self.rows])
            y = (np.arange(len(rows)) + 0.5) / each - 0.5
        else:
            rows = np.array(thinned(len(courses), most))
            y = rows + 1.0
        image = signed_image(trials.times, y, courses[rows].astype(np.float32), scale)
        image = replace(image, trials=rows + 1)
        caption = SAMPLED * (len(np.unique(rows)) < sum(map(len, self.rows)))
        return Figure(title, time_axis(trials), self.axis, (image,), id, caption=caption)

    @cached_property
    def _dotted(self) -> Array:
        rows = np.concatenate(self.rows)
        return rows[:: thinned(len(rows), MOST_DOTS).step]

    def _means(self, values: Array) -> Array:
        return np.array([mean_and_spread(values[rows])[0] for rows in self.rows])


def mean_and_spread(values: Array) -> tuple[Array, Array]:
    """The mean and standard deviation over the first axis, of the values that are present."""
    count = (~np.isnan(values)).sum(axis=0)
    mean = np.nansum(values, axis=0) / np.where(count, count, np.nan)
    return mean, np.sqrt(np.nansum((values - mean) ** 2, axis=0) / np.maximum(count - 1, 1))
