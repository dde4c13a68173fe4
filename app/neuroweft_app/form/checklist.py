"""A button that opens a list to tick, for choosing channels or classes."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QListWidget,
    QListWidgetItem,
    QPushButton,
    QSizePolicy,
)

from neuroweft_app.widgets import column, tooltip


class ChecklistButton(QPushButton):
    edited = Signal()

    def __init__(self, blank: str) -> None:
        super().__init__(blank, autoDefault=False)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.choices: tuple[str, ...] = ()
        self.checked: tuple[str, ...] = ()
        self._blank = blank
        self.clicked.connect(self._choose)

    def set_checked(self, names: tuple[str, ...]) -> None:
        self.checked = names
        listed = ", ".join(names)
        short = listed.replace("&", "&&") if len(listed) <= 20 else f"{len(names)} chosen"
        self.setText(short or self._blank)
        self.setToolTip(tooltip(listed[:500]))

    def _choose(self) -> None:
        dialog = Checklist(self)
        dialog.accepted.connect(lambda: self._accept(dialog.ticked()))
        dialog.open()

    def _accept(self, names: tuple[str, ...]) -> None:
        self.set_checked(names)
        self.edited.emit()


class Checklist(QDialog):
    def __init__(self, button: ChecklistButton) -> None:
        super().__init__(button.window())
        self.setWindowTitle(button.accessibleName())
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.list = QListWidget()
        for name in dict.fromkeys((*button.choices, *button.checked)):
            _tick(QListWidgetItem(name, self.list), name in button.checked)
        standard = QDialogButtonBox.StandardButton
        buttons = QDialogButtonBox(standard.Ok | standard.Cancel)
        for text, state in (("All", True), ("Clear", False)):
            extra = buttons.addButton(text, QDialogButtonBox.ButtonRole.ResetRole)
            extra.clicked.connect(lambda _=False, state=state: self._tick_all(state))
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        column(self.list, buttons, parent=self, margin=10)

    def ticked(self) -> tuple[str, ...]:
        return tuple(i.text() for i in self._items() if i.checkState() == Qt.CheckState.Checked)

    def _items(self) -> list[QListWidgetItem]:
        return [self.list.item(row) for row in range(self.list.count())]

    def _tick_all(self, state: bool) -> None:
        for item in self._items():
            _tick(item, state)


def _tick(item: QListWidgetItem, state: bool) -> None:
    item.setCheckState(Qt.CheckState.Checked if state else Qt.CheckState.Unchecked)
