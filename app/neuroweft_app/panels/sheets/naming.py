"""The dialogs that rename classes and add columns."""

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QLineEdit, QWidget

from neuroweft.io.selection.applying import Shaped
from neuroweft.io.selection.editing import with_classes_renamed
from neuroweft.io.selection.settings import Selection
from neuroweft.wording import listed
from neuroweft_app.form.editors import SteadyComboBox
from neuroweft_app.panels.sheets.changes import Changes
from neuroweft_app.panels.sheets.columns import Column
from neuroweft_app.panels.sheets.dialog import ClassNames, ColumnBox, StepDialog, counts_in_words


class RenameDialog(StepDialog):
    def __init__(
        self, parent: QWidget, changes: Changes, columns: list[Column], first: Column | None
    ) -> None:
        super().__init__(parent, changes, "Rename classes", "Rename")
        self.column_box, self.classes = ColumnBox(), ClassNames()
        self.add("Column", self.column_box)
        self.add("Classes", self.classes)
        self.column_box.offer([each for each in columns if each.classes], first)
        self.column_box.activated.connect(self._show_column)
        self.classes.edited.connect(self.preview)
        self._show_column()

    def selection(self) -> Selection:
        changes, name = self.changes, self.column_box.column.name
        return with_classes_renamed(changes.selection, changes.side, name, self.classes.renamed())

    def describe(self, shaped: Shaped) -> str:
        renamed = shaped.table_of(self.changes.side)[self.column_box.column.name]
        return counts_in_words(Column("", renamed).classes)

    def _show_column(self) -> None:
        if self.column_box.count():
            self.classes.show_classes(self.column_box.column.classes)
        self.preview()


class AddDialog(StepDialog):
    def __init__(self, parent: QWidget, changes: Changes, columns: list[Column]) -> None:
        super().__init__(parent, changes, "Add columns", "Add")
        self._present = {each.name for each in columns if each.kind == "table"}
        self.way, self.name = SteadyComboBox(), QLineEdit()
        self.way.addItems(["An empty column", "The columns copied from a spreadsheet"])
        self.add("Add", self.way)
        self.add("Name", self.name)
        self.name.setFocus()
        self.way.activated.connect(self._show_way)
        for signal in (self.name.textEdited, QGuiApplication.clipboard().dataChanged):
            signal.connect(self.preview)
        self.preview()

    def selection(self) -> Selection:
        if self.way.currentIndex():
            return self.changes.with_pasted_columns(self.changes.clipboard())
        return self.changes.with_columns({self.name.text().strip(): {}})

    def describe(self, shaped: Shaped) -> str:
        table = shaped.table_of(self.changes.side)
        return f"This adds {listed(name for name in table if name not in self._present)}."

    def _show_way(self) -> None:
        self.form.setRowVisible(self.name, not self.way.currentIndex())
        self.preview()
