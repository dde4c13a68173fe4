"""The lines above the figures: the result in a sentence, and its notes."""

from bisect import bisect_left
from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QPushButton, QSizePolicy, QWidget

from neuroweft_app.widgets import column, plain_label, row, scrolling

_LINES = 4.7
_MOST_WORDS = 400


class Summary(QWidget):
    """Its height is steady, so that the figures do not jump as snapshots arrive.

    Notes are cut short where they do not fit, and a button then shows them all.
    """

    def __init__(self) -> None:
        super().__init__()
        self._all_notes: Sequence[str] = ()
        self.sentence, self.notes = plain_label(role="sentence"), plain_label(role="hint")
        for label in (self.sentence, self.notes):
            label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
            label.setAlignment(Qt.AlignmentFlag.AlignTop)
            label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.more = QPushButton("All notes")
        self.more.setProperty("role", "link")
        self.more.clicked.connect(self._show_all)
        below = row(self.notes)
        below.setStretch(0, 1)
        below.addWidget(self.more, 0, Qt.AlignmentFlag.AlignBottom)
        layout = column(self.sentence, parent=self)
        layout.setSpacing(2)
        layout.addLayout(below, 1)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def show_text(self, sentence: str, notes: Sequence[str]) -> None:
        if (sentence, notes) != (self.sentence.text(), self._all_notes):
            self.sentence.setText(sentence)
            self._all_notes = notes
            self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        if event.size().width() != event.oldSize().width():
            self._fit()

    def _fit(self) -> None:
        self.sentence.setMinimumHeight(0)
        needed = self.sentence.heightForWidth(self.width())
        self.sentence.setFixedHeight(max(0, needed))
        usual = round(_LINES * self.fontMetrics().lineSpacing())
        self.setFixedHeight(max(usual, needed + self.more.sizeHint().height() + 2))
        room, words = self.height() - needed - 2, " ".join(self._all_notes).split(" ")

        def overflows(count: int, width: int) -> bool:
            self.notes.setText(" ".join(words[:count]) + " …" * (count < len(words)))
            return self.notes.heightForWidth(width) > room

        cut = overflows(_MOST_WORDS, self.width()) or len(words) > _MOST_WORDS
        self.more.setVisible(cut)
        if cut:
            width = self.width() - self.more.sizeHint().width() - 4
            too_many = bisect_left(range(_MOST_WORDS), True, key=lambda n: overflows(n, width))
            overflows(max(0, too_many - 1), width)

    def _show_all(self) -> None:
        dialog = QDialog(self.window())
        dialog.setWindowTitle("Notes")
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        text = plain_label("\n\n".join(self._all_notes))
        text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        text.setAlignment(Qt.AlignmentFlag.AlignTop)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        buttons.rejected.connect(dialog.reject)
        column(scrolling(text), buttons, parent=dialog, margin=14)
        dialog.resize(640, 380)
        dialog.open()
