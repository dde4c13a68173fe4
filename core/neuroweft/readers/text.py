"""CSV, TSV and other delimited text."""

import csv
import io
import re
import warnings
from pathlib import Path
from typing import IO

import pandas as pd

from neuroweft.errors import InputError
from neuroweft.readers.cells import BLANKS, GROUPED, MISSING, as_text, is_number
from neuroweft.readers.contents import Contents, Sheet
from neuroweft.readers.grid import SAMPLE_ROWS, contents_of, find_head, tidy
from neuroweft.readers.watching import watched
from neuroweft.tasks import Task

_SAMPLE_BYTES = 1 << 21
_SECTION_BREAK = re.compile(rb"\n[,;\t]*\r?\n(?=[A-Za-z])")


def read_text(path: Path) -> Task[Contents]:
    try:
        return (yield from watched(path, _sections))
    except UnicodeDecodeError as error:
        raise InputError("It is not UTF-8 text. Save it again as “CSV UTF-8”.") from error


def _sections(file: IO[bytes]) -> Contents:
    vicon = b"Sub Frame" in file.read(1 << 16)
    file.seek(0)
    if not vicon:
        return contents_of({"table": _sheet(file)})
    sections = [part for part in _SECTION_BREAK.split(file.read()) if b"Sub Frame" in part]
    return Contents(
        {re.findall(rb"\w[\w ]*", s[:200])[0].decode(): _sheet(io.BytesIO(s)) for s in sections}
    )


def _sheet(file: IO[bytes]) -> Sheet:
    sample = file.read(_SAMPLE_BYTES) + file.readline()
    lines = re.split(r"\r\n|\r|\n", sample.decode("utf-8-sig"), maxsplit=SAMPLE_ROWS)[:SAMPLE_ROWS]
    separator = _separator([line for line in lines if line.strip()])
    rows = _rows(lines, separator)
    head = find_head(rows)
    body = [row for row in rows[head.start :] if any(row)]
    width = max(map(len, [*body, head.names or []]))
    _check_ending(file, separator, body)
    numbers = [cell for row in body[:50] for cell in row if is_number(cell)]
    commas = any("," in cell for cell in numbers) and not any("." in cell for cell in numbers)
    # With semicolons 1,234 has decimals. With other separators, tidy() asks.
    commas = commas and (
        separator == ";" or not all(GROUPED.fullmatch(n) for n in numbers if "," in n)
    )
    words = {c for row in body[:50] for c, cell in enumerate(row) if cell not in MISSING}
    file.seek(0)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", pd.errors.DtypeWarning)  # tidy() looks into such columns
        frame = pd.read_csv(
            file,
            encoding="utf-8",
            sep=r"\s+" if separator == " " else separator,
            header=None,
            names=range(width),
            skiprows=head.start,
            skipinitialspace=True,
            decimal="," if commas and separator != "," else ".",
            na_values={c: MISSING if c in head.numeric else BLANKS for c in range(width)},
            keep_default_na=False,
            dtype=dict.fromkeys(words - head.numeric, "category"),
        )
    return tidy(frame, head)


def _rows(lines: list[str], separator: str) -> list[list[str]]:
    bare = (line.removeprefix("# ") for line in lines)  # NumPy writes its header as a comment
    if separator == " ":
        bare = (" ".join(line.split()) for line in bare)
    rows = csv.reader(bare, delimiter=separator, skipinitialspace=True)
    return [[as_text(cell) for cell in row] for row in rows]


def _separator(lines: list[str]) -> str:
    """The first that splits most rows. Commas come late, since they may mark decimals."""
    body = lines[len(lines) // 2 :][:20]
    spaced = all(is_number(word) for line in body for word in line.split())
    for separator in "\t;|" + (" ," if spaced else ", "):
        rows = _rows(body, separator)
        if sum(len(row) > 1 for row in rows) > len(body) / 2:
            lone_words = separator == " " and len(lines[0].split()) == 1 and not spaced
            return "," if lone_words else separator
    return ","


def _check_ending(file: IO[bytes], separator: str, body: list[list[str]]) -> None:
    size = file.seek(0, io.SEEK_END)
    file.seek(max(0, size - _SAMPLE_BYTES))
    last = re.split(rb"[\r\n]", file.read().rpartition(b"\n")[2])[-1].decode("utf-8", "replace")
    widths = {len(row) for row in body[:-1]}
    if last.strip() and len(widths) == 1 and len(_rows([last], separator)[0]) < min(widths):
        raise InputError("Its last row is cut short. Copy it again, or remove that row.")
