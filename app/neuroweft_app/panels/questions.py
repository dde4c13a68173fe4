"""The analyses of one tab, listed by the question that each answers."""

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QGridLayout, QPushButton, QSizePolicy, QWidget

from neuroweft.analyses.registry import Analysis
from neuroweft.findings import Tab
from neuroweft_app.offered import offered_analysis
from neuroweft_app.session import Session
from neuroweft_app.widgets import column, plain_label

_FIRST = "decode", "fit"
"""The analyses that fill the Overview."""


class QuestionList(QWidget):
    asked = Signal(str)

    def __init__(self, session: Session, tab: Tab) -> None:
        super().__init__()
        self.setProperty("role", "page")
        self._session, self._tab = session, tab
        self.buttons: dict[str, QuestionButton] = {}
        self._grid = QGridLayout()
        hint = plain_label("Click a question to answer it with the current settings.", role="hint")
        layout = column(hint, parent=self, margin=12)
        layout.addLayout(self._grid)
        layout.addStretch()
        session.obstacles_changed.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._refresh()

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        self.setEnabled(self._session.trials is not None)
        for name, reason in self._session.obstacles.items():
            analysis = offered_analysis(name)
            if analysis.tab != self._tab and not (self._tab == "Overview" and name in _FIRST):
                continue
            if name not in self.buttons:
                button = QuestionButton(analysis)
                button.clicked.connect(lambda _=False, name=name: self.asked.emit(name))
                self._grid.addWidget(button, *divmod(len(self.buttons), 2))
                self.buttons[name] = button
            self.buttons[name].set_obstacle(reason)


class QuestionButton(QPushButton):
    def __init__(self, analysis: Analysis) -> None:
        super().__init__()
        self.setProperty("role", "question")
        self.setAccessibleName(analysis.question)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._title = analysis.title
        self.detail = plain_label(role="hint")
        question = plain_label(analysis.question, role="heading")
        for label in (question, self.detail):
            label.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._content = column(question, self.detail, parent=self, margin=9)
        self._content.setSpacing(1)

    def set_obstacle(self, reason: str) -> None:
        self.setEnabled(not reason)
        self.detail.setText(reason or self._title)

    def sizeHint(self) -> QSize:
        return self._content.sizeHint()

    def minimumSizeHint(self) -> QSize:
        return self._content.minimumSize()
