"""A table's rows as sorted and searched. It holds arrays, and writes only the cells on screen."""

from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QFont, QGuiApplication, QPalette

from neuroweft.arrays import Array
from neuroweft_app.panels.sheets.columns import Column
from neuroweft_app.widgets import tooltip

_Role, _Flag, _Align = Qt.ItemDataRole, Qt.ItemFlag, Qt.AlignmentFlag
_Index = QModelIndex | QPersistentModelIndex


class SheetModel(QAbstractTableModel):
    """``rows`` has the imported row at each place. Signals, too, speak of imported rows."""

    entered = Signal(int, int, str)
    ticked = Signal(int, bool)

    def __init__(self) -> None:
        super().__init__()
        self.columns: list[Column] = []
        self.rows: Array = np.empty(0, int)
        self.kept: Array = np.empty(0, bool)
        self._picked: Array = np.empty(0, bool)
        self._sorting: tuple[tuple[str, str], bool] | None = None
        self._words: list[str] = []
        self._only_kept = False

    @property
    def sorted_by(self) -> Column | None:
        return next((c for c in self.columns if self._sorting and c.key == self._sorting[0]), None)

    def show(self, columns: list[Column], kept: Array) -> None:
        """A column that has not changed is kept, with the work that went into sorting it."""
        known = {each.key: each for each in self.columns}
        self._arrange([known[c.key] if c.is_like(known.get(c.key)) else c for c in columns], kept)

    def show_picked(self, rows: tuple[int, ...]) -> None:
        self._picked = np.zeros(len(self.kept), bool)
        self._picked[list(rows)] = True
        self._redraw()

    def search(self, text: str) -> None:
        """Show the rows in which every word is found."""
        self._words = text.casefold().split()
        self._arrange(self.columns, self.kept)

    def show_only_kept(self, wanted: bool) -> None:
        self._only_kept = wanted
        self._arrange(self.columns, self.kept)

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        known, descending = 0 <= column < len(self.columns), order == Qt.SortOrder.DescendingOrder
        self._sorting = (self.columns[column].key, descending) if known else None
        self._arrange(self.columns, self.kept)

    def _arrange(self, columns: list[Column], kept: Array) -> None:
        """While rows and columns stay in place, so do the cursor and the selected cells."""
        rows = np.arange(len(kept))
        shown = kept.copy() if self._only_kept else np.ones(len(kept), bool)
        for column in columns:
            if self._sorting and column.key == self._sorting[0]:
                rows = column.order(descending=self._sorting[1])
        for word in self._words if columns else ():
            shown &= np.any([c.matches(word) for c in columns if c.kind != "computed"], axis=0)
        rows = rows[shown[rows]]
        same = [c.key for c in columns] == [c.key for c in self.columns]
        if not (same := same and np.array_equal(rows, self.rows)):
            self.beginResetModel()
        self.columns, self.kept, self.rows = columns, kept, rows
        if len(self._picked) != len(kept):
            self._picked = np.zeros(len(kept), bool)
        if same:
            self._redraw()
        else:
            self.endResetModel()

    def _redraw(self) -> None:
        if len(self.rows):
            last = self.index(len(self.rows) - 1, len(self.columns) - 1)
            self.dataChanged.emit(self.index(0, 0), last)

    def rowCount(self, parent: _Index | None = None) -> int:
        return len(self.rows)

    def columnCount(self, parent: _Index | None = None) -> int:
        return len(self.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if orientation != Qt.Orientation.Horizontal or section >= len(self.columns):
            return None
        column = self.columns[section]
        if role == _Role.FontRole and column.kind == "computed":
            font = QFont()
            font.setItalic(True)
            return font
        if role == _Role.ToolTipRole:
            return tooltip(
                "Computed from the data. " * (column.kind == "computed") + column.meaning
            )
        return f"{column.name}\n{column.unit}".strip() if role == _Role.DisplayRole else None

    def flags(self, index: _Index) -> Qt.ItemFlag:
        if not index.isValid():
            return _Flag.NoItemFlags
        column, flags = self.columns[index.column()], _Flag.ItemIsEnabled | _Flag.ItemIsSelectable
        if column.kind == "own":
            flags |= _Flag.ItemIsUserCheckable
        return flags | _Flag.ItemIsEditable if can_edit(column) else flags

    def data(self, index: _Index, role: int = 0) -> Any:
        column, row = self.columns[index.column()], int(self.rows[index.row()])
        match role:
            case _Role.DisplayRole | _Role.EditRole:
                return column.text(row, whole=role == _Role.EditRole)
            case _Role.CheckStateRole if column.kind == "own":
                return Qt.CheckState.Checked if self.kept[row] else Qt.CheckState.Unchecked
            case _Role.TextAlignmentRole if column.numeric and column.kind != "own":
                return _Align.AlignRight | _Align.AlignVCenter
            case _Role.ForegroundRole if not self.kept[row]:
                return QGuiApplication.palette().color(
                    QPalette.ColorGroup.Disabled, QPalette.ColorRole.Text
                )
            case _Role.BackgroundRole if self._picked[row]:
                colour = QGuiApplication.palette().highlight().color()
                colour.setAlphaF(0.2)
                return colour
        return None

    def setData(self, index: _Index, value: Any, role: int = 2) -> bool:
        row = int(self.rows[index.row()])
        if role == _Role.CheckStateRole:
            self.ticked.emit(row, Qt.CheckState(value) == Qt.CheckState.Checked)
        elif value != self.data(index, _Role.EditRole):
            self.entered.emit(row, index.column(), value)
        return True


def can_edit(column: Column) -> bool:
    """A channel's name can be changed, and a trial's number cannot."""
    return column.kind == "table" or (column.kind == "own" and not column.numeric)
