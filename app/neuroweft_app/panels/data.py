"""What is open, in a few lines."""

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from neuroweft.io.summary import size_in_words
from neuroweft_app.session import Session
from neuroweft_app.widgets import ActionButton, column, plain_label, row, tooltip


class DataPanel(QWidget):
    def __init__(self, session: Session, import_files: QAction, import_again: QAction) -> None:
        super().__init__()
        self._session = session
        self.name, self.size_text = plain_label(role="heading"), plain_label()
        self.name.setMinimumWidth(1)
        self.size_text.setMinimumHeight(2 * self.fontMetrics().lineSpacing())
        layout = column(self.name, self.size_text, parent=self, margin=8)
        layout.addLayout(
            row(ActionButton(import_files, "Import…"), ActionButton(import_again, "Change…"), None)
        )
        session.inputs_changed.connect(self._show)
        self._show()

    def _show(self) -> None:
        trials = self._session.analysed
        self.name.setText("No trials" if trials is None else trials.name or "Trials")
        self.name.setToolTip(tooltip("\n".join(self._session.recipe.data.files[:20])))
        text, whole = "" if trials is None else size_in_words(trials), self._session.trials
        if trials is not None and whole is not None and trials.data.shape != whole.data.shape:
            text += f", out of {len(whole):,} × {len(whole.channels):,}".replace(" × ", "\xa0×\xa0")
        self.size_text.setText(text)
