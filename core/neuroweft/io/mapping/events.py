"""The events of a continuous recording: which there are, and where on its clock they lie."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from neuroweft.arrays import Array
from neuroweft.data.trials import class_name
from neuroweft.errors import InputError
from neuroweft.io.choices import Choices, require
from neuroweft.io.mapping.clocks import SECONDS, unit_in, words
from neuroweft.io.mapping.columns import LABEL, TRIAL, is_numeric
from neuroweft.io.readers.cells import NAMES_OR_BLANKS
from neuroweft.io.readers.contents import Table
from neuroweft.io.readers.recording import Continuous, Spikes

MARKERS = "marker"
STOPS = {"stop", "end", "off", "offset", "offsets", "ends", "stops"}
STARTS = {"start", "starts", "on", "onset", "onsets", "begin", "strike", "contact", "touchdown"}
_TIMES = {"time", "times", "timestamp", "timestamps", "latency", "events", "t"} | STARTS | STOPS
_MOST_KINDS = 30


@dataclass(frozen=True, eq=False)
class Event:
    """A column of times; perhaps only in the rows that are of one ``kind``."""

    table: Table
    column: str
    kind: object = None

    @cached_property
    def rows(self) -> pd.DataFrame:
        frame = self.table.frame
        return frame if self.kind is None else frame[frame[_kinds(self.table)] == self.kind]

    def says(self, wanted: set[str]) -> bool:
        return not wanted.isdisjoint(words(self.column if self.kind is None else self.kind))


def marker_table(marker: pd.DataFrame) -> Table:
    """A row for each run of a marker other than 0 or empty, in samples."""
    codes, values = marker.iloc[:, 0].factorize()
    starts = np.flatnonzero(np.diff(codes, prepend=-2))
    stops = np.append(starts[1:], len(codes))
    idle = [-1, *(code for code, value in enumerate(values) if value in (0, "0"))]
    if not np.isin(codes[starts], idle).any():  # R writes NA between events
        idle += [code for code, value in enumerate(values) if value in NAMES_OR_BLANKS]
    marked = ~np.isin(codes[starts], idle)
    frame = marker.iloc[starts[marked]].reset_index(drop=True)
    if frame.columns[0].isdigit():
        frame = frame.rename(columns={frame.columns[0]: "label"})
    return Table(MARKERS, frame.assign(start=starts[marked], stop=stops[marked]), ("start", "stop"))


def events_in(tables: Sequence[Table], recording: Continuous | Spikes) -> dict[str, Event]:
    """Every column that could hold event times, the likeliest first within each table."""
    found: dict[str, Event] = {}
    for table in sorted(tables, key=lambda table: not names_events(table)):
        if len(table.frame) in (0, getattr(recording, "length", 0)):
            continue
        columns = [c for c in table.frame if _holds_times(table, c, len(recording.channels))]
        events = [Event(table, column) for column in columns]
        events.sort(key=lambda e: (e.says(STOPS), not e.says(STARTS), not e.says(_TIMES)))
        found |= {f"{table.name}/{e.column}".removeprefix("/"): e for e in events}
        kinds = list(table.frame[name].dropna().unique()) if (name := _kinds(table)) else []
        if events and 1 < len(kinds) <= _MOST_KINDS:
            typed = sorted(
                (Event(table, events[0].column, k) for k in kinds), key=lambda e: not e.says(STARTS)
            )
            found |= {f"{name}: {class_name(event.kind)}": event for event in typed}
    return found


def names_events(table: Table) -> bool:
    said = (word for name in (table.name, *table.frame) for word in words(name))
    return bool(table.seconds) or not _TIMES.isdisjoint(said)


def _kinds(table: Table) -> str:
    texts = (name for name, column in table.frame.items() if not is_numeric(column))
    return table.frame.columns[0] if table.name == MARKERS else table.kinds or next(texts, "")


def _holds_times(table: Table, name: str, n_channels: int) -> bool:
    column, said = table.frame[name].dropna(), set(words(name))
    if name in table.seconds:
        return not column.empty
    if column.dtype.kind not in "iuf" or column.empty or table.name == MARKERS:
        return False
    rises = len(column) > 1 and column.is_monotonic_increasing and column.is_unique
    steps = np.diff(column.to_numpy(float)[:1000])
    if len(steps) > 200 and not said & STARTS and (np.median(steps) < 0.05 or (steps == 1).all()):
        return False  # the times of another signal's samples
    if said & _TIMES or (unit_in(name) and len(column) != n_channels):
        return bool(rises or (column.is_unique and not said & {"reaction", "response", "rt"}))
    counter = said & (TRIAL | LABEL) or (steps == 1).all()
    return bool(rises and not counter and len(column) not in (2, n_channels))


def find_event(name: str, events: dict[str, Event]) -> Event:
    """The event with this name, which may leave out its table."""
    name = (
        next((full for full in events if full.endswith(f"/{name}")), name)
        if name not in events
        else name
    )
    require("event", [name], events)
    return events[name]


@dataclass(frozen=True)
class Timeline:
    """A recording's clock. Places on it are samples for a signal, and seconds for spikes."""

    recording: Continuous | Spikes
    choices: Choices
    from_one: bool = False

    @cached_property
    def extent(self) -> tuple[float, float]:
        if isinstance(self.recording, Continuous):
            return 0, self.recording.length
        first, last = self.recording.span()
        return first * (self.recording.seconds or 1), last * (self.recording.seconds or 1)

    @cached_property
    def invalid(self) -> Array:
        """The (stretch, 2) places that the file marks as bad."""
        marked = self.recording.invalid
        if marked is None or not len(marked):
            return np.empty((0, 2))
        places = self._converted(np.asarray(marked, float), "s")
        return places if isinstance(self.recording, Spikes) else np.ceil(places - 1e-3)

    def per_second(self, needed_for: str) -> float:
        if isinstance(self.recording, Spikes):
            return 1.0
        return self.choices.rate(self.recording.rate, needed_for=needed_for) or 1.0

    def places(self, event: Event) -> Array:
        times = event.rows[event.column].to_numpy(float)
        if event.table.name == MARKERS and event.column in event.table.seconds:
            return times
        return self._converted(
            times, "s" if event.column in event.table.seconds else self._unit(event)
        )

    def _converted(self, times: Array, unit: str) -> Array:
        recording = self.recording
        if unit not in SECONDS:
            samples = times - (unit == "samples from 1")
            if isinstance(recording, Continuous):
                return samples
            rate = self.choices.rate(self._spike_rate(), needed_for="for events in samples")
            return samples / (rate or 1)
        seconds = times * SECONDS[unit]
        if isinstance(recording, Spikes):
            return seconds
        rate, clock = self.per_second("to place its events"), recording.clock
        if clock is None:
            return (seconds - recording.start) * rate
        inside = np.clip(seconds, clock[0], clock[-1])
        return np.interp(inside, clock, np.arange(len(clock))) + (seconds - inside) * rate

    def _spike_rate(self) -> float | None:
        seconds = getattr(self.recording, "seconds", None)
        return 1 / seconds if seconds and seconds not in SECONDS.values() else None

    def _unit(self, event: Event) -> str:
        """The unit that a name gives, or else the one that spreads events over the recording."""
        if not self.choices.is_open("event_unit"):
            return self.choices.pick("event_unit")
        samples = "samples from 1" if self.from_one else "samples"
        if told := unit_in(event.column):
            return self.choices.pick("event_unit", samples if told == "samples" else told)
        times = event.table.frame[event.column].dropna().to_numpy(float)
        signal = isinstance(self.recording, Continuous)
        units = [*SECONDS] if not signal or getattr(self.recording, "rate", None) else []
        units += [samples] if not (times % 1).any() and (signal or self._spike_rate()) else []
        first, last = self.extent
        fits = {}
        for unit in units or ["s"]:
            places = self._converted(times, unit)
            inside = places[(places >= first) & (places <= last)]
            if len(inside) >= len(places) / 2:
                fits[unit] = round(float(inside.max() - first) / ((last - first) or 1), 2)
        best = max(fits, key=fits.__getitem__, default="s")
        if any(fits[best] / 20 < fit < fits[best] for fit in fits.values()):
            question = f"The file does not say in which unit the times in “{event.column}” are."
            return self.choices.ask("event_unit", question, best)
        if best != "s":
            self.choices.notes.add(f"The times in “{event.column}” were taken to be in {best}.")
        return self.choices.pick("event_unit", best)


def phase_edges(
    events: Sequence[Event], timeline: Timeline, *, cyclic: bool
) -> tuple[Array, pd.DataFrame]:
    """For each of the first event, the others that follow it before it comes again."""
    first, *others = events
    starts = timeline.places(first)
    order = np.argsort(starts, kind="stable")[: np.isfinite(starts).sum()]
    starts = starts[order]
    following = np.append(starts[1:], np.inf)
    edges = []
    for event in others:
        places = timeline.places(event)
        if event.rows is first.rows and not np.nanmedian(places[order] - starts) < 0:
            edges.append(places[order])
        else:
            places = np.append(np.sort(places[np.isfinite(places)]), np.inf)
            later = places[np.searchsorted(places, starts, "right")]
            edges.append(np.where(later <= following, later, np.nan))
    edges.sort(key=lambda places: np.median((places - starts)[np.isfinite(places)].tolist() or 0))
    if not edges and not cyclic:
        raise InputError("Choose two events: one that starts a trial and one that ends it.")
    return np.column_stack([starts, *edges, *[following] * cyclic]), first.rows.iloc[order]
