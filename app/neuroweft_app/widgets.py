"""Small widgets that several panels use. Whatever may show a user's text shows it as text."""

import html

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import (
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QScrollArea,
    QToolButton,
    QVBoxLayout,
    QWidget,
)


def plain_label(text: str = "", *, role: str = "", wrap: bool = True) -> QLabel:
    """``role`` picks a style of the theme: "heading", "sentence", "hint" or "error"."""
    label = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    label.setProperty("role", role)
    return label


def tooltip(text: str) -> str:
    """Qt guesses whether a tooltip is HTML, and wraps only those that are."""
    return f"<p style='white-space: pre-wrap'>{html.escape(text)}</p>" if text else ""


def column(*widgets: QWidget, parent: QWidget | None = None, margin: int = 0) -> QVBoxLayout:
    layout = QVBoxLayout() if parent is None else QVBoxLayout(parent)
    layout.setContentsMargins(margin, margin, margin, margin)
    for widget in widgets:
        layout.addWidget(widget)
    return layout


def row(*widgets: QWidget | None) -> QHBoxLayout:
    """``None`` stands for a stretch."""
    layout = QHBoxLayout()
    for widget in widgets:
        if widget is None:
            layout.addStretch()
        else:
            layout.addWidget(widget)
    return layout


def empty(layout: QLayout) -> None:
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()


def scrolling(content: QWidget) -> QScrollArea:
    area = QScrollArea(widgetResizable=True)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setWidget(content)
    return area


class Snug(QWidget):
    """A column that is just as high as its wrapped texts need, which a dock would not heed."""

    def __init__(self, *widgets: QWidget) -> None:
        super().__init__()
        self._column = column(*widgets, parent=self)
        self._column.setSpacing(0)

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.LayoutRequest, QEvent.Type.Resize):
            self.setFixedHeight(self._column.totalHeightForWidth(self.width()))
        return super().event(event)


class ActionButton(QPushButton):
    """A push button that triggers an action, and is enabled when that is."""

    def __init__(self, action: QAction, text: str = "", role: str = "") -> None:
        super().__init__(text or action.text().replace("&", ""))
        self.setProperty("role", role)
        self.setToolTip(tooltip(action.statusTip()))
        self.setEnabled(action.isEnabled())
        action.enabledChanged.connect(self.setEnabled)
        self.clicked.connect(action.trigger)


class Fold(QWidget):
    """A heading that shows or hides what is added to ``content``."""

    def __init__(self, title: str = "Advanced") -> None:
        super().__init__()
        self.button = QToolButton(autoRaise=True)
        self.button.setText(title)
        self.button.setCheckable(True)
        self.button.setProperty("role", "fold")
        self.button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.button.toggled.connect(self._show)
        self._body = QWidget()
        self.content = column(parent=self._body)
        column(self.button, self._body, parent=self)
        self._show(False)

    def _show(self, opened: bool) -> None:
        self.button.setArrowType(Qt.ArrowType.DownArrow if opened else Qt.ArrowType.RightArrow)
        self._body.setVisible(opened)
