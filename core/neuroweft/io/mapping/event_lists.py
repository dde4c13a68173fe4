"""List all that could be the events of a recording, the likeliest first."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from neuroweft.arrays import Array
from neuroweft.io.mapping.clocks import unit_in, words
from neuroweft.io.mapping.columns import LABEL, TIME, TRIAL, is_numeric, named
from neuroweft.io.mapping.events import MARKS, OWN_SAMPLES, STARTS, STOPS, TIMES, Event, Odds
from neuroweft.io.mapping.markers import is_stepwise, is_switch, runs_of, runs_of_ones
from neuroweft.io.mapping.timeline import Timeline
from neuroweft.io.readers.contents import Family, Source, Table
from neuroweft.io.roles import EVENTS

MARKER, ONES = "marker", "columns of ones"
MOST_KINDS = 30
IN_SECONDS = "in seconds"
"""The attribute of a frame that names the columns which were converted to seconds."""
CODES = MARKS | {"code", "codes", "type", "kind", "value", "name", "description", "id"}
"""Words for a column that tells what happened, where others tell the condition of a trial."""
_LENGTHS = {"reaction", "response", "rt", "duration", "durations", "dur", "delay", "interval"}
_MANY_SAMPLES = 200
_MOST_COLUMNS = 200

Events = dict[str, Event]


def ranked(events: Mapping[str, Event]) -> Events:
    """Likely events of a second file come first, since it was chosen for them."""

    def rank(name: str) -> tuple[bool, int, bool]:
        event = events[name]
        return not (event.second and event.odds >= Odds.NAMED), -event.odds, not event.second

    return {name: events[name] for name in sorted(events, key=rank)}


def events_in(tables: Sequence[Table], timeline: Timeline) -> Events:
    found: Events = {}
    for table in tables:
        found |= _of_table(table, timeline) | _by_rows(table, timeline)
    return _stacked(found, timeline) | found


def run_events(name: str, runs: pd.DataFrame, like: Event | None, odds: Odds) -> Events:
    """The events of a marker, whose runs are in rows of ``like``, or else in own samples."""
    if like is not None:
        times = np.append(like.times, np.nan)
        runs = runs.assign(start=times[runs["start"]], stop=times[runs["stop"]])
    seconds = ("start", "stop") if like and like.column in like.table.seconds else ()
    kinds = "" if runs.columns[0] == "start" else str(runs.columns[0])
    unit = OWN_SAMPLES if like is None else like.unit
    start = Event(Table(name, runs, seconds), "start", odds, kinds, unit=unit, runs=True)
    both = {f"{name}/start": start, f"{name}/stop": replace(start, column="stop")}
    return both | _by_kind(start) if len(runs) else {}


def marked_in(frame: pd.DataFrame, like: Event | None, odds: Odds) -> Events:
    """The events of the columns that hold codes or ones, sample by sample."""
    found: Events = {}
    names = [name for name in list(frame)[:_MOST_COLUMNS] if is_stepwise(frame[name])]
    switches = [name for name in names if is_switch(frame[name])]
    if len(switches) > 1:
        found |= run_events(ONES, runs_of_ones(frame[switches]), like, odds)
    for name in names:
        said = not (MARKS | LABEL).isdisjoint(words(name))
        own = Odds.POSSIBLE if name in switches and len(switches) > 1 else odds
        found |= run_events(name, runs_of(frame[[name]]), like, Odds.NAMED if said else own)
    return found


def cells_of_times(sources: Mapping[str, Source], tables: Sequence[Table]) -> list[Table]:
    """A table for each cell that holds a vector of times per kind. Words beside it name those."""
    found = []
    for name, cell in sources.items():
        if not isinstance(cell, Family) or cell.places.shape[1] != 1:
            continue
        vectors = [leaf.ravel() for leaf in cell.leaves if leaf.size <= max(leaf.shape, default=1)]
        if not len(cell.leaves) == len(vectors) <= 10 * MOST_KINDS or _LENGTHS & {*words(name)}:
            continue
        parent = name.rpartition("/")[0]
        beside = (c for table in tables if table.name == parent for _, c in table.frame.items())
        texts = [c for c in beside if len(c) == len(vectors) and not is_numeric(c) and c.is_unique]
        kinds = texts[0] if len(texts) == 1 else cell.places[:, 0] + 1
        frame = _one_list(dict(zip(kinds, vectors, strict=True)), "time")
        found.append(Table(name, frame, kinds="event"))
    return found


def unit_of(table: Table, name: str) -> str | None:
    return "s" if name in table.frame.attrs.get(IN_SECONDS, ()) else unit_in(name)


def clock_of(table: Table) -> Event | None:
    """The column that gives the time of each row, where the rows follow each other."""
    frame = table.frame
    name = next(iter(table.seconds), None) or named(frame, TIME)
    name = name or next((c for c in frame if words(c) and all(map(unit_in, words(c)))), None)
    if name is None and len(frame) > _MANY_SAMPLES and frame.columns[0].isdigit():
        name = frame.columns[0]
    if name is None or not is_numeric(frame[name]) or not frame[name].is_monotonic_increasing:
        return None
    return Event(table, name, Odds.UNLIKELY, unit=unit_of(table, name))


def is_sampled(times: Array) -> bool:
    """Whether these are the times of a signal's samples, far too many and close for trials."""
    steps = np.diff(times[:1000])
    return len(steps) > _MANY_SAMPLES and bool(0 < np.median(steps) < 0.05 or (steps == 1).all())


def _by_rows(table: Table, timeline: Timeline) -> Events:
    """A small matrix does not show by its shape whether its events are rows or columns."""
    frame = table.frame
    if not (1 < len(frame) <= 8 and frame.shape[1] > 1 and all(map(str.isdigit, frame))):
        return {}
    turned = pd.DataFrame(frame.to_numpy().T).rename(columns=lambda n: str(n + 1))
    events = _of_table(Table(f"{table.name} by rows".strip(), turned), timeline)
    named_times = (e for e in _of_table(table, timeline).values() if e.odds >= Odds.NAMED)
    upright = any(not e.only and (np.diff(e.times) >= 0).all() for e in named_times)
    return {
        name: replace(event, odds=min(event.odds, Odds.POSSIBLE if upright else Odds.NAMED))
        for name, event in events.items()
        if not event.only and (np.diff(event.times) > 0).all()
    }


def _of_table(table: Table, timeline: Timeline) -> Events:
    frame, clock = table.frame, clock_of(table)
    if frame.empty:
        return {}
    if len(frame) == getattr(timeline.recording, "length", 0) and not table.seconds:
        return marked_in(frame, None, Odds.POSSIBLE)
    if clock and not table.seconds and is_sampled(clock.times) and not clock.says(STARTS):
        marked = marked_in(frame.drop(columns=clock.column), clock, Odds.NAMED)
        return marked | {_name(table, clock.column): clock}
    numeric = [name for name in list(frame)[:_MOST_COLUMNS] if frame[name].dtype.kind in "iuf"]
    odds = {name: _odds(table, name, timeline) for name in numeric if frame[name].notna().any()}
    times = [name for name in odds if odds[name] > Odds.UNLIKELY]
    events = [
        Event(table, name, odds[name], _kinds(table, [name, *times]), unit=unit_of(table, name))
        for name in odds
    ]
    events.sort(key=lambda e: (-e.odds, e.says(STOPS), not e.says(STARTS), not e.says(TIMES)))
    found = {_name(table, event.column): event for event in events}
    if clock and not table.seconds:
        found = _with_states(found, clock)
    return found | _by_kind(events[0]) if times else found


def _name(table: Table, column: str) -> str:
    return f"{table.name}/{column}".removeprefix("/")


def _odds(table: Table, name: str, timeline: Timeline) -> Odds:
    if name in table.seconds or table.roles.get(name) == EVENTS:
        return Odds.STATED
    column = table.frame[name].dropna()
    said = set(words(table.name.rpartition("/")[2] if name.isdigit() else name))
    times, values = column.to_numpy(float), np.unique(column.to_numpy(float))
    if table.seconds or len(values) < len(times) / 4 or not np.isfinite(values).all():
        return Odds.UNLIKELY
    rises = len(values) > 1 and column.is_monotonic_increasing
    if (said & _LENGTHS and not (rises or said & STARTS)) or is_sampled(times):
        return Odds.NAMED if said & STARTS and rises else Odds.UNLIKELY
    of_channels = len(table.frame) == len(timeline.recording.channels)
    spread = len(values) > 1 and timeline.spans(times)
    if not name.isdigit() and (said & TIMES or (unit_in(name) and not of_channels)):
        plain = said & STARTS or all(word in TIMES or unit_in(word) for word in said)
        if not ((rises or spread or plain) and (len(values) > 1 or len(times) == 1)):
            return Odds.UNLIKELY
        # The times in a cell have no name but that of the cell.
        unnamed = table.kinds and (TIMES | MARKS).isdisjoint(words(table.name))
        return Odds.POSSIBLE if unnamed else Odds.NAMED
    counts = len(values) > 1 and (np.diff(values) == 1).all()
    if said & (TIMES | MARKS | {"cycles"}) and (spread or (rises and len(values) > 2)):
        if counts:
            return Odds.POSSIBLE if spread else Odds.UNLIKELY
        return Odds.NAMED if spread and len(values) >= len(times) / 3 else Odds.POSSIBLE
    if said & TRIAL and rises and spread and np.diff(values).min() > _MANY_SAMPLES / 10:
        return Odds.POSSIBLE  # too far apart to number the trials
    of_channels = of_channels and not (rises and spread and values[-1] > timeline.extent[1] / 2)
    if counts or of_channels or said & (TRIAL | LABEL) or len(values) < max(3, len(times) / 2):
        return Odds.UNLIKELY
    return Odds.POSSIBLE if spread or (rises and column.is_unique) else Odds.UNLIKELY


def _kinds(table: Table, times: Sequence[str]) -> str:
    return table.kinds or next(iter(kind_columns(table, times)), "")


def kind_columns(table: Table, times: Sequence[str]) -> list[str]:
    """The columns that could tell the kinds of events, the likeliest first."""
    frame = table.frame

    def could(name: str) -> bool:
        column = frame[name].iloc[:20_000].dropna()
        if name in times or _LENGTHS.intersection(words(name)) or named(frame[[name]], TRIAL):
            return False
        return column.nunique() > 1 and not (is_numeric(column) and (column % 1).any())

    names = filter(could, list(frame)[:_MOST_COLUMNS])
    return sorted(names, key=lambda name: (CODES.isdisjoint(words(name)), is_numeric(frame[name])))


def _by_kind(event: Event) -> Events:
    kinds = event.kind_names()
    if not 1 < len(kinds) <= MOST_KINDS:
        return {}
    typed = sorted((replace(event, only=(k,)) for k in kinds), key=lambda e: not e.says(STARTS))
    title = f"column {event.kinds}" if event.kinds.isdigit() else event.kinds
    return {f"{title}: {each.only[0]}": each for each in typed}


def _with_states(found: Events, clock: Event) -> Events:
    """Rows may be events, or may log the state of some lines whenever one of them changes."""
    frame, name = clock.table.frame.drop(columns=clock.column), _name(clock.table, clock.column)
    steps = np.diff(clock.times)
    if (
        len(steps) > _MANY_SAMPLES
        and np.ptp(np.percentile(steps, [5, 95])) <= np.median(steps) / 10
    ):
        if clock.says(STARTS) or name not in found:
            return found
        marked = marked_in(frame, clock, Odds.POSSIBLE)  # a slow signal, or very regular trials
        return marked | found | {name: replace(found[name], odds=Odds.POSSIBLE)}
    switches = frame[[column for column in frame if is_switch(frame[column])]]
    if switches.empty:
        return found
    on = switches.fillna(0).to_numpy() > 0
    alone = switches.shape[1] == sum(frame.nunique() > 1)
    one_each = switches.shape[1] > 1 and (on.sum(axis=1) == 1).all()
    edges = alone and not (on[1:] & on[:-1]).any() and not clock.says(STARTS)
    runs = runs_of_ones(switches, each_row=one_each)
    if (one_each and alone) or (edges and switches.shape[1] > 1):
        listed = {each: replace(event, odds=Odds.UNLIKELY) for each, event in found.items()}
        return run_events(ONES, runs, clock, Odds.NAMED) | listed
    doubtful = alone and not clock.says(STARTS) and (edges or switches.shape[1] > 1)
    ones = run_events(ONES, runs, clock, Odds.NAMED if doubtful else Odds.UNLIKELY)
    return ones | found if edges else found | ones


def _stacked(found: Events, timeline: Timeline) -> Events:
    """Vectors that lie side by side, as one list in which each is a kind."""
    families: dict[str, list[Event]] = defaultdict(list)
    for event in found.values():
        if event.runs or event.only or event.column.isdigit() or event.says(STOPS):
            continue
        times = event.times[np.isfinite(event.times)]
        pair = len(times) == 2 and times[0] < times[1] and timeline.spans(times)
        if Odds.UNLIKELY < event.odds < Odds.STATED or (pair and event.table.frame.size == 2):
            families[event.table.name].append(event)
    stacks: Events = {}
    for name, family in families.items():
        if len(family) > 1 and len({event.unit for event in family}) == 1:
            table = Table(name, _one_list({event.column: event.times for event in family}, "time"))
            odds = max(Odds.POSSIBLE, sorted(event.odds for event in family)[-2])
            stacks[_name(table, "*")] = Event(table, "time", odds, "event", unit=family[0].unit)
    return stacks


def _one_list(vectors: Mapping[object, Array], title: str) -> pd.DataFrame:
    kinds = pd.Series(list(vectors)).repeat([len(times) for times in vectors.values()])
    frame = pd.DataFrame({"event": kinds.to_numpy(), title: np.hstack([*vectors.values()]) * 1.0})
    return frame.dropna().sort_values(title, kind="stable", ignore_index=True)
