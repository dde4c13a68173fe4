"""Rows of cells as people save them: titles above the header, units below it, stray blanks."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from neuroweft.errors import InputError
from neuroweft.io.readers.cells import MISSING, as_number, is_number, uniform
from neuroweft.io.readers.contents import Contents, Sheet, Table
from neuroweft.io.readers.recording import distinct

SAMPLE_ROWS = 200
_UNITS = {"V", "mV", "uV", "μV", "mm", "N"}


@dataclass(frozen=True)
class Head:
    """What the first rows say: where the data starts, and what its columns are called."""

    start: int
    names: list[str] | None
    numeric: frozenset[int]
    rate: float | None = None
    unit: str = ""


def find_head(rows: list[list[str]]) -> Head:
    """Read the first rows, given as stripped text."""
    used = [index for index, row in enumerate(rows) if any(row)]
    if not used:
        raise InputError("It has no rows. Export it again.")
    body = [rows[index] for index in used[min(len(used) * 2 // 3, len(used) - 1) :]]
    votes: Counter[int] = Counter()
    for row in body[-30:]:
        votes.update({c: 1 if is_number(v) else -1 for c, v in enumerate(row) if v not in MISSING})
    numeric = frozenset(column for column, lead in votes.items() if lead > 0)
    usual, width = np.median([_filled(row) for row in body]), max(map(len, body))
    full = [i for i in used if _filled(rows[i]) > usual / 2] or used
    pairs = zip(full, [*full[1:], full[-1]], strict=True)
    first = next((i for i, j in pairs if _starts_data(rows[i], rows[j], numeric)), full[-1] + 1)
    above = [i for i in full if i < first and _filled(rows[i]) <= width + 1 and _names(rows[i])]
    if not numeric and not any(row[:1] == rows[full[0]][:1] for row in rows[full[0] + 1 :]):
        above = full[:1]  # a table of words: its header is the row that never recurs
    if not above:
        return Head(full[0], None, numeric)
    header = max(above, key=lambda i: (len(set(rows[i]) - {""}), _words(rows[i]), i))
    start = header + 1
    while numeric and start < first and not any(map(is_number, rows[start])):
        start += 1
    units = {cell for row in rows[header + 1 : start] for cell in row} & _UNITS
    unit = units.pop() if len(units) == 1 else ""
    return Head(start, rows[header], numeric, _stated_rate(rows[:header], rows[header]), unit)


def _filled(row: list[str]) -> int:
    return len(row) - row.count("")


def _words(row: list[str]) -> int:
    return _filled(row) - sum(map(is_number, row))


def _starts_data(row: list[str], following: list[str], numeric: frozenset[int]) -> bool:
    def fits(cells: list[str]) -> bool:
        return all(is_number(v) or v in MISSING for c, v in enumerate(cells) if c in numeric)

    return fits(row) and fits(following) and (_is_ruler(following) or not _is_ruler(row))


def _is_ruler(row: list[str]) -> bool:
    """Whether a row's numbers rise evenly, as the times in the header of a wide table do."""
    steps = np.diff([as_number(cell) for cell in row if is_number(cell)])
    least = 2 if not is_number(row[0]) else 4
    return len(steps) >= least and steps.min() > 0 and np.ptp(steps) < 0.35 * steps.max()


def _names(row: list[str]) -> bool:
    """Whether a row could be a header, rather than data with a slip in it."""
    numbers = [cell for cell in row if is_number(cell)]
    return _is_ruler(row) or (
        len(numbers) < _filled(row)
        and len(set(numbers)) == len(numbers)
        and all(map(str.isdigit, numbers))
    )


def _stated_rate(above: list[list[str]], header: list[str]) -> float | None:
    """Vicon puts the rate alone on a row; other programs name it."""
    for row in above:
        if header[:2] == ["Frame", "Sub Frame"] and _filled(row) == 1 and is_number(row[0]):
            return as_number(row[0]) or None
        named = r"sampl\w*[ _]?(?:rate|freq\w*)\W*(?:hz\W*)?(\d+(?:\.\d+)?)\s*(?:hz)?\s*$"
        if found := re.search(named, " ".join(row).lower()):
            return float(found[1]) or None
    return None


def tidy(frame: pd.DataFrame, head: Head) -> Sheet:
    """Name the columns of the rows below the head, and make each all numbers or all text."""
    names = head.names or []
    if frame.iloc[:, len(names) :].notna().any(axis=None) and names:
        if frame.shape[1] > len(names) + 1 or not frame[0].is_unique:
            raise InputError(
                f"Its header has {len(names)} names, but rows have {frame.shape[1]} values. Name"
                " every column, and use a separator that no value contains."
            )
        names = ["", *names]  # R leaves its row names without a heading
    worded = [index for index, name in enumerate(names[:3]) if name and not is_number(name)]
    if worded and all(frame[index].dtype.kind not in "biuf" for index in worded):
        again = np.all([frame[index] == names[index] for index in worded], axis=0)
        frame = frame[~again] if again.any() else frame  # the header again, from joined files
    titles = [*names, *[""] * (frame.shape[1] - len(names))]
    columns = [
        (title, uniform(column, title or str(index + 1)))
        for index, (title, (_, column)) in enumerate(zip(titles, frame.items(), strict=True))
    ]
    columns = [(title, column) for title, column in columns if title or column.notna().any()]
    if not columns or frame.empty:
        raise InputError("It has no rows of data. Export it again.")
    blank = "column {}" if names else "{}"
    named = distinct([title or blank.format(n) for n, (title, _) in enumerate(columns, 1)])
    frame = pd.DataFrame(dict(zip(named, (c for _, c in columns), strict=True)), copy=False)
    if frame.iloc[:, -1].hasnans or frame.iloc[:, 0].hasnans:
        frame = frame.dropna(how="all")
    return Sheet(
        frame.reset_index(drop=True), bool(names), head.rate, dict.fromkeys(named, head.unit)
    )


def contents_of(sheets: dict[str, Sheet]) -> Contents:
    """Each sheet may be the data, or the labels or events of other data."""
    ranked = sorted(sheets, key=lambda name: -sheets[name].frame.size)
    tables = [Table(name if len(sheets) > 1 else "", sheets[name].frame) for name in sheets]
    return Contents({name: sheets[name] for name in ranked}, tables)
