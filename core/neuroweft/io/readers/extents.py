"""How far a workbook's cells reach, found without laying them out in memory."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from string import ascii_uppercase, digits
from typing import IO
from xml.etree.ElementTree import fromstring, iterparse
from zipfile import ZipFile, is_zipfile

MOST_CELLS = 50_000_000
_MOST_BLANKS = 2_000_000
_PIECE_BYTES = 1 << 20
_FILLED = re.compile(rb""" r=["']([A-Z]++\d++)[^>]*+(?<!/)>(?!</)""")


@dataclass
class Extent:
    """The last row and column in use, counted from 1, and how many cells hold something."""

    rows: int = 0
    columns: int = 0
    filled: int = 0

    def problem(self) -> str:
        area = self.rows * self.columns
        size = f"Its cells reach to row {self.rows:,} and column {self.columns:,}"
        if area > max(_MOST_BLANKS, 10 * self.filled):
            return f"{size}, but only {self.filled:,} are filled. Delete the stray ones far out."
        if area > MOST_CELLS:
            return f"{size}, and the limit is {MOST_CELLS:,} cells. Save it as CSV."
        return ""


def extents(file: IO[bytes]) -> dict[str, Extent]:
    """By sheet. The old XLS format is left out, since its sheets cannot be large."""
    if not is_zipfile(file):
        return {}
    with ZipFile(file) as archive:
        if "content.xml" in archive.namelist():
            return _open_document(archive.open("content.xml"))
        return {name: _excel(archive.open(part)) for name, part in _excel_parts(archive)}


def _local(attributes: dict[str, str]) -> dict[str, str]:
    return {name.rpartition("}")[2]: value for name, value in attributes.items()}


def _excel_parts(archive: ZipFile) -> Iterator[tuple[str, str]]:
    parts = {name.lower(): name for name in archive.namelist()}
    if "xl/workbook.xml" not in parts:
        return
    links = fromstring(archive.read(parts["xl/_rels/workbook.xml.rels"]))
    targets = {link.attrib["Id"]: link.attrib["Target"] for link in links}
    for sheet in fromstring(archive.read(parts["xl/workbook.xml"])).iterfind(".//{*}sheet"):
        target = targets[_local(sheet.attrib)["id"]].lower().lstrip("/").removeprefix("xl/")
        if part := parts.get(f"xl/{target}"):
            yield sheet.attrib["name"], part


def _excel(part: IO[bytes]) -> Extent:
    extent, rest = Extent(), b""
    while extent.filled <= MOST_CELLS and (piece := part.read(_PIECE_BYTES)):
        text = rest + piece
        end = text.rfind(b"</")
        rest = text[max(end, len(text) - 4096, 0) :]
        if found := _FILLED.findall(text, 0, len(text) - len(rest) + 2):
            places = b" ".join(found)
            rows = places.translate(None, ascii_uppercase.encode()).split()
            letters = places.translate(None, digits.encode()).split()
            extent.rows = max(extent.rows, *map(int, set(rows)))
            extent.columns = max(extent.columns, *map(_column_number, set(letters)))
            extent.filled += len(found)
    return extent


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _open_document(part: IO[bytes]) -> dict[str, Extent]:
    """Here a row or a cell may stand for any number of its like."""
    found, extent = {}, Extent()
    row = column = last = filled = 0
    for _, element in iterparse(part):
        tag, attributes = element.tag.rpartition("}")[2], _local(element.attrib)
        if tag in ("table-cell", "covered-table-cell"):
            column += (count := int(attributes.get("number-columns-repeated", 1)))
            if "value-type" in attributes:
                last, filled = column, filled + count
        elif tag == "table-row":
            row += (count := int(attributes.get("number-rows-repeated", 1)))
            if filled:
                extent = Extent(row, max(extent.columns, last), extent.filled + count * filled)
            column = last = filled = 0
            element.clear()
        elif tag == "table":
            found[attributes.get("name", "")], extent, row = extent, Extent(), 0
    return found
