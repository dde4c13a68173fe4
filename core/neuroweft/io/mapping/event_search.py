"""Gather a recording's events from its own file and from the second."""

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from neuroweft.io import roles
from neuroweft.io.choices import Choices
from neuroweft.io.mapping.cache import Cache
from neuroweft.io.mapping.clocks import unit_in, words
from neuroweft.io.mapping.columns import is_numeric
from neuroweft.io.mapping.event_lists import (
    IN_SECONDS,
    MARKER,
    ONES,
    Events,
    cells_of_times,
    clock_of,
    events_in,
    is_sampled,
    marked_in,
    ranked,
    run_events,
)
from neuroweft.io.mapping.events import MARKS, TIMES, Event, Odds
from neuroweft.io.mapping.keys import rows_of_recording
from neuroweft.io.mapping.markers import is_switch, runs_of, runs_of_ones, stepwise_channels
from neuroweft.io.mapping.recordings import Part
from neuroweft.io.mapping.second_file import second_path
from neuroweft.io.mapping.thresholds import Trace, crossings, traces_in
from neuroweft.io.mapping.timeline import Timeline
from neuroweft.io.mapping.vectors import column_name
from neuroweft.io.readers.contents import Contents, Table
from neuroweft.io.readers.measures import SECONDS_IN
from neuroweft.io.readers.recording import Continuous, distinct
from neuroweft.io.readers.sheet import TIME_OF_DAY, Sheet
from neuroweft.tasks import Progress, Task


def events_of(part: Part, timeline: Timeline, choices: Choices, cache: Cache) -> Task[Events]:
    """Every candidate by its name, the likeliest first."""
    own, path = cache[part.path], second_path(part.path, choices)
    second = cache[path] if path else Contents()
    others = {name: source for name, source in own.sources.items() if name != part.variable}
    own = replace(own, sources=others, tables=list(part.tables))
    second = replace(second, tables=[_in_seconds(each, second, timeline) for each in part.added])
    events = events_in(own.tables, timeline) | _singles(own.scalars, choices)
    yield Progress(0.3, "Finding events")
    events |= _added(part, second, timeline)
    yield Progress(0.6, "Finding events")
    if isinstance(signal := timeline.recording, Continuous):
        marked = yield from _marked(signal, events, choices)
        added = _has_marker_of(part, signal)
        events = {n: e for n, e in events.items() if not _repeats_marker(e, signal)}
        events |= {name: replace(event, second=added) for name, event in marked.items()}
    if _wants_threshold(events, second, choices):
        return (yield from crossings(_traces(own, second, timeline), timeline, choices)) | events
    if choices.settings.cut in ("between", "cycles") and (traces := _traces(own, second, timeline)):
        choices.show("threshold_signal", None, list(traces))
    chosen = {n: e for n, e in events.items() if e.runs and e.odds == Odds.STATED}
    return chosen | ranked(events)


def _singles(scalars: Mapping[str, float], choices: Choices) -> Events:
    """A lone number is an event only if it is named as one."""
    given = choices.settings
    return {
        name: Event(Table("", pd.DataFrame({name: [value]})), name, Odds.UNLIKELY)
        for name, value in scalars.items()
        if name == given.events or (given.phases != "auto" and name in given.phases)
    }


def _in_seconds(table: Table, second: Contents, timeline: Timeline) -> Table:
    """Convert the times whose unit a sheet states, and bring times of day onto the recording."""
    sheets = (each for each in second.sources.values() if isinstance(each, Sheet))
    sheet = next((each for each in sheets if each.frame is table.frame), None)
    columns = {}
    for name, unit in sheet.units.items() if sheet else ():
        timed = unit in (*SECONDS_IN, TIME_OF_DAY) and name in table.frame
        if timed and is_numeric(table.frame[name]) and table.frame[name].notna().any():
            columns[name] = table.frame[name].to_numpy(float) * SECONDS_IN.get(unit, 1)
            columns[name] += timeline.day_shift(columns[name]) if unit == TIME_OF_DAY else 0
    if not columns:
        return table
    frame = table.frame.assign(**columns)
    frame.attrs[IN_SECONDS] = tuple(columns)
    return replace(table, frame=frame)


def _added(part: Part, second: Contents, timeline: Timeline) -> Events:
    """One file may log the events of many recordings, or only have a row about each."""
    tables = []
    for table in second.tables:
        rows = rows_of_recording(table.frame, part.path, part.entry)
        if rows is None or len(rows) > 1 or _has_onsets(table):
            tables.append(table if rows is None else replace(table, frame=rows))
    events = events_in([*tables, *cells_of_times(second.sources, second.tables)], timeline)
    return {name: replace(event, second=True) for name, event in events.items()}


def _has_onsets(table: Table) -> bool:
    """Whether a column's name says nothing but a time, as that of "onset age" does not."""
    said = ({word for word in words(name) if not unit_in(word)} for name in table.frame)
    return any(each & TIMES and each <= TIMES | MARKS for each in said)


def _marked(signal: Continuous, listed: Events, choices: Choices) -> Task[Events]:
    """The events of the marker, and of channels that could be markers."""
    marker = signal.marker
    if marker is None:
        if _best(listed) >= Odds.NAMED or choices.settings.cut in ("whole", "pieces", "onsets"):
            return {}
        found = marked_in((yield from stepwise_channels(signal)), None, Odds.POSSIBLE)
        switches = tuple(found[f"{ONES}/start"].kind_names()) if f"{ONES}/start" in found else ()
        return {  # a channel is never taken unasked
            name: replace(
                event,
                odds=Odds.POSSIBLE,
                channels=switches if event.table.name == ONES else (event.table.name,),
            )
            for name, event in found.items()
        }
    given = choices.settings.marker_column != "auto"
    stated = given or (
        roles.MARKER in choices.settings.roles.values() and not is_switch(marker.iloc[:, 0])
    )
    events = run_events(MARKER, runs_of(marker), None, Odds.STATED if stated else Odds.NAMED)
    if given or not is_switch(marker.iloc[:, 0]):
        return events
    channels, idle = (yield from stepwise_channels(signal)), ~(marker.iloc[:, 0] > 0).to_numpy()
    others = {
        name: column.to_numpy()
        for name, column in (*marker.iloc[:, 1:].items(), *channels.items())
        if is_switch(column) and (column[idle] > 0).any()
    }
    if not others:
        return events
    runs = runs_of_ones(marker.iloc[:, :1].assign(**others))
    used = tuple(name for name in others if name in channels)
    ones = run_events(ONES, runs, None, Odds.NAMED)
    return {name: replace(event, channels=used) for name, event in ones.items()} | events


def _has_marker_of(part: Part, signal: Continuous) -> bool:
    """Whether the second file gave the signal its marker."""
    return signal.marker is not None and any(
        signal.marker.columns[0] in (name, column_name(table, name))
        for table in part.added
        if len(table.frame) == signal.length
        for name in table.frame
    )


def _repeats_marker(event: Event, signal: Continuous) -> bool:
    return event.runs and signal.marker is not None and event.table.name in signal.marker


def _best(events: Events) -> Odds:
    return max((event.odds for event in events.values()), default=Odds.UNLIKELY)


def _wants_threshold(events: Events, second: Contents, choices: Choices) -> bool:
    given = choices.settings
    if given.cut in ("whole", "pieces"):
        return False
    if given.cut == "threshold" or given.threshold_signal not in ("auto", None):
        return True
    if given.threshold != "auto" or choices.is_guess("threshold_signal"):
        return True
    if given.threshold_signal is None or not choices.is_open("events"):
        return False
    clocks = filter(None, map(clock_of, second.tables))
    signal = any(is_sampled(clock.times) for clock in clocks) or any(
        isinstance(source, Continuous) for source in second.sources.values()
    )
    return signal and _best(events) == Odds.UNLIKELY


def _traces(own: Contents, second: Contents, timeline: Timeline) -> dict[str, Trace]:
    recording, length = timeline.recording, getattr(timeline.recording, "length", 0)
    found = [
        (name, replace(trace, second=True))
        for name, trace in traces_in(second.tables, second.sources, length)
    ]
    found += traces_in(own.tables, own.sources, length)
    if isinstance(recording, Continuous):
        found += [
            (n, Trace((recording, row), own=True)) for row, n in enumerate(recording.channels)
        ]
        if recording.marker is not None and recording.marker.dtypes.iloc[0].kind in "biuf":
            found.append(
                (recording.marker.columns[0], Trace(recording.marker.iloc[:, 0], own=True))
            )
    return dict(zip(distinct([name for name, _ in found]), (t for _, t in found), strict=True))
