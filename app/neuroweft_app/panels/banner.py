"""An error across the top of the window. It blocks nothing, and goes when work resumes."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPushButton, QWidget

from neuroweft_app.widgets import plain_label, row


class Banner(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.label = plain_label(role="error")
        self.label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        dismiss = QPushButton("Dismiss")
        dismiss.clicked.connect(self.hide)
        self.setLayout(layout := row(self.label, dismiss))
        layout.setStretch(0, 1)
        layout.setContentsMargins(6, 6, 6, 0)
        self.hide()

    def show_message(self, message: str) -> None:
        self.label.setText(message)
        self.show()
