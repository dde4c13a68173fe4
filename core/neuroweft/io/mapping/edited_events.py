"""A recording's events after the user has moved, added or deleted some."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from neuroweft.arrays import Array
from neuroweft.data.trials import class_name
from neuroweft.io.fields.event_edit import EventEdit

_NEAR_SECONDS = 2e-6


@dataclass(frozen=True, eq=False)
class Marks:
    """Events at their ``places`` on the timeline, each first at its ``origins``.

    ``numbers`` are their rows in the file's list. Those that were added count down from -1, and
    keep their number through later edits.
    """

    places: Array
    origins: Array
    numbers: Array
    kinds: Array

    @classmethod
    def of(cls, places: Array, kinds: pd.Series | None = None) -> "Marks":
        names = np.full(len(places), "", object)
        if kinds is not None:
            codes, values = pd.factorize(kinds)
            names = np.array([*map(class_name, values), ""], object)[codes]
        return cls(places.astype(float), places.astype(float), np.arange(len(places)), names)

    def __getitem__(self, rows: Array) -> "Marks":
        return Marks(self.places[rows], self.origins[rows], self.numbers[rows], self.kinds[rows])


@dataclass(eq=False)
class Editor:
    """Applies one recording's edits in turn. A place is ``rate`` times the time since ``start``.

    It keeps the ``marks`` that bound trials, and the indices of the edits that were ``applied``.
    """

    edits: Sequence[EventEdit] = ()
    start: float = 0.0
    rate: float = 1.0
    marks: dict[str, Marks] = field(default_factory=dict)
    applied: set[int] = field(default_factory=set)

    def edited(self, name: str, marks: Marks) -> Marks:
        """The events of a list of their own."""
        known, marks = set(marks.kinds), marks[np.arange(len(marks.places))]
        for index, edit in self._of(name):
            if edit.at is None and edit.kind in known | {""}:
                place = self._place(edit.to)
                marks = Marks(
                    np.append(marks.places, place),
                    np.append(marks.origins, place),
                    np.append(marks.numbers, -1 - index),
                    np.append(marks.kinds, edit.kind),
                )
            elif (row := self._find(edit, marks)) is None:
                continue
            elif edit.to is None:
                marks = marks[np.arange(len(marks.places)) != row]
            else:
                marks.places[row] = self._place(edit.to)
            self.applied.add(index)
        self.marks[name] = marks
        return marks

    def edited_beside(self, name: str, places: Array, starts: Array) -> Array:
        """The events of which each of these sorted starts has one, or else NaN."""
        marks = Marks.of(places)
        for index, edit in self._of(name):
            row = self._find(edit, marks)
            if edit.at is None:
                row = int(np.searchsorted(starts, self._place(edit.to))) - 1
            if row is not None and row >= 0:
                marks.places[row] = self._place(edit.to)
                self.applied.add(index)
            elif any(later.to is None and later.event != name for later in self.edits[index:]):
                self.applied.add(index)  # it went with its start, which was deleted afterwards
        self.marks[name] = marks
        return marks.places

    def _of(self, name: str) -> list[tuple[int, EventEdit]]:
        return [(index, edit) for index, edit in enumerate(self.edits) if edit.event == name]

    def _place(self, time: float | None) -> float:
        return np.nan if time is None else (time - self.start) * self.rate

    def _find(self, edit: EventEdit, marks: Marks) -> int | None:
        distances = np.abs(marks.places - self._place(edit.at))
        near = distances <= (0.5 if self.rate > 1 else _NEAR_SECONDS * self.rate)
        rows = np.flatnonzero(near & ((marks.kinds == edit.kind) | (not edit.kind)))
        return int(rows[distances[rows].argmin()]) if len(rows) else None
