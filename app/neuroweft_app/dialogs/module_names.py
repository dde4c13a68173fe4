"""Name a run's modules, and put them in order."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QGridLayout,
    QLineEdit,
    QToolButton,
    QWidget,
)

from neuroweft.errors import InputError
from neuroweft.export.module_names import LONGEST_NAME, listed_modules, name_modules
from neuroweft.project.saving import Run
from neuroweft_app.widgets import column, plain_label, scrolling

_Button = QDialogButtonBox.StandardButton
_ARROWS = (-1, Qt.ArrowType.UpArrow, "up"), (1, Qt.ArrowType.DownArrow, "down")


class ModuleNamesDialog(QDialog):
    """Once accepted, ``named`` is the run with its new names."""

    def __init__(self, run: Run, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setWindowTitle("Name and Order Modules")
        self.named = run
        kinds = listed_modules(run.findings)
        self._order = list(kinds)
        self._labels = [plain_label(name, wrap=False) for name in kinds]
        self.edits = [QLineEdit(name, maxLength=LONGEST_NAME) for name in kinds]
        grid = QGridLayout(rows := QWidget())
        for row, kind in enumerate(kinds.values()):
            self.edits[row].setAccessibleName(f"Name of module {row + 1}")
            grid.addWidget(self._labels[row], row, 0)
            grid.addWidget(self.edits[row], row, 1)
            for place, (step, arrow, word) in enumerate(_ARROWS, 2):
                button = QToolButton(arrowType=arrow)
                button.setAccessibleName(f"Move module {row + 1} {word}")
                button.setToolTip(f"Move {word}")
                button.setEnabled(
                    0 <= row + step < len(kinds) and kinds[self._order[row + step]] == kind
                )
                button.clicked.connect(partial(self._swap, row, row + step))
                grid.addWidget(button, row, place)
        grid.setRowStretch(len(kinds), 1)
        self.error = plain_label(role="error")
        self.error.hide()
        buttons = QDialogButtonBox(_Button.Ok | _Button.Cancel)
        buttons.accepted.connect(self._take)
        buttons.rejected.connect(self.reject)
        hint = plain_label("Names and order go into the project and every export.", role="hint")
        column(hint, scrolling(rows), self.error, buttons, parent=self, margin=10)
        self.resize(420, min(560, rows.sizeHint().height() + 110))

    def _swap(self, first: int, second: int) -> None:
        order = self._order
        order[first], order[second] = order[second], order[first]
        for widgets in (self._labels, self.edits):
            text = widgets[first].text()
            widgets[first].setText(widgets[second].text())
            widgets[second].setText(text)
        self.edits[second].setFocus()

    def _take(self) -> None:
        names = {old: edit.text() for old, edit in zip(self._order, self.edits, strict=True)}
        try:
            self.named = name_modules(self.named, names, self._order)
        except InputError as error:
            self.error.setText(str(error))
            self.error.show()
        else:
            self.accept()
