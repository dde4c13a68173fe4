"""A continuous recording's clock, and where on it events lie."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from neuroweft.arrays import Array
from neuroweft.errors import InputError
from neuroweft.io.choices import Choices
from neuroweft.io.mapping.clocks import SECONDS, half_days_to
from neuroweft.io.mapping.edited_events import Editor, Marks
from neuroweft.io.mapping.events import OWN_SAMPLES, Event
from neuroweft.io.readers.recording import ACQUIRED, Continuous, Spikes


@dataclass(frozen=True)
class Timeline:
    """Places are samples for a signal, and seconds for spikes. MATLAB counts ``from_one``."""

    recording: Continuous | Spikes
    choices: Choices
    from_one: bool = False
    editor: Editor = field(default_factory=Editor)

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

    def start(self) -> float:
        """The time of the first sample or spike, where that is about to matter."""
        if isinstance(self.recording, Spikes):
            return self.extent[0]
        self.choices.pick("start_time")
        return self.recording.start

    def in_words(self, places: Array) -> str:
        """From when to when these places lie, on the recording's clock."""
        ends = np.array([np.nanmin(places), np.nanmax(places)], float)
        if isinstance(self.recording, Continuous) and not self.recording.rate:
            return f"from sample {ends[0]:,.0f} to {ends[1]:,.0f}"
        return "from {:,.15g} to {:,.15g} s".format(*self._seconds(ends).round(3))

    def day_shift(self, times: Array) -> float:
        """What brings these times of day onto the recording."""
        return half_days_to(times, *self._seconds(np.array(self.extent)))

    def _seconds(self, places: Array) -> Array:
        if isinstance(self.recording, Spikes):
            return places
        return self.recording.start + places / (self.recording.rate or 1)

    def places(self, event: Event) -> Array:
        if event.unit == OWN_SAMPLES:
            return event.times
        if event.column == ACQUIRED:
            first = getattr(self.recording, "first_sample", 0)
            return self._converted(event.times - first, "samples")
        unit = self._unit(event)
        if unit in SECONDS:
            self.start()
        return self._converted(event.times, unit)

    def edited(
        self, name: str, event: Event, rows: Array | None = None
    ) -> tuple[Marks, pd.DataFrame]:
        """These rows of an event after the user's edits. One that was added has only its kind."""
        rows = np.arange(len(event.rows)) if rows is None else rows
        places, table = self.places(event)[rows], event.rows.iloc[rows].reset_index(drop=True)
        listed = Marks.of(places, table[event.kinds] if event.kinds else None)
        marks = self.editor.edited(name, listed)
        if np.array_equal(marks.places, places, equal_nan=True) and (marks.numbers >= 0).all():
            return marks, table
        edited = table.reindex(marks.numbers)
        if event.kinds:
            models = {kind: row for row, kind in enumerate(listed.kinds) if kind}
            alike = [models.get(kind, -1) for kind in marks.kinds]
            edited[event.kinds] = table[event.kinds].reindex(alike).set_axis(edited.index)
        if len(timed := np.flatnonzero(np.isfinite(places))):
            times, known = event.times[rows], timed[0]
            moved = times[known] + (marks.places - places[known]) / self._places_per_unit(event)
            same = (marks.numbers >= 0) & (marks.places == marks.origins)
            edited[event.column] = np.where(same, times[marks.numbers.clip(0)], moved)
        return marks, edited

    def _places_per_unit(self, event: Event) -> float:
        unit = self._unit(event) if event.unit != OWN_SAMPLES and event.column != ACQUIRED else ""
        if unit in SECONDS:
            return SECONDS[unit] * self.per_second("to place its events")
        return float(np.diff(self._converted(np.arange(2.0), "samples"))[0]) if unit else 1.0

    def spans(self, times: Array) -> bool:
        """Whether in some unit these times lie within the recording, and over much of it."""
        first, last = self.extent
        for unit in self._units(times):
            places = self._converted(times, unit)
            inside = places[(places >= first) & (places <= last)]
            if len(inside) >= 0.8 * len(places) and np.ptp(inside) >= 0.25 * (last - first):
                return True
        return False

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

    @property
    def _samples(self) -> str:
        return "samples from 1" if self.from_one else "samples"

    def _units(self, times: Array) -> list[str]:
        """The units in which these times can be placed without a further question."""
        signal = isinstance(self.recording, Continuous)
        timed = not signal or getattr(self.recording, "rate", None)
        counted = not (times % 1).any() and (signal or self._spike_rate())
        return [*("s", "ms") * bool(timed), *[self._samples] * bool(counted)]

    def _unit(self, event: Event) -> str:
        """Each file and column may have a unit of its own, so only an answer holds for all."""
        choices = self.choices
        if event.column in event.table.seconds:
            return "s"
        if not choices.is_open("event_unit") and not (
            event.unit and choices.is_guess("event_unit")
        ):
            return str(choices.pick("event_unit"))
        if event.unit:
            unit = self._samples if event.unit == "samples" else event.unit
            if choices.is_open("event_unit"):
                choices.show("event_unit", unit, evidence="The file names the unit.")
            return unit
        best, rivals = self._fitting_units(event)
        earlier = choices.offers.get("event_unit")
        if rivals and not (earlier and earlier.value == best):
            question = (
                f"The file does not say in which unit the times in “{event.column}” are. The"
                f" likeliest is “{best}”."
            )
            return str(choices.ask("event_unit", question, best))
        if best != "s":
            choices.notes.add(f"The times in “{event.column}” were taken to be in {best}.")
        choices.show("event_unit", best, evidence="No other unit spreads them over the recording.")
        return best

    def _fitting_units(self, event: Event) -> tuple[str, bool]:
        """The unit that spreads events best over the recording, and whether another comes near."""
        times = event.table.frame[event.column].dropna().to_numpy(float)
        (first, last), fits = self.extent, {}
        for unit in self._units(times):
            places = self._converted(times, unit)
            inside = places[(places >= first) & (places <= last)]
            if len(inside) >= max(1, len(places) / 2):
                fits[unit] = round(float(inside.max() - first) / ((last - first) or 1), 2)
        best = max(fits, key=fits.__getitem__, default="s")
        huddled = best != "s" and len(times) > 1 and fits[best] < 0.05
        return best, huddled or any(fits[best] / 20 < fit < fits[best] for fit in fits.values())


def phase_edges(
    events: Mapping[str, Event], timeline: Timeline, *, cyclic: bool
) -> tuple[Array, pd.DataFrame, list[int]]:
    """For each of the first event, the others that follow it before it comes again.

    With these come the first event's rows, and the order of all the events in time.
    """
    (name, first), *others = events.items()
    if not others and not cyclic:
        raise InputError("Choose two events: one that starts a trial and one that ends it.")
    listed = timeline.places(first)
    in_turn = np.argsort(listed, kind="stable")[: np.isfinite(listed).sum()]
    marks, rows = timeline.edited(name, first, in_turn if cyclic else None)
    order = np.argsort(marks.places, kind="stable")[: np.isfinite(marks.places).sum()]
    marks, own = marks[order], in_turn if cyclic else np.arange(len(listed))
    starts = marks.places
    following = np.append(starts[1:], np.inf)
    edges = []
    for name, event in others:
        if event.table is first.table and not event.only and event.column != first.column:
            paired = timeline.places(replace(event, kinds=first.kinds, only=first.only))
            if (delay := median_of(paired - listed)) >= 0:
                theirs = paired[own[marks.numbers.clip(0)]]
                paired = np.where(marks.numbers < 0, marks.origins + delay, theirs)
                edges.append(timeline.editor.edited_beside(name, paired, starts))
                continue
        places = timeline.editor.edited(name, Marks.of(timeline.places(event))).places
        places = np.append(np.sort(places[np.isfinite(places)]), np.inf)
        later = places[np.searchsorted(places, starts, "right")]
        edges.append(np.where(later <= following, later, np.nan))
    turns = sorted(range(len(edges)), key=lambda index: median_of(edges[index] - starts))
    columns = [starts, *(edges[index] for index in turns), *[following] * cyclic]
    return np.column_stack(columns), rows.iloc[order], [0, *(turn + 1 for turn in turns)]


def median_of(values: Array) -> float:
    present = values[np.isfinite(values)]
    return float(np.median(present)) if len(present) else 0.0
