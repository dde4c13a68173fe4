"""The lines above the figures: the result in a sentence, with its notes a click away."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QPushButton, QSizePolicy, QWidget

from neuroweft.findings import Caveat
from neuroweft.wording import counted
from neuroweft_app.widgets import column, plain_label, row, scrolling

_LINES = 2
_LINK_LETTERS = 24


class Summary(QWidget):
    """Its height is steady, so that the figures do not jump as snapshots arrive."""

    def __init__(self) -> None:
        super().__init__()
        self.notes: Sequence[str] = ()
        self.sentence = plain_label(role="sentence")
        self.sentence.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.sentence.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.more = QPushButton()
        self.more.setProperty("role", "link")
        self.more.setAccessibleName("Notes")
        self.more.setFixedWidth(_LINK_LETTERS * self.fontMetrics().averageCharWidth())
        self.more.clicked.connect(self._show_all)
        self.more.hide()
        self._row = row(self.sentence, self.more)
        self._row.setContentsMargins(4, 0, 0, 0)
        self._row.setStretch(0, 1)
        self.setLayout(self._row)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def show_text(
        self, sentence: str, notes: Sequence[str], caveats: Sequence[Caveat] = ()
    ) -> None:
        self.notes = notes
        self.sentence.setText(sentence)
        warned = f"\n{counted(len(caveats), 'caveat')} among them" * bool(caveats)
        self.more.setText(f"Notes ({len(notes)})…{warned}")
        self.more.setVisible(bool(notes))
        self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        if event.size().width() != event.oldSize().width():
            self._fit()

    def _fit(self) -> None:
        needed = self.sentence.heightForWidth(self.width() - self.more.width() - 12)
        self.setFixedHeight(max(needed, _LINES * self.sentence.fontMetrics().lineSpacing()) + 2)
        self._row.invalidate()  # a resize within the first showing goes unnoticed

    def _show_all(self) -> None:
        dialog = QDialog(self.window())
        dialog.setWindowTitle("Notes")
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        text = plain_label("\n\n".join(self.notes))
        text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        text.setAlignment(Qt.AlignmentFlag.AlignTop)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        buttons.rejected.connect(dialog.reject)
        column(scrolling(text), buttons, parent=dialog, margin=14)
        dialog.resize(640, 380)
        dialog.open()
