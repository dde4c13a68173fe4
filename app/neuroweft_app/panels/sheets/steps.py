"""The steps taken so far, in the words of the methods paragraph, each with a way to remove it."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QSizePolicy, QStyle, QToolButton, QWidget

from neuroweft.io.selection.settings import Step
from neuroweft_app.widgets import column, empty, plain_label, row, tooltip

_MOST_LETTERS = 170


class StepList(QWidget):
    removed = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._list = column()
        layout = column(parent=self)
        layout.addLayout(self._list)
        layout.addStretch()

    def show_steps(self, steps: list[Step]) -> None:
        empty(self._list)
        if not steps:
            self._list.addWidget(plain_label("None yet. Each one can be undone.", role="hint"))
        for step in steps:
            self._list.addWidget(self._card(step))

    def _card(self, step: Step) -> QWidget:
        card, cross, text = QFrame(), QToolButton(autoRaise=True), step.sentence
        card.setProperty("role", "check")
        card.setToolTip(tooltip(text))
        words = plain_label(text if len(text) <= _MOST_LETTERS else f"{text[:_MOST_LETTERS]}…")
        policy = words.sizePolicy()
        policy.setHorizontalPolicy(QSizePolicy.Policy.Ignored)
        words.setSizePolicy(policy)
        cross.setIcon(self.style().standardIcon(QStyle.StandardPixmap.SP_DockWidgetCloseButton))
        cross.setAccessibleName(f"Remove: {text}")
        cross.setToolTip("Remove this step")
        cross.clicked.connect(partial(self._remove, step))
        card.setLayout(inside := row(words))
        inside.addWidget(cross, 0, Qt.AlignmentFlag.AlignTop)
        inside.setStretch(0, 1)
        inside.setContentsMargins(7, 4, 2, 4)
        return card

    def _remove(self, step: Step, _checked: bool = False) -> None:
        self.removed.emit(step)
