"""What a file says of the ways in which its data repeats."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from neuroweft.io import roles
from neuroweft.io.mapping.arrays.ways import Layout, Way
from neuroweft.io.mapping.clocks import words
from neuroweft.io.mapping.events import names_events
from neuroweft.io.mapping.names import are_electrodes, are_words, name_parts, role_said, word_for
from neuroweft.io.mapping.vectors import column_name, is_label, marks_samples, role_in
from neuroweft.io.readers.contents import Table

ONE_CHANNEL, MATLAB_ORDER, UNTIMED = "one channel", "MATLAB's order", "untimed labels"
"""Clues of these kinds settle no role, and only cast doubt on a convention."""
_COUNTING = {"n", "num", "number", "nb", "no", "count", "per"}
_SAID = {
    roles.TIME: (roles.TIME, "times"),
    roles.MARKER: (roles.TIME, "markers"),
    roles.CHANNEL: (roles.CHANNEL, "channel names"),
    roles.CHANNEL_COLUMN: (roles.CHANNEL, "values for channels"),
    roles.LABEL: (roles.LABEL, "labels"),
}


@dataclass(frozen=True)
class Clue:
    """A role for one ``way``, or for whichever is this long.

    A vector of labels may run along any way that makes up the trials: it has the role LABEL.
    A length is ``counted`` if a number in the file states it. Values that never repeat may as well
    be names of channels, so their clue is ``weak``.
    """

    role: str
    sentence: str
    length: int = 0
    way: Way | None = None
    counted: bool = False
    vector: str = ""
    weak: bool = False

    def points_to(self, way: Way) -> bool:
        return way is self.way or way.length == self.length


def clues_to(layout: Layout, tables: Sequence[Table], scalars: Mapping[str, float]) -> list[Clue]:
    vectors = [*_in_vectors(layout, tables), *_untimed_labels(tables)]
    return [*_in_names(layout), *vectors, *_in_counts(scalars)]


def doubts_from(path: Path, variable: str) -> Iterator[Clue]:
    parts = name_parts([path.stem])
    numbered = (index for index, (part,) in enumerate(parts) if re.search(r"\d", part))
    if any(role_said(word_for(parts, index)) == roles.CHANNEL for index in numbered):
        yield Clue(ONE_CHANNEL, "The file is named after one channel.")
    leaf = variable.rpartition("/")[2]
    if role_said(leaf) == roles.TRIAL and leaf.lower().endswith("s"):
        yield Clue(ONE_CHANNEL, "The variable is named after several trials.")
    if path.suffix.lower() == ".mat":
        yield Clue(MATLAB_ORDER, "In MATLAB, trials often come last.")


def said_by(way: Way) -> Clue | None:
    if role := role_said(way.word):
        return Clue(role, f"It is called “{way.word}”.", way=way)
    if len(way.levels) and are_electrodes(map(str, way.levels)):
        return Clue(roles.CHANNEL, "These are names of electrodes.", way=way)
    return None


def _in_names(layout: Layout) -> Iterator[Clue]:
    for way in layout.ways:
        patterns = {re.sub(r"[-\d.]+", "", str(level)) for level in way.levels}
        if clue := said_by(way):
            yield clue
        elif not way.outer and len(patterns) > way.length / 2 > 0.5:
            yield Clue(roles.CHANNEL, "The file gives each a name.", way=way)
        elif way.ragged and not way.outer and len(layout.axes) < 3:
            yield Clue(roles.TIME, "Its length varies.", way=way)


def _in_vectors(layout: Layout, tables: Sequence[Table]) -> Iterator[Clue]:
    matrix = len(layout.ways) == 2 and not layout.outer
    for table in tables:
        if names_events(table) and len(table.frame) not in (way.length for way in layout.ways):
            yield Clue(roles.EVENTS, "The file has events.")
        for name, column in table.frame.items():
            role, given = role_in(table, name), name in table.roles
            if role == roles.LABEL and not given:
                if matrix and (marks_samples(column) or _is_held(column, layout)):
                    role = roles.MARKER
                # Events that are as many as a matrix has rows do not make those rows trials.
                elif not is_label(column) or (matrix and names_events(table)):
                    continue
            if role in _SAID:
                meant, what = _SAID[role]
                sentence = f"“{column_name(table, name)}” has {len(column):,} {what}."
                said = role_said(column_name(table, name)) in (roles.TRIAL, roles.LABEL)
                weak = meant == roles.LABEL and not (given or said) and column.is_unique
                yield Clue(meant, sentence, len(column), vector=name, weak=weak)
                if weak and column.dtype.kind not in "biuf" and are_words(map(str, column)):
                    yield Clue(ONE_CHANNEL, f"“{name}” may name channels.", len(column), weak=True)


def _untimed_labels(tables: Sequence[Table]) -> Iterator[Clue]:
    """Labels with no times of events beside them belong to trials that follow each other."""
    for table in tables:
        for name, column in list(table.frame.items())[:20]:
            said = role_said(name) == roles.LABEL or name.lower() in ("y", "label", "labels")
            if said and is_label(column) and not column.is_unique and not _has_rising(table):
                yield Clue(UNTIMED, f"“{name}” has {len(column):,} labels.", len(column), weak=True)


def _has_rising(table: Table) -> bool:
    return any(c.is_monotonic_increasing and c.is_unique for _, c in table.frame.items())


def _is_held(column: pd.Series, layout: Layout) -> bool:
    """Whether a code stays as it is for long stretches, along by far the longer axis."""
    changes = np.count_nonzero(np.diff(column.factorize()[0]))
    return (
        max(int(changes), min(way.length for way in layout.ways)) <= len(column) / 20
        and int(changes) > 2
    )


def _in_counts(scalars: Mapping[str, float]) -> Iterator[Clue]:
    for path, value in scalars.items():
        name = path.rpartition("/")[2]
        said = words(name)
        if "per" in said:
            said = said[: said.index("per") + 1]
        elif len(said) == 1 and said[0].startswith("n") and not role_said(said[0]):
            said = ["n", said[0].removeprefix("n").removeprefix("b")]
        role = role_said(" ".join(word for word in said if word not in _COUNTING))
        if role and _COUNTING.intersection(said) and value > 1 and value.is_integer():
            yield Clue(role, f"“{name}” is {value:,.0f}.", int(value), counted=True)
