"""An event, whatever it came from: a column of times in a table that may also tell their kinds."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np
import pandas as pd

from neuroweft.arrays import Array
from neuroweft.data.trials import class_name
from neuroweft.io.choices import require
from neuroweft.io.mapping.clocks import words
from neuroweft.io.readers.contents import Table

STOPS = {"stop", "end", "off", "offset", "offsets", "ends", "stops"}
STARTS = {"start", "starts", "on", "onset", "onsets", "begin", "strike", "contact", "touchdown"}
TIMES = {"time", "times", "timestamp", "timestamps", "latency", "events", "t"} | STARTS | STOPS
MARKS = {"event", "events", "marker", "markers", "trigger", "triggers", "trig", "stim", "stims"}
MARKS |= {"ttl", "cue", "cues"}
OWN_SAMPLES = "own samples"
"""The unit of events that were found at the recording's own samples."""


class Odds(IntEnum):
    """How much speaks for some numbers being the times of events."""

    UNLIKELY = 0
    POSSIBLE = 1
    NAMED = 2
    STATED = 3


@dataclass(frozen=True, eq=False)
class Event:
    """A column of times, in all rows or in those of the kinds in ``only``.

    ``kinds`` is the column that tells kinds apart, and ``unit`` that of the times where it is
    known. Events that are ``runs`` of a marker have the columns start and stop, and were made of
    the recording's ``channels``, if of any. ``second`` says that they come from the second file.
    """

    table: Table
    column: str
    odds: Odds
    kinds: str = ""
    only: tuple[str, ...] = ()
    unit: str | None = None
    runs: bool = False
    channels: tuple[str, ...] = ()
    second: bool = False

    @cached_property
    def rows(self) -> pd.DataFrame:
        frame = self.table.frame
        if not self.only:
            return frame
        names = {kind: spelling(kind) for kind in frame[self.kinds].dropna().unique()}
        wanted = set(map(spelling, self.only))
        return frame[frame[self.kinds].isin([k for k, name in names.items() if name in wanted])]

    @property
    def times(self) -> Array:
        return self.rows[self.column].to_numpy(float, na_value=np.nan)

    def kind_names(self) -> list[str]:
        return list(map(class_name, self.rows[self.kinds].dropna().unique())) if self.kinds else []

    def says(self, wanted: set[str]) -> bool:
        return not wanted.isdisjoint(words(self.only[0] if self.only else self.column))


def spelling(label: object) -> str:
    """What "Left" and "left" share. One or two letters may well differ by their case alone."""
    name = class_name(label)
    return name.casefold() if len(name) > 2 else name


def names_events(table: Table) -> bool:
    said = (word for name in (table.name, *table.frame) for word in words(name))
    return bool(table.seconds) or not TIMES.isdisjoint(said)


def full_name(name: str, events: Mapping[str, Event]) -> str:
    """An event may go by its column alone, or by its table, which stands for its likeliest."""
    name = name.removeprefix("/")
    if name in events:
        return name
    short = [full for full in events if full.endswith(f"/{name}")]
    short += [full for full in events if f"/{name}/" in f"/{full}"]
    require("event", [] if short else [name], events)
    return short[0]


def find_event(name: str, events: Mapping[str, Event]) -> Event:
    return events[full_name(name, events)]
