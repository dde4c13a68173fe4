"""The theme and the layout, both remembered."""

from functools import partial
from typing import get_args

from PySide6.QtCore import QByteArray
from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QApplication, QMainWindow

from neuroweft_app.actions import Actions
from neuroweft_app.preferences import preferences
from neuroweft_app.session import Session
from neuroweft_app.theme import Theme, apply_theme


class ViewActions(Actions):
    def __init__(self, window: QMainWindow, session: Session) -> None:
        super().__init__(window, session)
        self._main = window
        self._first_layout = QByteArray()
        self.themes = QActionGroup(self)
        self._theme: Theme = "system"
        for theme in get_args(Theme):
            action = self.themes.addAction(self.action(theme.title(), partial(self.use, theme)))
            action.setCheckable(True)
            if theme == preferences().value("theme", "system"):
                action.setChecked(True)
                self._theme = theme
        self.reset = self.action("&Reset Layout", lambda: window.restoreState(self._first_layout))
        QApplication.styleHints().colorSchemeChanged.connect(self._apply)
        self._apply()

    def use(self, theme: Theme) -> None:
        self._theme = theme
        preferences().setValue("theme", theme)
        self._apply()

    def restore_layout(self) -> None:
        self._first_layout = self._main.saveState()
        stored = preferences()
        if isinstance(geometry := stored.value("geometry"), QByteArray):
            self._main.restoreGeometry(geometry)
        if isinstance(layout := stored.value("layout"), QByteArray):
            self._main.restoreState(layout)

    def remember_layout(self) -> None:
        stored = preferences()
        stored.setValue("geometry", self._main.saveGeometry())
        stored.setValue("layout", self._main.saveState())

    def _apply(self) -> None:
        app = QApplication.instance()
        assert isinstance(app, QApplication)
        apply_theme(app, self._theme)
