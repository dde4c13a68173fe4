"""Missing values and lengths that follow the label, and so could be read in place of it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from neuroweft.arrays import Array
from neuroweft.chunks import MOST_VALUES, TICK, slices
from neuroweft.errors import InputError
from neuroweft.stats import splits
from neuroweft.stats.evidence import means_by, narrowed
from neuroweft.stats.structure.sketch import Sketch
from neuroweft.tasks import Task

_CLEAR = 3.0
_PERMUTED_FEATURES = 32


@dataclass(frozen=True)
class Gaps:
    """Sets of trials, one or a few of every class, in which each is given the gaps of all.

    sets : each trial's number, or -1
    ends : the bin after each trial's last, which may be followed by zeros in place of NaN
    """

    sets: Array
    ends: Array

    def shared_in(self, data: Array) -> Task[Array]:
        data = data.copy()
        members = np.argsort(self.sets, kind="stable")
        for rows in np.split(members, np.bincount(self.sets + 1).cumsum())[1:-1]:
            hidden = np.arange(data.shape[2]) >= np.full((data.shape[1], 1), self.ends[rows].min())
            parts = slices(len(rows), MOST_VALUES / data[0].size)
            for part in parts:
                hidden |= np.isnan(data[rows[part]]).any(axis=0)
            for part in parts:
                data[rows[part]] = np.where(hidden, np.nan, data[rows[part]])
                yield TICK
        if all(np.isnan(data[row]).all() for row in np.flatnonzero(self.sets >= 0)):
            raise InputError(
                "The classes have no channel and time in common, so only their gaps could tell "
                "them apart. Import them with the same channels and the same window."
            )
        return data


def telling_gaps(
    sketch: Sketch, rows: Array, classes: Array, permuted: Callable[[], list[Array]]
) -> Gaps | None:
    """``classes`` are those of these rows, and ``permuted`` draws others as the test would."""
    ends, n_bins = _ends(sketch), sketch.course.shape[1]
    missing = np.c_[sketch.missing.reshape(len(ends), -1), 1 - ends / n_bins][rows]
    if not np.ptp(missing, axis=0).any():
        return None
    amount, labellings = missing[:, :-1].mean(axis=1) + missing[:, -1], [classes, *permuted()]
    views = amount[:, None], narrowed(missing, _PERMUTED_FEATURES)
    if not any(_follows(each - each.mean(axis=0), labellings) for each in views):
        return None
    classes, sets = splits.renumbered(classes), np.full(len(ends), -1)
    count = np.bincount(classes).min()
    for code in range(classes.max() + 1):
        members = np.flatnonzero(classes == code)
        sets[rows[members]] = splits.quantiles(amount[members], count)
    return Gaps(sets, ends)


def _follows(values: Array, labellings: list[Array]) -> bool:
    """Whether the first labelling explains clearly more than the others, or over half."""
    observed, *null = (
        np.bincount(classes) @ (means_by(values, classes) ** 2).sum(axis=1)
        for classes in map(splits.renumbered, labellings)
    )
    return observed > min(np.mean(null) + _CLEAR * np.std(null), (values**2).sum() / 2) + 1e-9


def _ends(sketch: Sketch) -> Array:
    """A signal that is otherwise never exactly zero was padded where it ends in zeros."""
    live, n_bins = sketch.course != 0, sketch.course.shape[1]
    ends = n_bins - live[:, ::-1].argmax(axis=1)
    padded = sketch.continuous and live.sum() >= 0.99 * ends.sum()
    return ends if padded else np.full(len(ends), n_bins)
