"""Columns computed from the data, to sort and to filter by.

None looks at a label, and none enters the trials' tables. So none can become a label, which would
be decoded from the very data that it was made of, or be taken for a part of the design.
"""

from dataclasses import dataclass

import numpy as np

from neuroweft.arrays import Array
from neuroweft.chunks import TICK, row_blocks
from neuroweft.data.trials import Trials
from neuroweft.data.units import Unit, customary_unit
from neuroweft.io.selection.settings import RATE, Side
from neuroweft.tasks import Task


@dataclass(frozen=True)
class Computed:
    values: Array
    unit: str
    meaning: str


@dataclass(frozen=True)
class Digest:
    """For each (trial, channel): its values' sum, their count, and the highest minus the lowest."""

    trials: Trials
    sums: Array
    counts: Array
    spans: Array

    def columns(self, side: Side, channels: Array | None = None) -> dict[str, Computed]:
        """Those of the trials are computed from ``channels``, a mask."""
        trials, axis = self.trials, int(side == "trial")
        some = slice(None) if channels is None or channels.all() else channels
        sums, counts, spans = (each[:, some] for each in (self.sums, self.counts, self.spans))
        present, unit = counts.sum(axis), customary_unit(trials.kind, trials.unit)
        rate = rate_unit(trials)
        with np.errstate(invalid="ignore"):
            mean = sums.sum(axis) / present
            if side == "trial":
                span, which = np.fmax.reduce(spans, axis), "in the channel where that is most"
            else:
                span, which = np.nansum(spans, axis) / (counts > 0).sum(axis), "in the mean trial"
        level, rate = (RATE, rate) if rate else ("mean", unit)
        over = "the channels that are used" if axis else "all imported trials"
        missing = 1 - present / (counts.shape[axis] * len(trials.times))
        return {
            level: Computed(_tidy(mean * rate.factor), rate.name, f"The mean over {over}"),
            "amplitude": Computed(
                _tidy(span * unit.factor), unit.name, f"From the lowest to the highest, {which}"
            ),
            "share missing": Computed(_tidy(missing), "", f"From 0 to 1, over {over}"),
        }


def rate_unit(trials: Trials) -> Unit | None:
    """What turns the values into spikes per second, if they are spikes in bins of known width."""
    counts = trials.unit == "spikes per bin"
    if trials.kind == "spikes" and not trials.unit:  # rates may be whole too, but skip 1
        some = np.nan_to_num(trials.data[next(iter(row_blocks(trials.data.shape)))])
        counts = bool((some == np.abs(some).round()).all() and (some == 1).any())
    if counts and trials.time_unit == "s" and len(trials.times) > 1:
        return Unit("spikes/s", 1 / trials.bin_width)
    return Unit("spikes/s") if trials.unit == "spikes/s" else None


def digest_task(trials: Trials) -> Task[Digest]:
    shape = trials.data.shape
    sums, spans, counts = np.empty(shape[:2]), np.empty(shape[:2]), np.empty(shape[:2], np.int32)
    for part in row_blocks(shape):
        block = trials.data[part]
        present = ~np.isnan(block)
        sums[part], counts[part] = block.sum(2, float, where=present), present.sum(2)
        spans[part] = np.fmax.reduce(block, 2) - np.fmin.reduce(block, 2)
        yield TICK
    return Digest(trials, sums, counts, spans)


def _tidy(values: Array) -> Array:
    """So that a rate of exactly 1 is not lost to the rounding of a bin's width."""
    rounded = values.round(6)
    return np.where(np.isclose(values, rounded, rtol=1e-10, atol=0), rounded, values)
