"""The event that the trials are cut around, and the way to the recording's others."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from neuroweft.io.alignment import alignment_of, event_of
from neuroweft.project.saving import Project
from neuroweft_app.form.editors import SteadyComboBox
from neuroweft_app.session import Session
from neuroweft_app.widgets import ActionButton, column, plain_label, row, tooltip


class AlignmentRow(QWidget):
    chosen = Signal(str)

    def __init__(self, session: Session, another: QAction, run_all: QAction) -> None:
        super().__init__()
        self._session, self._another = session, another
        self.box = SteadyComboBox()
        self.box.setAccessibleName("Aligned to")
        self.box.setToolTip(tooltip("The selection and the settings go along to another event."))
        self.box.activated.connect(self._choose)
        self._run_all = ActionButton(run_all, "Run each, and show side by side", "link")
        line = row(plain_label("Aligned to", wrap=False), self.box)
        line.setStretch(1, 1)
        line.setSpacing(8)
        layout = column(parent=self)
        layout.setContentsMargins(8, 0, 8, 2)
        layout.setSpacing(0)
        layout.addLayout(line)
        layout.addWidget(self._run_all)
        self.hide()

    def show_alignments(self, alignments: dict[str, Project]) -> None:
        names = [alignment_of(each.recipe.data) for each in alignments.values()]
        self.box.clear()
        for event, name in zip(alignments, names, strict=True):
            self.box.addItem(name if names.count(name) == 1 else event, event)
        self.box.addItem("Another event…")
        self._show_open()
        self._run_all.setVisible(len(alignments) > 1)
        self.setVisible(self._another.isEnabled())

    def _show_open(self) -> None:
        self.box.setCurrentIndex(self.box.findData(event_of(self._session.recipe.data)))

    def _choose(self, index: int) -> None:
        self._show_open()  # until the other trials are there
        if (event := self.box.itemData(index)) is None:
            self._another.trigger()
        else:
            self.chosen.emit(event)
