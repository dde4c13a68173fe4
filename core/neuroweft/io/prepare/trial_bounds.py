"""Decide where each trial of a continuous recording starts and ends."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from neuroweft.arrays import Array
from neuroweft.errors import InputError
from neuroweft.io.choices import Choices
from neuroweft.io.mapping.clocks import words
from neuroweft.io.mapping.events import (
    MARKERS,
    STARTS,
    STOPS,
    Event,
    Timeline,
    events_in,
    find_event,
    marker_table,
    phase_edges,
)
from neuroweft.io.readers.contents import Table
from neuroweft.io.readers.limits import check_trials
from neuroweft.io.readers.recording import Continuous, no_columns

ONSET_WINDOW = (-0.2, 0.8)
_SLACK = 1e-6


@dataclass(frozen=True)
class Spans:
    """Each trial's places on the timeline: its start, the ends of any phases, and its end.

    ``zero`` is the time of a trial's start, in seconds from its event. Trials that are ``closed``
    include their very end, which others leave to the next trial. ``phased`` ones are resampled.
    """

    edges: Array
    table: pd.DataFrame
    zero: float = 0.0
    closed: bool = True
    phased: bool = False
    cyclic: bool = False


def onset_threshold(choices: Choices) -> float:
    threshold: float = choices.pick("onset_threshold")
    choices.notes.add(
        f"Trials were aligned to movement onset, where the summed activity rose {threshold:.0%} of"
        " the way from rest to its peak for at least 50 ms."
    )
    return threshold


class Cutter:
    def __init__(self, timeline: Timeline, tables: Sequence[Table], choices: Choices) -> None:
        self.timeline, self.choices = timeline, choices
        self.recording = recording = timeline.recording
        marker = recording.marker if isinstance(recording, Continuous) else None
        self.markers = None if marker is None else marker_table(marker)
        self.events = events_in([*tables, self.markers] if self.markers else tables, recording)
        self.used: Table | None = None
        self.way: str = self._choose_way()

    def _choose_way(self) -> str:
        possible = {
            "events": bool(self.events),
            "runs": self.markers is not None,
            "between": len(self.events) > 1,
            "cycles": bool(self.events),
            "onsets": isinstance(self.recording, Continuous),
            "pieces": True,
            "whole": True,
        }
        ways = [way for way in possible if possible[way]]
        if self.markers is not None and not self.events and self.choices.is_open("cut"):
            self.choices.show("cut", "runs", ways)  # leave the guess to a file that has events
            return "runs"
        eventful = self.events or self.markers is not None
        doubt = "" if eventful else "No events were found. A second file can supply them."
        way: str = self.choices.pick("cut", self._likeliest_way(), ways, doubt)
        if way not in ways and self.markers is None:
            lack = {"runs": "a marker column", "onsets": "a signal"}.get(way, "events")
            raise InputError(
                f"Cutting by “{way}” needs {lack}, and none were found. Choose another way to cut,"
                " or a second file with events."
            )
        return way

    def _likeliest_way(self) -> str:
        given = self.choices.settings
        if given.phases != "auto":
            return "between" if self._end_with_stop(given.phases) else "cycles"
        if given.events != "auto":
            return "events"
        if not self.events:
            return "whole" if self.markers is None else "runs"
        first = next(iter(self.events.values()))
        if first.table is self.markers:
            lengths = first.rows["stop"] - first.rows["start"]
            held = lengths.median() >= 10 and lengths.sum() > 0.2 * self.timeline.extent[1]
            return "runs" if held else "events"
        if self.recording.kind == "emg" and len(self._gait()) > 1 and given.window == "auto":
            return "cycles"
        return "between" if len(first.rows) == 1 and self._stop_of(first) else "events"

    def _end_with_stop(self, names: Sequence[str]) -> bool:
        last = find_event(names[-1], self.events) if len(names) > 1 else None
        return last is not None and last.says({"stop", "end", "offset"})

    def _gait(self) -> tuple[str, ...]:
        """The events of one foot, or the columns of a table that holds nothing but times."""
        typed = {n: e for n, e in self.events.items() if e.kind is not None}
        if strike := next((n for n, e in typed.items() if e.says({"strike", "contact"})), None):
            side = set(words(strike)) & {"left", "right"}
            offs = [n for n, e in typed.items() if e.says({"off"}) and side <= set(words(n))]
            return (strike, *offs[:1])
        table = next(iter(self.events.values())).table
        names = tuple(n for n, e in self.events.items() if e.table is table)
        plain = len(names) == table.frame.shape[1] and not self._end_with_stop(names)
        return names if plain else names[:1]

    def _stop_of(self, event: Event) -> str | None:
        same = ((n, e) for n, e in self.events.items() if e.table is event.table and e.kind is None)
        return next((name for name, other in same if other.says(STOPS)), None)

    def spans(self, onsets: Array | None = None) -> Spans:
        """``onsets`` are the detected ones, where the recording is cut around those."""
        if self.way in ("pieces", "whole"):
            return self._pieces()
        if self.markers is not None and not self.events and onsets is None:
            return Spans(np.empty((0, 2)), no_columns(0))
        if self.way in ("runs", "between", "cycles"):
            return self._phases()
        if onsets is not None and not self.events:
            return self._around(onsets, no_columns(len(onsets)), ONSET_WINDOW)
        name = self.choices.pick("events", next(iter(self.events)), list(self.events))
        event = find_event(name, self.events)
        self.used = event.table
        places, table = self.timeline.places(event), _described(event.table, event.rows)
        if onsets is None:
            what = (
                f"each change of “{table.columns[0]}”"
                if event.table is self.markers
                else f"“{name}”"
            )
            self.choices.notes.add(f"Trials were aligned to {what}.")
            return self._around(places, table, self._usual_window(event, places))
        later = np.append(onsets, np.inf)[np.searchsorted(onsets, places)]
        following = np.append(np.sort(places), np.inf)[
            np.searchsorted(np.sort(places), places, "right").clip(max=len(places))
        ]
        return self._around(np.where(later < following, later, np.nan), table, ONSET_WINDOW)

    def _usual_window(self, event: Event, places: Array) -> tuple[float, float]:
        rate = self.timeline.per_second("to cut a window around events")
        if self.recording.kind == "eeg":
            return -0.1, 0.8
        start, stop = 0.0, min(1.0, _median(np.diff(np.unique(places))) / rate or 1.0)
        if (
            (name := self._stop_of(event))
            and event.table is not self.markers
            and event.kind is None
        ):
            stop = _median(self.timeline.places(self.events[name]) - places) / rate
            first = next(e for e in self.events.values() if e.table is event.table)
            if first.says(STARTS):
                start = min(0.0, _median(self.timeline.places(first) - places) / rate)
        start, stop = round(start, 2), round(stop, 2)
        return (start, stop) if stop > start else (0.0, 1.0)

    def _around(self, places: Array, table: pd.DataFrame, usual: tuple[float, float]) -> Spans:
        rate = self.timeline.per_second("to cut a window around events")
        doubt = "The file does not say how much to keep around each event."
        window = self.choices.pick("window", usual, doubt=doubt)
        if window is None:
            raise InputError("Give a window: from when to when a trial lasts, around its event.")
        ends = self._ends_of(window, rate)
        if isinstance(self.recording, Continuous):
            places = np.floor(places + 0.5)
            if ends[0] == ends[1]:
                raise InputError("The window is shorter than one sample. Widen it.")
        order = np.argsort(places, kind="stable")
        return Spans(places[order, None] + ends, table.iloc[order], ends[0] / rate)

    def _ends_of(self, window: tuple[float, float], rate: float) -> Array:
        ends = np.array(window) * rate
        return np.ceil(ends - 1e-6) if isinstance(self.recording, Continuous) else ends

    def _phases(self) -> Spans:
        cyclic = self.way == "cycles"
        if self.way == "runs":
            names: Sequence[str] = f"{MARKERS}/start", f"{MARKERS}/stop"
        else:
            first, second, *_ = *self.events, ""
            guess = self._gait() if cyclic else (first, self._stop_of(self.events[first]) or second)
            doubt = "The file does not say which events bound the phases."
            names = self.choices.pick("phases", guess, list(self.events), doubt) or guess
        events = [find_event(name, self.events) for name in names]
        self.used = events[0].table
        edges, rows = phase_edges(events, self.timeline, cyclic=cyclic)
        table = _described(events[0].table, rows)
        if self.way == "runs":
            self.choices.notes.add(
                f"Each run of a value of “{table.columns[0]}” other than 0 was a trial."
            )
        else:
            end = "the next" if cyclic else f"“{names[-1]}”"
            self.choices.notes.add(f"Trials ran from “{names[0]}” to {end}.")
        if cyclic:  # the last start only ends the cycle before it
            edges, table = edges[:-1], table.iloc[:-1]
        if isinstance(self.recording, Continuous):
            edges = np.floor(edges + 0.5)
        phased = edges.shape[1] > 2 or cyclic or self.choices.settings.unequal == "resample"
        spans = Spans(edges, table, closed=not cyclic, phased=phased, cyclic=cyclic)
        return spans if phased else self._windowed(spans)

    def _pieces(self) -> Spans:
        first, last = self.timeline.extent
        signal = isinstance(self.recording, Continuous)
        if not signal and 0 < first < last / 2:
            first = 0.0
        if self.way == "whole":
            phased = self.choices.settings.unequal == "resample"
            whole = Spans(np.array([[first, last]], float), no_columns(1), phased=phased)
            return whole if phased else self._windowed(whole)
        seconds = self.choices.pick("piece_length")
        length = seconds * self.timeline.per_second("to cut pieces of a given length")
        length = max(1, round(length)) if signal else length
        check_trials([(last - first) / length, len(self.recording.channels)])
        starts = first + length * np.arange(int((last - first) / length + 1e-9))
        self.choices.notes.add(
            f"The recording was cut into pieces of {seconds:g} s; a shorter rest was left out."
        )
        return Spans(starts[:, None] + [0, length], no_columns(len(starts)), closed=False)

    def _windowed(self, spans: Spans) -> Spans:
        """Keep a window from each trial's start, but nothing past its end."""
        window = self.choices.pick("window", None)
        if window is None:
            return spans
        rate = self.timeline.per_second("to cut a window")
        ends = self._ends_of(window, rate)
        edges = np.minimum(spans.edges[:, :1] + ends, spans.edges[:, -1:])
        return replace(spans, edges=edges, zero=ends[0] / rate)

    def usable(self, spans: Spans) -> Spans:
        """Leave out trials that lack an event or lie outside the recording, and count them."""
        edges, (first, last) = spans.edges, self.timeline.extent
        whole = np.isfinite(edges).all(axis=1) & (np.diff(np.nan_to_num(edges, posinf=0)) > 0).all(
            axis=1
        )
        lack = "a movement onset" if self.way == "onsets" else "one of their events"
        self.choices.notes.count(
            f"Trials that lack {lack} were left out ({{}} in all).", (~whole).sum()
        )
        outside = whole & ((edges[:, -1] <= first) | (edges[:, 0] >= last))
        if outside.any() and outside.sum() == whole.sum():
            raise InputError(
                "Every event lies outside the recording. Check their unit and the sampling rate."
            )
        if isinstance(self.recording, Continuous):
            partly = whole & ~outside & ((edges[:, 0] < first) | (edges[:, -1] > last))
            self.choices.notes.count(
                "Events outside the recording were left out ({} in all).", outside.sum()
            )
            self.choices.notes.count(
                "Trials that reach past the recording's ends were padded as missing ({} in all).",
                partly.sum(),
            )
            whole &= ~outside
        else:  # spikes do not say when a recording ends, and a neuron may just be silent
            self.choices.notes.count(
                "Some trials lie before the first spike or after the last ({} in all).",
                outside.sum(),
            )
        if self.way != "whole":
            crossing = whole & across(edges, self.timeline.invalid)
            self.choices.notes.count(
                "Trials that reach across a stretch marked as bad, or a break in the recording,"
                " were left out ({} in all).",
                crossing.sum(),
            )
            whole &= ~crossing
        return replace(spans, edges=edges[whole], table=spans.table[whole].reset_index(drop=True))


def across(edges: Array, stretches: Array) -> Array:
    """Which trials share some time with one of these (stretch, 2), or have a seam within them."""
    begins, ends = stretches[np.argsort(stretches[:, 0])].T
    reach = np.append(-np.inf, np.maximum.accumulate(ends))
    return reach[np.searchsorted(begins, edges[:, -1] - _SLACK)] > edges[:, 0] + _SLACK


def _described(table: Table, rows: pd.DataFrame) -> pd.DataFrame:
    """An event's other fields, as its trial's columns."""
    frame = (
        rows.drop(columns=["start", "stop"]) if table.name == MARKERS and table.seconds else rows
    )
    return frame.rename(columns=lambda name: f"column {name}" if name.isdigit() else name)


def _median(values: Array) -> float:
    present = values[np.isfinite(values)]
    return float(np.median(present)) if len(present) else 0.0
