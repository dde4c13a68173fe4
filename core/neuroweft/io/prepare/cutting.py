"""Cut trials from a continuous signal, which is read and filtered in blocks."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from neuroweft.arrays import Array
from neuroweft.io.readers.limits import VALUES_PER_STEP, check_size
from neuroweft.io.readers.recording import Continuous, float_type
from neuroweft.tasks import Progress, Task, portion

if TYPE_CHECKING:
    from neuroweft.io.prepare.filters import Filters

_MOST_STEPS = 200
_LONG_SECONDS, _LEAST_LEAD = 60, 0.1


@dataclass(frozen=True)
class Prepared:
    """A signal with its filters. ``means`` are those of the whole recording, where needed.

    ``lead`` is how many samples lie before the first trial, if stretches do not start at trials.
    """

    signal: Continuous
    filters: Filters | None = None
    means: Array | None = None
    lead: int | None = None

    @property
    def step(self) -> int:
        return max(1, VALUES_PER_STEP // 2 // len(self.signal.channels))

    @cached_property
    def dtype(self) -> np.dtype:
        return float_type(self.signal.read(0, 1).dtype)

    def stretch(self, start: int, stop: int) -> Task[Array]:
        """The filtered samples from ``start`` to ``stop``, and NaN beyond the recording."""
        margin = self.filters.margin if self.filters else 0
        first = min(max(0, start - margin), self.signal.length - 1)
        after = margin if self.filters and self.filters.two_way else 0
        last = max(min(self.signal.length, stop + after), first + 1)
        size = len(self.signal.channels), max(last - first, stop - start)
        check_size(size, "One stretch of the recording", "Cut it into shorter trials.")
        values = np.empty((size[0], last - first), self.dtype)
        for at in range(first, last, self.step):
            piece = self.signal.read(at, min(at + self.step, last))
            values[:, at - first :][:, : self.step] = piece
            yield Progress((at - first) / (last - first) / 2)
        if self.filters:
            rows = max(1, VALUES_PER_STEP // values.shape[1])
            lead = start - first if first or self.lead is None else self.lead
            if not first and self.signal.length > _LONG_SECONDS * self.filters.rate:
                # One trial's first moments matter less than ringing through all the next ones.
                lead = max(lead, round(_LEAST_LEAD * self.filters.rate))
            for row in range(0, len(values), rows):
                part = slice(row, row + rows)
                means = None if self.means is None else self.means[part]
                values[part] = self.filters(values[part], means, lead)
                yield Progress(0.5 + row / len(values) / 2)
        return excerpt(values, start - first, stop - first)


def prepared(signal: Continuous, filters: Filters | None) -> Task[Prepared]:
    plain = Prepared(signal, filters)
    if not (filters and filters.rectify and not filters.high_pass):
        return plain
    sums, counts = np.zeros((2, len(signal.channels), 1))
    for start in range(0, signal.length, plain.step):
        piece = signal.read(start, min(start + plain.step, signal.length))
        sums += np.nansum(piece, axis=1, keepdims=True, dtype=float)
        counts += np.sum(~np.isnan(piece), axis=1, keepdims=True)
        yield Progress(0.0, "Finding the mean")
    return Prepared(signal, filters, sums / np.maximum(counts, 1))


def excerpt(values: Array, start: int, stop: int) -> Array:
    """(channel, time) from ``start`` to ``stop``, with NaN where that is outside it."""
    length = values.shape[1]
    if start >= 0 and stop <= length:
        return values[:, start:stop]
    taken = np.full((len(values), stop - start), np.nan, float_type(values.dtype))
    first, last = np.clip([start, stop], 0, length)
    taken[:, first - start : max(0, last - start)] = values[:, first:last]
    return taken


def cut(source: Prepared, edges: Array, take: Callable[[int, Array], object]) -> Task[None]:
    """Hand over, for each row of sample numbers, its index and the samples between its ends."""
    margin, done = source.filters.margin if source.filters else 0, 0
    for rows in _blocks(edges, max(source.step, min(4 * margin, _MOST_STEPS * source.step))):
        start, stop = int(rows.min()), int(rows.max())
        share = done / len(edges), (done + len(rows)) / len(edges)
        values = yield from portion(source.stretch(start, stop), *share, "Cutting trials")
        for row in rows:
            take(done, values[:, row[0] - start : row[-1] - start])
            done += 1


def _blocks(edges: Array, length: int) -> Iterator[Array]:
    """Runs of trials, in order of their starts, that lie within ``length`` samples."""
    first = 0
    while first < len(edges):
        last = int(np.searchsorted(edges[:, 0], edges[first, 0] + length))
        last = min(max(last, first + 1), first + 2000)
        yield edges[first:last]
        first = last
