"""The lines above the figures: whose result it is, the sentence, and the notes."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from neuroweft_app.widgets import column, plain_label, scrolling

_NOTE_LINES = 2


class Summary(QWidget):
    """Its height is steady, so that the figures do not jump as snapshots arrive."""

    def __init__(self) -> None:
        super().__init__()
        self.caption = plain_label(role="hint", wrap=False)
        self.caption.setMinimumWidth(1)
        self.sentence = plain_label(role="sentence")
        self.notes = plain_label(role="hint")
        content = QWidget()
        inside = column(self.sentence, self.notes, parent=content)
        inside.setSpacing(2)
        inside.addStretch()
        for label in (self.sentence, self.notes):
            label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        area = scrolling(content)
        area.setFixedHeight(round(self.fontMetrics().lineSpacing() * (2.8 + _NOTE_LINES)))
        column(self.caption, area, parent=self).setSpacing(0)

    def show_text(self, caption: str, sentence: str, notes: Sequence[str]) -> None:
        self.caption.setText(caption)
        self.sentence.setText(sentence)
        self.notes.setText(" ".join(notes))
