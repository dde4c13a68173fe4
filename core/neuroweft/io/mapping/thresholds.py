"""Events where a signal crosses a level: a force, a photodiode or a trigger line."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from neuroweft.arrays import Array
from neuroweft.errors import InputError
from neuroweft.io.choices import Choices, require
from neuroweft.io.mapping.columns import is_numeric
from neuroweft.io.mapping.event_lists import Events, clock_of, run_events
from neuroweft.io.mapping.events import Event, Odds
from neuroweft.io.mapping.markers import channel_values, stretches
from neuroweft.io.mapping.timeline import Timeline
from neuroweft.io.mapping.vectors import column_name
from neuroweft.io.readers.contents import Source, Table
from neuroweft.io.readers.recording import Continuous
from neuroweft.tasks import Task

THRESHOLD = "threshold"
_FEWEST_SAMPLES = 20


@dataclass(frozen=True, eq=False)
class Trace:
    """A column, or a signal and a channel's number. ``own`` ones have the recording's samples."""

    values: pd.Series | tuple[Continuous, int]
    clock: Event | None = None
    own: bool = False
    second: bool = False


def traces_in(
    tables: Sequence[Table], sources: Mapping[str, Source], length: int
) -> Iterator[tuple[str, Trace]]:
    """The signals of a file that have a clock, or as many samples as the recording."""
    for table in tables:
        clock = clock_of(table)
        if len(table.frame) >= _FEWEST_SAMPLES and (clock or len(table.frame) == length):
            for name, column in table.frame.items():
                if is_numeric(column) and not (clock and name == clock.column):
                    yield column_name(table, name), Trace(column, clock, own=clock is None)
    for name, source in sources.items():
        if isinstance(source, Continuous) and (source.rate or source.clock is not None):
            for row, channel in enumerate(source.channels):
                yield channel if source.named else f"{name} {channel}", Trace((source, row))


def crossings(traces: Mapping[str, Trace], timeline: Timeline, choices: Choices) -> Task[Events]:
    """The stretches in which the chosen signal is past the level: each has a start and a stop."""
    if not traces:
        raise InputError("There is no signal to set a threshold on. Choose a second file with one.")
    question = "On which signal is the threshold that starts a trial?"
    name = choices.ask("threshold_signal", question, next(iter(traces)), list(traces))
    if name is None:
        raise InputError(f"{question} Choose one, or another way to cut.")
    require("signal", [name], traces)
    trace = traces[name]
    for item in [item for item in choices.spare if f"/{item}".endswith(f"/{name}")]:
        del choices.spare[item]
    values, clock = yield from _read(trace)
    rows = np.flatnonzero(np.isfinite(values))
    values = values[rows]
    if not len(values) or not np.ptp(values):
        raise InputError(f"“{name}” never changes. Choose another signal for the threshold.")
    rising = choices.pick("crossing") == "rising"
    sign, low, high = 1 if rising else -1, values.min(), values.max()
    question = f"“{name}” runs from {low:.4g} to {high:.4g}. Which level starts a trial?"
    level = choices.ask("threshold", question, float(f"{(low + high) / 2:.3g}"))
    starts, stops = past_level(sign * values, sign * level)
    runs = pd.DataFrame({"start": rows[starts], "stop": rows[stops - 1] + 1})
    events = run_events(THRESHOLD, runs, clock, Odds.STATED)
    if events and (pause := choices.pick("shortest_pause")):
        begun, ended = (timeline.places(event) for event in events.values())
        apart = begun[1:] - ended[:-1] >= pause * timeline.per_second("to measure pauses")
        starts, stops = runs["start"][np.r_[True, apart]], runs["stop"][np.r_[apart, True]]
        runs = pd.DataFrame({"start": starts.to_numpy(), "stop": stops.to_numpy()})
    runs = runs[runs["start"] > rows[0]].reset_index(drop=True)  # that one began unseen
    passed = f"{'rose above' if rising else 'fell below'} {level:g}"
    if runs.empty:
        raise InputError(
            f"“{name}” never {passed}: it runs from {low:.4g} to {high:.4g}. Choose another level."
        )
    if clock is None:
        runs["stop"] = runs["stop"].where(runs["stop"] <= rows[-1])
    choices.notes.add(f"The events were the moments at which “{name}” {passed}.")
    events = run_events(THRESHOLD, runs, clock, Odds.STATED)
    return {name: replace(event, second=trace.second) for name, event in events.items()}


def past_level(values: Array, level: float) -> tuple[Array, Array]:
    """The stretches above a level. Noise starts no new one until halfway back to rest."""
    above = values > level
    starts, stops = stretches(above)
    if len(starts) < 2:
        return starts, stops
    halfway = (level + np.median(values[~above])) / 2
    rested = np.minimum.reduceat(values, starts)[:-1] <= halfway
    return starts[np.r_[True, rested]], stops[np.r_[rested, True]]


def _read(trace: Trace) -> Task[tuple[Array, Event | None]]:
    if isinstance(trace.values, pd.Series):
        return trace.values.to_numpy(float, na_value=np.nan), trace.clock
    signal, row = trace.values
    values = (yield from channel_values(signal, [row]))[0].astype(float)
    if trace.own:
        return values, None
    times = signal.clock
    if times is None:
        times = signal.start + np.arange(signal.length) / (signal.rate or 1)
    return values, Event(Table("", pd.DataFrame({"time": times}), ("time",)), "time", Odds.STATED)
