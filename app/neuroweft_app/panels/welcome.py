"""What the window offers while nothing is open."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QHBoxLayout, QWidget

from neuroweft_app.widgets import ActionButton, column, empty, plain_label, row

_FORMATS = (
    "MATLAB, NumPy, R, HDF5, CSV, Excel, NWB, phy, suite2p, EEG formats, XDF, C3D and rigs’ files"
)
_CENTRE = Qt.AlignmentFlag.AlignHCenter


class WelcomePanel(QWidget):
    def __init__(self, ways_in: Sequence[QAction], examples: Sequence[QAction]) -> None:
        super().__init__()
        self.setProperty("role", "page")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        title = plain_label("Neuroweft", role="title")
        purpose = plain_label(
            "Find spatial and temporal modules in your trials, "
            "and see how well they decode your conditions."
        )
        invitation = plain_label("Drop a recording here", role="sentence")
        formats = plain_label(_FORMATS, role="hint")
        for label in (title, purpose, invitation, formats):
            label.setAlignment(_CENTRE)
        drop = QFrame()
        drop.setProperty("role", "drop")
        inside = column(invitation, formats, parent=drop, margin=28)
        inside.setSpacing(12)
        first, *others = ways_in
        inside.addLayout(
            row(None, ActionButton(first, role="main"), *map(ActionButton, others), None)
        )

        self.example_buttons = [ActionButton(action, role="link") for action in examples]
        self._recent_heading = plain_label("Recent", role="heading")
        self._recent = column()
        left = column(plain_label("Get started", role="heading"), *self.example_buttons)
        right = column(self._recent_heading)
        right.addLayout(self._recent)
        lists = QHBoxLayout()
        for side in (left, right):
            side.addStretch()
            lists.addLayout(side, 1)

        middle = QWidget()
        middle.setFixedWidth(720)
        content = column(title, purpose, drop, parent=middle)
        content.setSpacing(14)
        content.addLayout(lists)
        for links in (left, right, self._recent):
            links.setSpacing(2)
        page = column(parent=self)
        page.addStretch(2)
        page.addWidget(middle, 0, _CENTRE)
        page.addStretch(3)

    def show_recent(self, actions: Sequence[QAction]) -> None:
        empty(self._recent)
        for action in actions:
            self._recent.addWidget(ActionButton(action, action.text(), role="link"))
        self._recent_heading.setVisible(bool(actions))
