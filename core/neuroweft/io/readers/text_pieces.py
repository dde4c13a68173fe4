"""Parse a long table in pieces, which uses every core and leaves room to stop.

Fresh memory is slow to claim, so each piece's numbers move at once to their place in one block.
"""

import io
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from mmap import mmap
from typing import Any

import numpy as np
import pandas as pd

from neuroweft.arrays import Array
from neuroweft.parallel import gather
from neuroweft.tasks import Progress, Task, portion
from neuroweft.threads import thread_count

Text = bytes | mmap
PIECE_BYTES = 1 << 23
_COUNTED_BYTES = 1 << 19


class _Stretch(io.RawIOBase):
    """A part of the text as a file, without a copy of it."""

    def __init__(self, text: Text, start: int, end: int) -> None:
        self._text, self._start, self._end = text, start, end

    def read(self, size: int = -1) -> bytes:
        start = self._start
        self._start = self._end if size < 0 else min(start + size, self._end)
        return self._text[start : self._start]


@dataclass(frozen=True)
class _Piece:
    """Some rows. Columns of floats or integers lie in ``cells``, as (column, row)."""

    dtypes: Array
    cells: Array
    others: pd.DataFrame

    @classmethod
    def moved(cls, frame: pd.DataFrame, room: Array) -> "_Piece":
        dtypes, cells = frame.dtypes.to_numpy(), room[:, : len(frame)]
        left = np.ones(len(dtypes), bool)
        for dtype in np.dtype(np.float64), np.dtype(np.int64):
            alike = np.array([each is dtype for each in dtypes])
            cells.view(dtype)[alike] = frame.loc[:, alike].to_numpy(dtype).T
            left &= ~alike
        return cls(dtypes, cells, frame.loc[:, left])

    def column(self, index: int) -> pd.Series:
        if index in self.others:
            return self.others[index]
        return pd.Series(self.cells[index].view(self.dtypes[index]), copy=False)


def line_end(text: Text, start: int) -> int:
    return text.find(b"\n", start) + 1 or len(text)


def parsed(text: Text, skiprows: int, width: int, **options: Any) -> Task[pd.DataFrame]:
    """What ``pandas.read_csv`` gives for the whole text, in columns numbered up to ``width``."""
    options |= {"header": None, "names": range(width)}
    if len(text) > PIECE_BYTES:
        cuts, size = [0], max(PIECE_BYTES, len(text) // (3 * thread_count()))
        while cuts[-1] < len(text):
            cuts.append(line_end(text, cuts[-1] + size))
        with suppress(pd.errors.ParserError):
            return (yield from _in_pieces(text, list(pairwise(cuts)), skiprows, options))
    # Also where a cut fell within quotes, or a row is too long and the error must name its line.
    return pd.read_csv(_Stretch(text, 0, len(text)), skiprows=skiprows, **options)


def _in_pieces(
    text: Text, stretches: Sequence[tuple[int, int]], skiprows: int, options: dict[str, Any]
) -> Task[pd.DataFrame]:
    width = len(options["names"])
    counting = gather([_count_lines(text, *ends) for ends in stretches], "Counting rows, part")
    lines = yield from portion(counting, 0, 0)
    edges = np.cumsum([0, max(0, lines[0] - skiprows), *lines[1:]])
    if width * edges[-1] > len(text):
        raise pd.errors.ParserError("most rows are short or empty, and would waste the block")
    block = np.empty((width, edges[-1]))
    cells = PIECE_BYTES // 4 * min(5, 1 + width // 100)  # each column costs a piece some set-up

    def read(start: int, end: int, room: Array) -> Task[list[_Piece]]:
        skipped = 0 if start else skiprows
        if _starts_too_wide(_Stretch(text, start, end), skipped, options):
            raise pd.errors.ParserError("pandas would take the surplus cells for an index")
        pieces, done = [], 0
        content = _Stretch(text, start, end)
        for frame in pd.read_csv(
            content, skiprows=skipped, chunksize=1 + cells // width, **options
        ):
            if done + len(frame) > room.shape[1]:
                raise pd.errors.ParserError("rows end in something other than a line feed")
            if len(frame):
                pieces.append(_Piece.moved(frame, room[:, done:]))
                done += len(frame)
                yield Progress(done / room.shape[1])
        return pieces

    rooms = np.split(block, edges[1:-1], axis=1)
    tasks = [read(*ends, room) for ends, room in zip(stretches, rooms, strict=True)]
    pieces = [piece for each in (yield from gather(tasks, "Reading part")) for piece in each]
    if not pieces:
        raise pd.errors.ParserError("there are no rows")
    return (yield from portion(_joined(pieces, block), 1, 1, "Joining the parts"))


def _count_lines(text: Text, start: int, end: int) -> Task[int]:
    count = int(text[end - 1] != ord("\n"))
    for at in range(start, end, _COUNTED_BYTES):
        piece = np.frombuffer(text[at : min(end, at + _COUNTED_BYTES)], np.uint8)
        count += int(np.count_nonzero(piece == ord("\n")))
        yield Progress((at - start) / (end - start))
    return count


def _starts_too_wide(content: _Stretch, skiprows: int, options: dict[str, Any]) -> bool:
    layout = {name: options[name] for name in ("sep", "skipinitialspace") if name in options}
    surplus = [len(options["names"])]
    try:
        pd.read_csv(content, header=None, skiprows=skiprows, nrows=1, usecols=surplus, **layout)
    except ValueError:  # there is no such column
        return False
    return True


def _joined(pieces: Sequence[_Piece], block: Array) -> Task[pd.DataFrame]:
    gapless = sum(len(piece.others) for piece in pieces) == block.shape[1]
    first, columns = pieces[0], {}
    for index, dtype in enumerate(first.dtypes):
        if gapless and index not in first.others and all(p.dtypes[index] is dtype for p in pieces):
            columns[index] = block[index].view(dtype)
            continue
        parts = [piece.column(index) for piece in pieces]
        if dtype == "category":
            words = list(dict.fromkeys(word for part in parts for word in part.cat.categories))
            parts = [part.cat.set_categories(words) for part in parts]
        columns[index] = pd.concat(parts, ignore_index=True)
        yield Progress(index / len(block))
    return pd.DataFrame(columns, copy=False)
