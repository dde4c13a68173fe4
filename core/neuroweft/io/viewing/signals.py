"""What a recording holds in each column of a picture. Only tasks touch the file."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from neuroweft.arrays import Array
from neuroweft.io.prepare.cutting import Prepared, prepared
from neuroweft.io.readers.recording import Continuous, Spikes
from neuroweft.io.viewing.layout import Track
from neuroweft.io.viewing.pyramid import Level, Pyramid
from neuroweft.tasks import Progress, Task, portion

if TYPE_CHECKING:
    from neuroweft.io.prepare.filters import Filters

_SPREAD_SECONDS = 2
_MOST_STEPS = 16


@dataclass(frozen=True, eq=False)
class _Detail:
    """Every sample of some rows, from ``start`` to ``stop``."""

    level: Level
    rows: slice
    start: int
    stop: int


class Traces:
    """A signal before or after its preparation: all of it in outline, and one stretch in full.

    ``spreads`` are the channels' usual ranges, as far as they are known.
    """

    def __init__(self, signal: Continuous, filters: "Filters | None", lead: int = 0) -> None:
        self.signal, self._filters, self._lead = signal, filters, lead
        self.rectified = bool(self._filters and self._filters.rectify)
        self.pyramid = Pyramid(len(signal.channels), signal.length)
        self.spreads = np.zeros(len(signal.channels))
        self._source: Prepared | None = None
        self._detail: _Detail | None = None

    @property
    def is_outlined(self) -> bool:
        return self.pyramid.done == self.signal.length

    def columns(self, times: Array, rows: slice) -> tuple[Array, Array]:
        """(row, column) extremes between these times, from the best that is at hand."""
        edges = self._places(times)
        if detail := self._covering(edges, rows):
            own = slice(rows.start - detail.rows.start, rows.stop - detail.rows.start)
            return detail.level.columns(edges, own)
        if level := self.pyramid.level(edges[1] - edges[0]):
            return level.columns(edges, rows)
        nothing = np.full((rows.stop - rows.start, len(times) - 1), np.nan, np.float32)
        return nothing, nothing

    def lacks_detail(self, times: Array, rows: slice) -> bool:
        edges = self._places(times)
        return self._is_close(edges) and not self._covering(edges, rows)

    def _places(self, times: Array) -> Array:
        return (times - self.signal.start) * (self.signal.rate or 1)

    def _is_close(self, edges: Array) -> bool:
        return bool(edges[1] - edges[0] < self.pyramid.block)

    def _covering(self, edges: Array, rows: slice) -> _Detail | None:
        detail = self._detail
        if detail is None or not self._is_close(edges):
            return None
        first, last = np.clip(edges[[0, -1]], 0, self.signal.length - 1)
        within = detail.rows.start <= rows.start and rows.stop <= detail.rows.stop
        return detail if within and detail.start <= first and last <= detail.stop - 1 else None

    def _prepared(self) -> Task[Prepared]:
        if self._source is None:
            source = yield from prepared(self.signal, self._filters)
            self._source = replace(source, lead=self._lead)
        return self._source

    def detail_task(self, times: Array, rows: slice) -> Task[None]:
        """Read what is on screen, and half as much to either side."""
        source = yield from self._prepared()
        first, last = self._places(times[[0, -1]])
        margin = self._filters.margin if self._filters else 0
        spare = max((last - first) / 2, margin / 10) + 2  # a slow filter makes each read dear
        start = int(np.clip(first - spare, 0, self.signal.length - 1))
        stop = int(np.clip(last + spare, start + 1, self.signal.length))
        read, names = self.signal.read, self.signal.channels[rows]
        some = replace(
            self.signal, read=lambda start, stop: read(start, stop)[rows], channels=names
        )
        means = None if source.means is None else source.means[rows]
        values = yield from replace(source, signal=some, means=means).stretch(start, stop)
        self._detail = _Detail(Level(values, values, 1, start), rows, start, stop)

    def outline_task(self) -> Task[None]:
        """Pass once over what is not yet in the pyramid. It may be stopped, and begun again."""
        source, pyramid = (yield from self._prepared()), self.pyramid
        margin = self._filters.margin if self._filters else 0
        step = -(-source.step // pyramid.block) * pyramid.block
        length = step * int(np.clip(4 * margin // step, 1, _MOST_STEPS))
        while (start := pyramid.done) < pyramid.length:
            stop = min(start + length, pyramid.length)
            share = start / pyramid.length, stop / pyramid.length
            values = yield from portion(source.stretch(start, stop), *share)
            for at in range(0, stop - start, step):
                pyramid.add(values[:, at : at + step], start + at)
                if not start + at or self.is_outlined:
                    self._measure()
                yield Progress(share[1])

    def _measure(self) -> None:
        """EEG is scaled to its background. Elsewhere the bursts are the signal."""
        eeg, rate = self.signal.kind == "eeg", self.signal.rate or 100
        samples = rate * (_SPREAD_SECONDS if self.signal.kind in ("eeg", "emg") else 20)
        spreads = self.pyramid.spreads(samples, 0.5 if eeg else 0.98)
        if eeg and self.signal.unit and spreads.any():
            spreads = np.full(len(spreads), np.median(spreads[spreads > 0]))
        self.spreads = spreads * (1.3 if eeg else 1)


def traces_of(track: Track, *, after: bool) -> Traces | None:
    """None for spike times."""
    signal = track.prepared if after else track.recorded
    if isinstance(signal, Spikes):
        return None
    lead = round((track.windows[:, 0].min(initial=track.extent[1]) - signal.start) * track.rate)
    return Traces(signal, track.filters if after else None, lead)


def spike_counts(spikes: Spikes, times: Array, rows: slice, width: float | None = None) -> Array:
    """(unit, column) counts between these times; with ``width``, in the bins that they touch."""
    starts, stops = times[:-1], times[1:]
    if width and width > times[1] - times[0]:
        bins = np.floor((starts + stops) / 2 / width)
        starts, stops = bins * width, (bins + 1) * width
    edges, places = np.unique(np.concatenate([starts, stops]), return_inverse=True)
    edges = edges / (spikes.seconds or 1)
    before = np.array([_before(train, edges) for train in spikes.trains[rows]])
    return before[:, places[len(starts) :]] - before[:, places[: len(starts)]]


def _before(train: Array, edges: Array) -> Array:
    """Searching in the train's own type spares a copy of it."""
    if train.dtype.kind in "iu":
        limits = np.iinfo(train.dtype)
        edges = np.ceil(edges).clip(limits.min, min(limits.max, 2**62))
    edges = edges.astype(train.dtype, copy=False)
    first, last = train.searchsorted(edges[[0, -1]])
    return train[first:last].searchsorted(edges)
