"""The event that the trials are cut around, and the way to the recording's others."""

from PySide6.QtWidgets import QWidget

from neuroweft.io.alignment import alignment_of, event_of
from neuroweft_app.actions.aligning import AlignmentActions
from neuroweft_app.form.editors import SteadyComboBox
from neuroweft_app.widgets import ActionButton, column, plain_label, row, tooltip


class AlignmentRow(QWidget):
    def __init__(self, aligning: AlignmentActions) -> None:
        super().__init__()
        self._aligning = aligning
        self.box = SteadyComboBox()
        self.box.setAccessibleName("Aligned to")
        self.box.setToolTip(tooltip("The selection and the settings go along to another event."))
        self.box.activated.connect(self._choose)
        self._run_all = ActionButton(aligning.run_all, "Run each, and show side by side", "link")
        line = row(plain_label("Aligned to", wrap=False), self.box)
        line.setStretch(1, 1)
        line.setSpacing(8)
        layout = column(parent=self)
        layout.setContentsMargins(8, 0, 8, 2)
        layout.setSpacing(0)
        layout.addLayout(line)
        layout.addWidget(self._run_all)
        aligning.changed.connect(self._show)
        self.hide()

    def _show(self) -> None:
        alignments = self._aligning.alignments
        names = [alignment_of(each.recipe.data) for each in alignments.values()]
        self.box.clear()
        for event, name in zip(alignments, names, strict=True):
            self.box.addItem(name if names.count(name) == 1 else event, event)
        self.box.addItem("Another event…")
        self.box.setCurrentIndex(self.box.findData(event_of(self._aligning.session.recipe.data)))
        self._run_all.setVisible(self._aligning.run_all.isEnabled())
        self.setVisible(self._aligning.another.isEnabled())

    def _choose(self, index: int) -> None:
        event = self.box.itemData(index)
        self._show()  # until the other trials are there
        if event is None:
            self._aligning.another.trigger()
        else:
            self._aligning.switch(event)
