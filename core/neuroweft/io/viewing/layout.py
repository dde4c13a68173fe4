"""Each continuous recording of an import, with its events and the windows of its trials."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from neuroweft.arrays import Array
from neuroweft.data.trials import Trials
from neuroweft.errors import InputError
from neuroweft.io.choices import Choices
from neuroweft.io.fields.event_edit import EventEdit
from neuroweft.io.importing import Trail, trials_task
from neuroweft.io.mapping.cache import Cache
from neuroweft.io.mapping.edited_events import Marks
from neuroweft.io.mapping.events import Odds
from neuroweft.io.mapping.recordings import Part
from neuroweft.io.prepare.cut_choice import Cut
from neuroweft.io.prepare.steps import choose_steps
from neuroweft.io.prepare.trial_bounds import Spans
from neuroweft.io.readers.recording import Continuous, Spikes, distinct
from neuroweft.io.settings import ImportSettings
from neuroweft.tasks import Task

if TYPE_CHECKING:
    from neuroweft.io.prepare.filters import Filters

LEFT_OUT, POOLED = -1, -2
"""In place of a trial's index: the import left it out, or made it part of a pseudo-trial."""
_MOST_OTHERS = 6


@dataclass(frozen=True, eq=False)
class Events:
    """Events of one name, in order of time. Only those that bound trials are ``editable``."""

    name: str
    times: Array
    kinds: Array
    editable: bool

    @cached_property
    def all_kinds(self) -> list[str]:
        return sorted(set(self.kinds), key=lambda kind: (len(kind) * kind.isdigit(), kind))


@dataclass(frozen=True, eq=False)
class Track:
    """One recording. Its times are seconds on its clock, or samples if it has no rate.

    ``prepared`` is yet to pass the ``filters``. Each of the (trial, 2) ``windows`` has its index in
    ``trials``, and in ``numbers`` a name that it keeps when events are edited. ``channels`` has
    each channel's index among those of the trials.
    """

    title: str
    path: Path
    entry: str
    recorded: Continuous | Spikes
    prepared: Continuous | Spikes
    filters: "Filters | None"
    extent: tuple[float, float]
    events: Sequence[Events]
    windows: Array
    trials: Array
    numbers: Array
    channels: Array
    invalid: Array

    @property
    def rate(self) -> float:
        """Of spikes, as finely as they are worth showing."""
        return (self.recorded.rate or 1.0) if isinstance(self.recorded, Continuous) else 10_000.0

    @property
    def time_unit(self) -> str:
        return "s" if getattr(self.recorded, "rate", 1) else "samples"

    def edit(self, event: str, kind: str, at: float | None, to: float | None) -> EventEdit:
        """An edit whose event comes to lie on a sample."""
        if to is not None:
            start = getattr(self.recorded, "start", 0.0)
            to = round(start + round((to - start) * self.rate) / self.rate, 6)
        at = None if at is None else round(at, 6)
        return EventEdit(
            file=str(self.path), entry=self.entry, event=event, kind=kind, at=at, to=to
        )


@dataclass(frozen=True, eq=False)
class Layout:
    trials: Trials
    settings: ImportSettings
    tracks: Sequence[Track]

    def new_of_old(self, old: "Layout") -> Array:
        """For each trial from before an edit of events its index now, or -1."""
        if any((track.trials == POOLED).any() for track in old.tracks):
            same = self.trials.table.equals(old.trials.table)
            return np.arange(len(old.trials)) if same else np.full(len(old.trials), -1)
        found = np.full(len(old.trials), -1)
        for before, after in zip(old.tracks, self.tracks, strict=True):
            now = dict(zip(after.numbers.tolist(), after.trials.tolist(), strict=True))
            kept = before.trials >= 0
            found[before.trials[kept]] = [now.get(n, -1) for n in before.numbers[kept].tolist()]
        return found


def layout_task(settings: ImportSettings, cache: Cache) -> Task[Layout]:
    """Import as a script would. Recordings that come in trials give no tracks."""
    choices, trail = Choices(settings), Trail()
    imported = yield from trials_task(choices, cache, trail)
    assert trail.kept is not None
    indices = np.where(trail.kept, np.cumsum(trail.kept) - 1, LEFT_OUT)
    pooled = "combine" in choices.offers and choices.offers["combine"].value == "channels"
    titles = distinct([f"{part.path.name} {part.entry}" for part, _, _ in trail.cuts])
    named = {name: index for index, name in enumerate(imported.trials.channels)}
    tracks, n_trials, n_channels = [], 0, 0
    for title, (part, cut, spans) in zip(titles, trail.cuts, strict=True):
        count = len(spans.edges if spans else getattr(part.recording, "values", ()))
        names = part.recording.channels
        if pooled:
            trials = np.full(count, POOLED)
            channels = n_channels + np.arange(len(names)) if count else np.full(len(names), -1)
        else:
            trials = indices[n_trials : n_trials + count]
            channels = np.array([named.get(name, -1) for name in names])
        n_trials, n_channels = n_trials + count, n_channels + len(names) * bool(count)
        if cut and spans:
            tracks.append(_track(title, part, cut, spans, trials, channels))
    return Layout(imported.trials, imported.settings, tracks)


def _track(title: str, part: Part, cut: Cut, spans: Spans, trials: Array, channels: Array) -> Track:
    prepared, recorded, timeline = part.recording, part.as_recorded, cut.timeline
    assert isinstance(prepared, Continuous | Spikes) and isinstance(recorded, Continuous | Spikes)
    editor, filters = timeline.editor, None

    def times(places: Array) -> Array:
        return editor.start + places / editor.rate

    def events(name: str, marks: Marks, editable: bool) -> Events:
        marks = marks[np.argsort(marks.places, kind="stable")[: np.isfinite(marks.places).sum()]]
        return Events(name, times(marks.places), marks.kinds, editable)

    ends = np.array(timeline.extent, float)
    if isinstance(prepared, Continuous):
        filters = choose_steps(
            prepared, prepared.rate, timeline.choices, phased=spans.phased
        ).filters
    else:
        ends = np.array([spans.edges.min(initial=ends[0]), spans.edges.max(initial=ends[1])])
    marked = [events(name, marks, True) for name, marks in editor.marks.items()]
    marked += [events(name, marks, False) for name, marks in _other_events(cut).items()]
    first, last = times(ends).tolist()
    return Track(
        title,
        part.path,
        part.entry,
        recorded,
        prepared,
        filters,
        (first, last if last > first else first + 1),
        marked,
        times(spans.edges[:, [0, -1]]),
        trials,
        spans.table.index.to_numpy(),
        channels,
        times(timeline.invalid),
    )


def _other_events(cut: Cut) -> dict[str, Marks]:
    """What else the file names as events; of those that bound trials, the other kinds."""
    found: dict[str, Marks] = {}
    used = list(cut.chosen.values())
    for name, event in cut.events.items():
        twins = [e for e in used if e.table is event.table and e.column == event.column]
        ends_a_run = event.runs and event.column != "start"
        if event.odds < Odds.NAMED or event.only or ends_a_run or len(found) == _MOST_OTHERS:
            continue
        with suppress(InputError):  # its unit is open, and no trial depends on it
            beside = not twins and any(e.table is event.table for e in used)
            kinds = event.rows[event.kinds] if event.kinds and not beside else None
            marks = Marks.of(cut.timeline.places(event), kinds)
            for each in used:
                marks = marks[~np.isin(marks.places, cut.timeline.places(each))]
            if len(marks.places):
                found[name] = marks
    return found
