"""Spreadsheets: Excel's and OpenDocument's."""

from pathlib import Path
from typing import IO

import pandas as pd
from python_calamine import CalamineWorkbook

from neuroweft.errors import InputError
from neuroweft.io.readers.cells import as_text
from neuroweft.io.readers.contents import Contents
from neuroweft.io.readers.grid import SAMPLE_ROWS, contents_of, find_head, tidy
from neuroweft.io.readers.limits import check_variable
from neuroweft.io.readers.watching import watched
from neuroweft.tasks import Task


def read_workbook(path: Path) -> Task[Contents]:
    return watched(path, _sheets)


def _sheets(file: IO[bytes]) -> Contents:
    sheets, problems = {}, []
    with CalamineWorkbook.from_filelike(file) as workbook:
        for name in workbook.sheet_names:
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
            check_variable(name, (sheet.height, sheet.width))
            rows = sheet.to_python()
            try:
                head = find_head([[as_text(c) for c in r] for r in rows[:SAMPLE_ROWS]])
                frame = pd.DataFrame(rows[head.start :], columns=range(len(rows[0])), dtype=object)
                sheets[name] = tidy(frame.mask(frame == "").infer_objects(), head)
            except InputError as error:
                problems.append((sheet.height * sheet.width, f"Sheet “{name}”: {error}"))
    size, problem = max(problems, default=(0, "It has no sheets."))
    if not sheets or size > max(sheet.frame.size for sheet in sheets.values()):
        raise InputError(problem)  # notes on a small sheet may be as untidy as they like
    return contents_of(sheets)
