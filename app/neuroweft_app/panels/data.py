"""What is open, in a few lines."""

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from neuroweft.trials import Trials
from neuroweft_app.session import Session
from neuroweft_app.widgets import ActionButton, column, plain_label, row, tooltip


class DataPanel(QWidget):
    def __init__(self, session: Session, import_files: QAction, import_again: QAction) -> None:
        super().__init__()
        self._session = session
        self.name, self.size_text = plain_label(role="heading"), plain_label()
        self.name.setMinimumWidth(1)
        layout = column(self.name, self.size_text, parent=self, margin=8)
        layout.addLayout(
            row(ActionButton(import_files, "Import…"), ActionButton(import_again, "Change…"), None)
        )
        session.trials_changed.connect(self._show)
        self._show()

    def _show(self) -> None:
        trials = self._session.trials
        self.name.setText("No trials" if trials is None else trials.name or "Trials")
        self.name.setToolTip(tooltip("\n".join(self._session.recipe.data.files[:20])))
        self.size_text.setText("" if trials is None else describe_size(trials))


def describe_size(trials: Trials) -> str:
    counts = zip(trials.data.shape, ("trial", "channel", "bin"), strict=True)
    text = " × ".join(f"{count:,} {name}{'s' * (count != 1)}" for count, name in counts)
    if trials.time_unit == "s" and len(trials.times) > 1:
        text += f" of {trials.bin_width * 1000:.4g}\N{NO-BREAK SPACE}ms"
    return text
