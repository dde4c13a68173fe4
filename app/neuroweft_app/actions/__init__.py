"""What the menus and buttons do, one group per file."""

from collections.abc import Callable

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QWidget

from neuroweft_app.session import Session


class Actions(QObject):
    failed = Signal(str)
    noted = Signal(str)

    def __init__(self, window: QWidget, session: Session) -> None:
        super().__init__(window)
        self.window, self.session = window, session

    def action(
        self,
        text: str,
        act: Callable[[], object],
        shortcut: str | QKeySequence.StandardKey = "",
        tip: str = "",
    ) -> QAction:
        action = QAction(text, self)
        action.setShortcut(QKeySequence(shortcut))
        action.setStatusTip(tip)
        action.triggered.connect(lambda: act())
        return action
