"""Lines of unequal length, each with the spike times of a trial or of a unit."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from itertools import takewhile

import numpy as np

from neuroweft.arrays import Array
from neuroweft.errors import InputError
from neuroweft.io.readers.cells import MISSING, as_number, is_number
from neuroweft.io.readers.contents import Contents
from neuroweft.io.readers.head import Row, trimmed
from neuroweft.io.readers.nodes import cell
from neuroweft.io.readers.tree import survey
from neuroweft.tasks import Progress, Task

_GLANCE = 300


def are_trains(rows: list[Row]) -> bool:
    """Whether numbers rise along each of these first rows, and the rows end where they like."""
    lines = [line for row in rows if (line := trimmed(row))]
    lengths = Counter(map(len, lines[_titles(lines) :]))
    if max(lengths, default=0) < 4 or max(lengths.values()) > 0.8 * lengths.total():
        return False
    first = int(_have_names(lines[_titles(lines) :]))
    found = [[as_number(c) for c in line[first:_GLANCE] if is_number(c)] for line in lines]
    rising = [bool((np.diff(times) >= 0).all()) for times in found if len(times) > 2]
    return all(rising) and len(rising) >= max(2, len(lines) / 5)


def trains_in(rows: Iterable[Row], sample: list[Row], count: int) -> Task[Contents]:
    """A vector for each of ``count`` rows. An empty row stands for no spikes."""
    skipped = _titles(sample)
    named = int(_have_names([trimmed(row) for row in sample[skipped:] if any(row)]))
    trains, names = [], []
    for number, row in enumerate(rows):
        if number >= skipped and (any(row) or not named):
            trains.append(_numbers(trimmed(row)[named:], number))
            names += row[:named]
        yield Progress(number / count)
    filled = np.flatnonzero([train.size or named for train in trains])
    notes = []
    if len(filled) > 2 and (np.diff(filled) == 2).all():  # set with a blank line after each
        trains = [trains[index] for index in filled]
        notes.append("Every other line is empty, and those were skipped.")
    elif filled[-1] < len(trains) - 1:
        notes.append(f"Empty lines at the end were skipped ({len(trains) - 1 - filled[-1]}).")
        trains = trains[: filled[-1] + 1]
    if empty := sum(not train.size for train in trains):
        notes.append(f"Lines without times were read as having no spikes ({empty:,} in all).")
    tree = {"spike times": cell(trains)} | ({"line": np.array(names)} if named else {})
    return replace(survey(tree), notes=notes)


def _titles(rows: list[Row]) -> int:
    """How many rows of text, with the empty ones around them, come before the first times."""

    lines = [line for row in rows if (line := trimmed(row[:_GLANCE]))]
    named = int(sum(not is_number(line[0]) for line in lines) > 0.8 * len(lines))

    def is_title(row: Row) -> bool:
        values = trimmed(row[:_GLANCE])[named:]
        return not (values and all(map(is_number, values[:1] + values[-1:])))

    above = list(takewhile(is_title, rows))
    return len(above) if any(map(any, above)) else 0


def _have_names(lines: list[Row]) -> bool:
    """Whether each line starts with a word, or with its own number."""
    firsts = [line[0] for line in lines if line]
    counted = [[str(n) for n in range(start, start + len(firsts))] for start in (0, 1)]
    return not any(map(is_number, firsts)) or (len(firsts) > 2 and firsts in counted)


def _numbers(cells: Row, line: int) -> Array:
    try:
        return np.array([as_number(text) for text in cells if text not in MISSING], float)
    except ValueError as error:
        stray = next(text for text in cells if not is_number(text) and text not in MISSING)
        raise InputError(f"Line {line + 1:,} has “{stray}” among its times. Correct it.") from error
