"""The runs so far, newest first, below the one in progress."""

from collections.abc import Sequence

from PySide6.QtCore import QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QProgressBar, QTreeWidget, QTreeWidgetItem, QWidget

from neuroweft.project.saving import Run
from neuroweft_app.job import Job
from neuroweft_app.session import Session
from neuroweft_app.widgets import ActionButton, column, plain_label, row, tooltip


class ProgressRow(QWidget):
    """A job's title, bar and time left; hidden while the job is idle."""

    def __init__(self, job: Job) -> None:
        super().__init__()
        self.title, self.status = plain_label(wrap=False), plain_label(role="hint", wrap=False)
        self.title.setMinimumWidth(1)
        self.status.setMinimumWidth(1)
        self.bar = QProgressBar(maximum=1000, textVisible=False)
        self.bar.setFixedSize(200, 12)
        self._row = row(self.title, self.bar, self.status)
        self._row.setContentsMargins(16, 0, 4, 0)
        self.setLayout(self._row)
        job.began.connect(self._begin)
        job.progressed.connect(self._advance)
        job.ended.connect(self.hide)
        self.hide()

    def add(self, widget: QWidget) -> None:
        self._row.addWidget(widget)

    def _begin(self, title: str) -> None:
        self.title.setText(title)
        self._advance(0.0, "")
        self.show()

    def _advance(self, fraction: float, status: str) -> None:
        self.bar.setValue(round(1000 * fraction))
        self.status.setText(status)


class RunsPanel(QWidget):
    choice_changed = Signal()

    def __init__(self, session: Session, analysis_job: Job) -> None:
        super().__init__()
        self._session = session
        self._items: dict[Run, QTreeWidgetItem] = {}
        self.progress = ProgressRow(analysis_job)
        self.list = QTreeWidget()
        self.list.setRootIsDecorated(False)
        self.list.setHeaderHidden(True)
        self.list.setAccessibleName("Runs")
        self.list.setColumnCount(3)
        self.list.setSelectionMode(QTreeWidget.SelectionMode.ExtendedSelection)
        self.list.setEditTriggers(QTreeWidget.EditTrigger.NoEditTriggers)
        self.list.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.list.setMinimumHeight(40)
        self.list.setColumnWidth(0, 260)
        self.list.setColumnWidth(1, 160)
        self._head = row(plain_label("Runs", role="heading"), self.progress, None)
        self._head.setContentsMargins(4, 0, 6, 2)
        self.title_bar = QWidget()
        self.title_bar.setLayout(self._head)
        column(self.list, parent=self).setContentsMargins(4, 0, 6, 0)
        self.list.itemSelectionChanged.connect(self._select)
        self.list.itemDoubleClicked.connect(self.rename)
        # Queued, since renaming rebuilds the list, and with it the item that is being edited.
        self.list.itemChanged.connect(self._take_names, Qt.ConnectionType.QueuedConnection)
        session.runs_changed.connect(self._fill)
        session.selection_changed.connect(self._highlight)

    def add_actions(self, actions: Sequence[QAction], buttons: dict[str, QAction]) -> None:
        self.list.addActions(actions)
        for text, action in buttons.items():
            self._head.addWidget(ActionButton(action, text))

    def chosen(self) -> list[Run]:
        """The highlighted runs, oldest first."""
        return [run for run, item in reversed(self._items.items()) if item.isSelected()]

    def rename(self) -> None:
        if items := self.list.selectedItems():
            self.list.editItem(items[0], 0)

    def sizeHint(self) -> QSize:
        return QSize(600, 3 * self.fontMetrics().lineSpacing() + 6)

    def _fill(self) -> None:
        self._items = {}
        with QSignalBlocker(self.list):
            self.list.clear()
            for run in reversed(self._session.runs):
                texts = [run.name, run.trials.name if run.trials else "", run.findings.sentence]
                item = self._items[run] = QTreeWidgetItem(self.list, texts)
                item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
                for index, text in enumerate(texts):
                    item.setToolTip(index, tooltip(text))
        self._highlight()

    def _highlight(self) -> None:
        if self._session.selected not in self.chosen():
            with QSignalBlocker(self.list):
                self.list.clearSelection()
                if self._session.selected in self._items:
                    self.list.setCurrentItem(self._items[self._session.selected])
        self.choice_changed.emit()

    def _select(self) -> None:
        if (chosen := self.chosen()) and self._session.selected not in chosen:
            self._session.select(chosen[-1])
        self.choice_changed.emit()

    def _take_names(self) -> None:
        for run, item in self._items.items():
            if item.text(0) != run.name:
                self._session.rename_run(run, item.text(0).strip() or run.name)
                return
