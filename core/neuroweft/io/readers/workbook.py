"""Spreadsheets: Excel's and OpenDocument's."""

from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import pandas as pd
from python_calamine import CalamineSheet, CalamineWorkbook

from neuroweft.errors import InputError
from neuroweft.io.readers.cells import as_text
from neuroweft.io.readers.contents import Contents
from neuroweft.io.readers.extents import Extent, extents
from neuroweft.io.readers.grid import contents_of, tidy
from neuroweft.io.readers.head import SAMPLE_ROWS, find_head
from neuroweft.io.readers.lines import are_trains, trains_in
from neuroweft.io.readers.sheet import Sheet
from neuroweft.io.readers.watching import watched
from neuroweft.tasks import Task, finish


def read_workbook(path: Path) -> Task[Contents]:
    return watched(path, _sheets)


def _sheets(file: IO[bytes]) -> Contents:
    reach = extents(file)
    sheets: dict[str, Sheet] = {}
    problems: dict[str, tuple[int, str]] = {}
    for name, extent in reach.items():
        if extent.problem():  # some formats lay out all their sheets on opening
            raise InputError(f"Sheet “{name}”: {extent.problem()}")
    file.seek(0)
    with CalamineWorkbook.from_filelike(file) as workbook:
        for name in workbook.sheet_names:
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
            if not sheet.height:
                continue
            rows = _rows(sheet, checked=name in reach)
            sample = [[as_text(cell) for cell in row] for row in rows[: _sampled(sheet.width)]]
            if len(workbook.sheet_names) == 1 and are_trains(sample):
                texts = ([as_text(cell) for cell in row] for row in rows)
                return finish(trains_in(texts, sample, len(rows)))
            try:
                head = find_head(sample)
                frame = pd.DataFrame(rows[head.start :], columns=range(len(rows[0])), dtype=object)
                sheets[name] = tidy(frame.mask(frame == "").infer_objects(), head)
            except InputError as error:
                problems[name] = sheet.height * sheet.width, f"Sheet “{name}”: {error}"
    size, problem = max(problems.values(), default=(0, "It has no rows. Export it again."))
    if not sheets or size > max(sheet.frame.size for sheet in sheets.values()):
        raise InputError(problem)  # notes on a small sheet may be as untidy as they like
    notes = [f"The sheet “{name}” holds no table, and was not used." for name in problems]
    return replace(contents_of(sheets), notes=notes)


def _sampled(width: int) -> int:
    return min(SAMPLE_ROWS, max(50, 50_000 // width))


def _rows(sheet: CalamineSheet, *, checked: bool) -> list[list[Any]]:
    if not checked:
        filled = sum(len(row) - row.count("") for row in sheet.iter_rows())
        if problem := Extent(sheet.height, sheet.width, filled).problem():
            raise InputError(f"Sheet “{sheet.name}”: {problem}")
    return sheet.to_python()
