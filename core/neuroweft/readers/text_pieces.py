"""Parse a long table in pieces, which uses every core and leaves room to stop."""

import io
from itertools import pairwise
from mmap import mmap
from typing import Any

import pandas as pd

from neuroweft.parallel import gather
from neuroweft.tasks import Progress, Task

Text = bytes | mmap
PIECE_BYTES = 1 << 23
_ROW_BYTES = 1 << 12


def line_end(text: Text, start: int) -> int:
    return text.find(b"\n", start) + 1 or len(text)


def parsed(text: Text, skiprows: int, **options: Any) -> Task[pd.DataFrame]:
    """What ``pandas.read_csv`` gives for the whole text, with ``header=None`` and ``names``."""

    def piece(start: int, end: int) -> Task[pd.DataFrame]:
        yield Progress(0.0)
        if (
            start
            and _first_row_cells(text[start : line_end(text, start + _ROW_BYTES)], options) > width
        ):
            raise pd.errors.ParserError("pandas would take the surplus cells for an index")
        content = io.BytesIO(text[start:end])
        return pd.read_csv(content, skiprows=0 if start else skiprows, **options)

    cuts, width = [0], len(options["names"])
    size = PIECE_BYTES * min(4, 1 + width // 100)  # each column costs a piece some set-up
    while cuts[-1] < len(text):
        cuts.append(line_end(text, cuts[-1] + size))
    if len(cuts) > 2:
        try:
            frames = yield from gather([piece(*ends) for ends in pairwise(cuts)], "Reading part")
        except pd.errors.ParserError:
            frames = []
        if frames := [frame for frame in frames if len(frame)]:
            return _joined(frames)
    # Also where a cut fell within quotes, or a row is too long and the error must name its line.
    return (yield from piece(0, len(text)))


def _first_row_cells(text: bytes, options: dict[str, Any]) -> int:
    if not text.strip():
        return 0
    layout = {name: options[name] for name in ("sep", "skipinitialspace") if name in options}
    return pd.read_csv(io.BytesIO(text), header=None, nrows=1, dtype=object, **layout).shape[1]


def _joined(frames: list[pd.DataFrame]) -> pd.DataFrame:
    for name in frames[0].select_dtypes("category"):
        words = list(dict.fromkeys(w for frame in frames for w in frame[name].cat.categories))
        for frame in frames:
            frame[name] = frame[name].cat.set_categories(words)
    return pd.concat(frames, ignore_index=True)
