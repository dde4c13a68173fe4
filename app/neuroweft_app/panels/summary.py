"""The lines above the figures: the result in a sentence, and its notes."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from neuroweft_app.widgets import column, plain_label, scrolling

_NOTE_LINES = 2


class Summary(QWidget):
    """Its height is steady, so that the figures do not jump as snapshots arrive.

    Notes that do not fit can be scrolled to.
    """

    def __init__(self) -> None:
        super().__init__()
        self.sentence = plain_label(role="sentence")
        self.notes = plain_label(role="hint")
        content = QWidget()
        inside = column(self.sentence, self.notes, parent=content)
        inside.setSpacing(2)
        inside.addStretch()
        for label in (self.sentence, self.notes):
            label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        area = scrolling(content)
        area.setFixedHeight(round(self.fontMetrics().lineSpacing() * (2.7 + _NOTE_LINES)))
        column(area, parent=self)

    def show_text(self, sentence: str, notes: Sequence[str]) -> None:
        self.sentence.setText(sentence)
        self.notes.setText(" ".join(notes))
