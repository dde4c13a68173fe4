"""One pass over the data, which keeps what the reading of a design needs."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Self

import numpy as np

from neuroweft.arrays import Array
from neuroweft.chunks import by_rows
from neuroweft.stats.evidence import activity_of
from neuroweft.tasks import Task

_PARTS = 3


@dataclass(frozen=True)
class Sketch:
    """Every array has a row per trial.

    means : (trial, channel, part of the trial), NaN where all is missing
    course : (trial, time), one fixed mixture of the channels
    missing : (trial, channel, part), the share of values that are missing
    filled : how many values are neither zero nor missing
    continuous : whether values hardly ever repeat, as counts do
    """

    means: Array
    course: Array
    missing: Array
    filled: Array
    continuous: bool

    @classmethod
    def blank(cls, n_trials: int) -> Self:
        """Of data that shows nothing, for questions that the table alone can answer."""
        nothing = np.zeros((n_trials, 1, 1))
        return cls(nothing, nothing[:, 0], nothing, nothing[:, 0, 0], False)

    @cached_property
    def activity(self) -> Array:
        return activity_of(self.means)


def sketch_task(data: Array) -> Task[Sketch]:
    n_trials, n_channels, n_bins = data.shape
    n_parts = min(_PARTS, n_bins)
    starts = -(-np.arange(n_parts) * n_bins // n_parts)
    mixture = np.array(np.random.default_rng(0).uniform(1, 2, n_channels), data.dtype)
    rows = yield from by_rows(partial(_sketched, starts, mixture), data)
    widths = n_channels * n_parts, n_channels * n_parts, n_bins
    means, missing, course, filled = np.split(rows, np.cumsum(widths), axis=1)
    some = data.ravel()[:: 1 + data.size // 2000]
    some = some[np.abs(some) > 0]
    shape = n_trials, n_channels, n_parts
    continuous = len(np.unique(some)) > len(some) / 4 and bool((some % 1).any())
    return Sketch(means.reshape(shape), course, missing.reshape(shape), filled[:, 0], continuous)


def _sketched(starts: Array, mixture: Array, block: Array) -> Array:
    """Sums are taken in one order for every trial, so that copies agree to the last digit."""
    sizes = np.diff(starts, append=block.shape[2])
    missing = np.zeros((*block.shape[:2], len(starts)))
    if (gaps := np.isnan(block)).any():
        block, missing = np.where(gaps, 0, block), np.add.reduceat(gaps, starts, 2, float) / sizes
    sums = np.add.reduceat(block, starts, axis=2, dtype=float)
    means = sums / sizes / np.where(missing < 1, 1 - missing, np.nan)
    course = np.einsum("c,tcb->tb", mixture, block)
    filled = np.count_nonzero(block.reshape(len(block), -1), axis=1)
    return np.hstack([each.reshape(len(block), -1) for each in (means, missing, course, filled)])
