"""The grid of cells, which copies, pastes and clears as a spreadsheet does."""

from collections.abc import Mapping

import numpy as np
from PySide6.QtCore import QItemSelectionModel, QItemSelectionRange, Qt, Signal
from PySide6.QtGui import QGuiApplication, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QHeaderView, QTableView

from neuroweft.arrays import Array
from neuroweft.errors import InputError
from neuroweft.wording import counted
from neuroweft_app.panels.sheets.changes import CIRCULAR, Changes, as_text, cells_in
from neuroweft_app.panels.sheets.columns import Column
from neuroweft_app.panels.sheets.model import SheetModel

_Key = QKeySequence.StandardKey


class SheetTable(QTableView):
    attempted = Signal(object)
    """A function to call, which may raise an `InputError`."""

    def __init__(self, changes: Changes) -> None:
        super().__init__(wordWrap=False)
        self.setTabKeyNavigation(False)
        self._changes = changes
        self.sheet = SheetModel()
        self.setModel(self.sheet)
        self.setAccessibleName(f"{changes.side.title()}s")
        self.setHorizontalScrollMode(self.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 7)
        header = self.horizontalHeader()
        # Or it would ask every row, each time it is drawn, whether a whole column is selected.
        header.setSelectionModel(QItemSelectionModel(self.sheet, self))
        header.setResizeContentsPrecision(0)
        header.setMaximumSectionSize(320)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.setSortIndicatorClearable(True)
        self.setSortingEnabled(True)
        self.sheet.entered.connect(self._type)

    @property
    def places(self) -> tuple[Array, Array]:
        """The places of the rows and of the columns in which a cell is selected."""
        rows, columns = (
            np.zeros(len(self.sheet.rows), bool),
            np.zeros(len(self.sheet.columns), bool),
        )
        for block in self._blocks():
            rows[block.top() : block.bottom() + 1] = True
            columns[block.left() : block.right() + 1] = True
        return np.flatnonzero(rows), np.flatnonzero(columns)

    def _blocks(self) -> list[QItemSelectionRange]:
        selection = self.selectionModel().selection()
        return [selection.at(place) for place in range(selection.count())]

    def keyPressEvent(self, event: QKeyEvent) -> None:
        keys = {_Key.Copy: self.copy, _Key.Paste: self.paste, _Key.Delete: lambda: self._fill("")}
        if act := next((act for key, act in keys.items() if event.matches(key)), None):
            self.attempted.emit(act)
        else:
            super().keyPressEvent(event)

    def copy(self) -> None:
        rows, places = self.places
        columns = [self.sheet.columns[place] for place in places]
        text = as_text(
            [[c.text(row, whole=True) for c in columns] for row in self.sheet.rows[rows]]
        )
        self._changes.copied_from_data = text * any(column.kind == "computed" for column in columns)
        QGuiApplication.clipboard().setText(text)

    def paste(self) -> None:
        """From the first selected cell on, in the order shown; one value fills all selected."""
        lines, (rows, places) = cells_in(self._changes.clipboard()), self.places
        if not len(rows):
            raise InputError("Click the cell at which to start pasting.")
        if len(lines) == len(lines[0]) == 1:
            self._fill(lines[0][0])
            return
        targets, columns = self.sheet.rows[rows[0] :].tolist(), self.sheet.columns[places[0] :]
        for noun, copied, room in (
            ("row", len(lines), len(targets)),
            ("column", len(lines[0]), len(columns)),
        ):
            if copied > room:
                raise InputError(
                    f"The clipboard has {counted(copied, noun)}, but from here there is room for "
                    f"{room:,}. Start at an earlier cell, copy them without their names, or use "
                    "“Add columns”."
                )
        cells = zip(columns, zip(*lines, strict=True), strict=False)
        self._enter({column: dict(zip(targets, texts, strict=False)) for column, texts in cells})

    def _type(self, row: int, place: int, text: str) -> None:
        """What is typed goes into every selected row of its column, unless it names a channel."""
        column, rows = self.sheet.columns[place], self.sheet.rows[self.places[0]].tolist()
        rows = rows if row in rows and column.kind != "own" else [row]
        self.attempted.emit(lambda: self._enter({column: dict.fromkeys(rows, text)}))

    def _fill(self, text: str) -> None:
        cells: dict[Column, dict[int, str]] = {}
        for block in self._blocks():
            texts = dict.fromkeys(self.sheet.rows[block.top() : block.bottom() + 1].tolist(), text)
            for column in self.sheet.columns[block.left() : block.right() + 1]:
                cells.setdefault(column, {}).update(texts)
        self._enter(cells)

    def _enter(self, cells: Mapping[Column, Mapping[int, str]]) -> None:
        by = self.sheet.sorted_by
        if self._changes.side == "trial" and by is not None and by.kind == "computed":
            raise InputError(
                f"The trials are sorted by “{by.name}”. {CIRCULAR} Sort them otherwise."
            )
        self._changes.enter(cells)
        edited = {column.key for column in cells}
        for place, column in enumerate(self.sheet.columns):
            if column.key in edited and self.sizeHintForColumn(place) > self.columnWidth(place):
                self.resizeColumnToContents(place)
