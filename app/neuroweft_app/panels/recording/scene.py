"""What the Recording tab has on screen, and where."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QPointF, QRect

from neuroweft.arrays import Array

if TYPE_CHECKING:
    from neuroweft.io.viewing.layout import Events, Track
    from neuroweft.io.viewing.signals import Traces

LANE_HEIGHT = 16
_MOST_LANES = 3
_LOWEST_TRACE, _LOWEST_UNIT = 15, 3
_FEWEST_SAMPLES = 10
_REACH = 5
_DAY = 86_400


@dataclass(frozen=True, eq=False)
class Mark:
    """One of these events."""

    events: Events
    index: int

    @property
    def time(self) -> float:
        return float(self.events.times[self.index])

    @property
    def kind(self) -> str:
        return str(self.events.kinds[self.index])


def event_title(name: str, kind: str) -> str:
    name = name.rpartition("/")[2].rpartition(": ")[2]
    return kind or name


@dataclass(eq=False)
class Scene:
    """The signal lies in ``plot``, from the time ``start`` for ``span``; spikes have no ``traces``.

    ``rejected`` and ``picked`` are masks over the track's windows, and ``muted`` and ``chosen``
    over its channels. ``held`` is the event last clicked, which may be ``dragged`` to a time.
    """

    track: Track
    traces: Traces | None = None
    bin_width: float | None = None
    plot: QRect = field(default_factory=lambda: QRect(0, 0, 100, 100))
    name_height: int = _LOWEST_TRACE
    start: float = 0.0
    span: float = 1.0
    first_row: int = 0
    gain: float = 1.0
    rejected: Array = field(default_factory=lambda: np.zeros(0, bool))
    picked: Array = field(default_factory=lambda: np.zeros(0, bool))
    muted: Array = field(default_factory=lambda: np.zeros(0, bool))
    chosen: Array = field(default_factory=lambda: np.zeros(0, bool))
    new_names: Sequence[str] = ()
    held: Mark | None = None
    dragged: float | None = None

    @property
    def names(self) -> Sequence[str]:
        return self.new_names or self.track.recorded.channels

    @property
    def n_channels(self) -> int:
        return len(self.track.channels)

    @property
    def n_rows(self) -> int:
        lowest = _LOWEST_TRACE if self.traces else _LOWEST_UNIT
        return max(1, min(self.n_channels, self.plot.height() // lowest))

    @property
    def rows(self) -> slice:
        first = max(0, min(self.first_row, self.n_channels - self.n_rows))
        return slice(first, first + self.n_rows)

    @property
    def row_height(self) -> float:
        return self.plot.height() / self.n_rows

    @property
    def rows_per_name(self) -> int:
        """Of thin rows only some are named, and a click on a name means the row that it names."""
        return math.ceil(self.name_height / self.row_height)

    @property
    def n_lanes(self) -> int:
        """Trials that overlap take turns in the strip above the signal."""
        starts, stops = self.track.windows.T
        apart = (n for n in range(1, _MOST_LANES) if (starts[n:] >= stops[:-n] - 1e-9).all())
        return next(apart, _MOST_LANES)

    @property
    def origin(self) -> float:
        """Where shown times count from: a clock that tells the date is too long to read."""
        first = self.track.extent[0]
        return first if first > _DAY else 0.0

    def show(self, start: float, span: float) -> None:
        first, last = self.track.extent
        self.span = min(max(span, _FEWEST_SAMPLES / self.track.rate), last - first)
        self.start = max(first, min(start, last - self.span))

    def times(self, ratio: float = 1.0) -> Array:
        """The edges of the columns, at so many to a pixel."""
        count = max(1, round(self.plot.width() * ratio))
        return np.linspace(self.start, self.start + self.span, count + 1)

    def x(self, times: Array) -> Array:
        """Kept near the plot, since Qt cannot draw to just any distance."""
        shares = (times - self.start) / self.span
        return self.plot.left() + np.clip(shares, -1, 2) * self.plot.width()

    def time(self, x: float) -> float:
        return self.start + (x - self.plot.left()) / self.plot.width() * self.span

    def channel_at(self, point: QPointF) -> int | None:
        row = (point.y() - self.plot.top()) // self.row_height
        if not 0 <= row < self.n_rows:
            return None
        every = self.rows_per_name if point.x() < self.plot.left() else 1
        return self.rows.start + every * min(round(row / every), (self.n_rows - 1) // every)

    def window_at(self, point: QPointF) -> int | None:
        """In the strip, the one in that lane; below, of those that overlap the latest."""
        time, (starts, stops) = self.time(point.x()), self.track.windows.T
        found = np.flatnonzero((starts <= time) & (time <= stops))
        if point.y() < self.plot.top():
            found = found[found % self.n_lanes == point.y() // LANE_HEIGHT]
        return int(found[-1]) if len(found) and point.x() >= self.plot.left() else None

    def mark_at(self, point: QPointF) -> Mark | None:
        """The nearest event that can be edited, unless they are too dense to tell apart."""
        if point.x() < self.plot.left() or point.y() < self.n_lanes * LANE_HEIGHT:
            return None
        near = []
        for events in self.track.events:
            distances = np.abs(self.x(events.times) - point.x())
            if events.editable and (distances <= _REACH).any() and not self.are_dense(events):
                near.append((distances.min(), Mark(events, int(distances.argmin()))))
        return min(near, key=lambda each: each[0])[1] if near else None

    def visible(self, events: Events) -> slice:
        return slice(*events.times.searchsorted([self.start, self.start + self.span * (1 + 1e-9)]))

    def are_dense(self, events: Events) -> bool:
        shown = self.visible(events)
        return bool(shown.stop - shown.start > self.plot.width() / (3 * _REACH))
