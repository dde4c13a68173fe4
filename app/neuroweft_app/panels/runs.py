"""The runs so far, newest first, below those that are waiting and the one in progress."""

from collections.abc import Sequence

from PySide6.QtCore import QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QAction, QResizeEvent
from PySide6.QtWidgets import QProgressBar, QTreeWidget, QTreeWidgetItem, QWidget

from neuroweft.project.saving import Run
from neuroweft_app.job import Job
from neuroweft_app.run_queue import Order, RunQueue
from neuroweft_app.session import Session
from neuroweft_app.widgets import ActionButton, column, plain_label, row, tooltip

_TITLE_LETTERS = 26


class ProgressRow(QWidget):
    """A job's title, bar and time left; hidden while the job is idle."""

    def __init__(self, job: Job) -> None:
        super().__init__()
        self.title, self.status = plain_label(wrap=False), plain_label(role="hint", wrap=False)
        self.title.setMinimumWidth(1)
        self.status.setMinimumWidth(1)
        self.bar = QProgressBar(maximum=1000, textVisible=False)
        self.bar.setFixedSize(120, 12)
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
        metrics = self.title.fontMetrics()
        room = _TITLE_LETTERS * metrics.averageCharWidth()
        self.title.setText(metrics.elidedText(title, Qt.TextElideMode.ElideRight, room))
        self._advance(0.0, "")
        self.show()

    def _advance(self, fraction: float, status: str) -> None:
        self.bar.setValue(round(1000 * fraction))
        self.status.setText(status)


class RunsPanel(QWidget):
    choice_changed = Signal()

    def __init__(self, session: Session, queue: RunQueue, resume: QAction) -> None:
        super().__init__()
        self._session, self._queue = session, queue
        self._items: dict[Run | Order, QTreeWidgetItem] = {}
        self.progress = ProgressRow(queue.job)
        self.progress.title.hide()  # the list names the run, and the time left needs the room
        self.resume = ActionButton(resume, "Resume")
        self.resume.hide()
        resume.enabledChanged.connect(self.resume.setVisible)
        self._waiting = plain_label(role="hint", wrap=False)
        self.list = QTreeWidget()
        self.list.setRootIsDecorated(False)
        self.list.setHeaderHidden(True)
        self.list.setAccessibleName("Runs")
        self.list.setColumnCount(3)
        self.list.setSelectionMode(QTreeWidget.SelectionMode.ExtendedSelection)
        self.list.setEditTriggers(QTreeWidget.EditTrigger.NoEditTriggers)
        self.list.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.list.setMinimumHeight(40)
        self.list.setColumnWidth(1, 160)
        self._head = row(plain_label("Runs", role="heading"), self.progress)
        for widget in (self._waiting, self.resume):
            self._head.addWidget(widget)
        self._head.addStretch()
        self._head.setContentsMargins(4, 0, 6, 2)
        self.title_bar = QWidget()
        self.title_bar.setLayout(self._head)
        column(self.list, parent=self).setContentsMargins(4, 0, 6, 0)
        self.list.itemSelectionChanged.connect(self._select)
        self.list.itemDoubleClicked.connect(self.rename)
        # Queued, since renaming rebuilds the list, and with it the item that is being edited.
        self.list.itemChanged.connect(self._take_names, Qt.ConnectionType.QueuedConnection)
        session.runs_changed.connect(self._fill)
        queue.changed.connect(self._fill)
        for signal in (session.selection_changed, queue.watch.began, queue.watch.ended):
            signal.connect(self._highlight)

    def add_actions(self, actions: Sequence[QAction], buttons: dict[str, QAction]) -> None:
        self.list.addActions(actions)
        for text, action in buttons.items():
            self._head.addWidget(ActionButton(action, text))

    def chosen(self) -> list[Run]:
        """The highlighted runs, oldest first."""
        return [each for each in self._highlighted() if isinstance(each, Run)]

    def chosen_orders(self) -> list[Order]:
        return [each for each in self._highlighted() if isinstance(each, Order)]

    def item(self, entry: Run | Order) -> QTreeWidgetItem:
        return self._items[entry]

    def rename(self) -> None:
        if runs := self.chosen():
            self.list.editItem(self._items[runs[0]], 0)

    def sizeHint(self) -> QSize:
        return QSize(600, 4 * self.fontMetrics().lineSpacing() + 6)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_names()

    def _highlighted(self) -> list[Run | Order]:
        return [entry for entry, item in reversed(self._items.items()) if item.isSelected()]

    def _fill(self) -> None:
        """Rows that stay are left alone: one may be highlighted or being renamed as a run ends."""
        queue = self._queue
        entries: list[Run | Order] = [*self._session.runs, *queue.orders]
        entries.reverse()
        kept = [entry for entry in entries if entry in self._items]
        in_order = kept == [entry for entry in self._items if entry in entries]
        with QSignalBlocker(self.list):
            for entry in [each for each in self._items if each not in kept or not in_order]:
                self.list.takeTopLevelItem(self.list.indexOfTopLevelItem(self._items.pop(entry)))
            for place, entry in enumerate(entries):
                if entry not in self._items:
                    self._items[entry] = QTreeWidgetItem()
                    self.list.insertTopLevelItem(place, self._items[entry])
                self._describe(entry, self._items[entry])
        self._items = {entry: self._items[entry] for entry in entries}
        self._waiting.setText(f"{len(queue.waiting)} waiting" * bool(queue.waiting))
        self._fit_names()
        if self._highlighted():
            self.choice_changed.emit()
        else:
            self._highlight()

    def _describe(self, entry: Run | Order, item: QTreeWidgetItem) -> None:
        if isinstance(entry, Run):
            outcome = entry.findings.sentence
            item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
        elif entry.failure:
            outcome = f"No result. {entry.failure}"
        else:
            outcome = "Running" if entry is self._queue.current else "Waiting"
        font = self.list.font()
        font.setItalic(isinstance(entry, Order))
        for index, text in enumerate(
            [entry.name, entry.trials.name if entry.trials else "", outcome]
        ):
            item.setText(index, text)
            item.setToolTip(index, tooltip(text))
            item.setFont(index, font)

    def _fit_names(self) -> None:
        needed = self.list.sizeHintForColumn(0) + 12
        self.list.setColumnWidth(0, max(200, min(needed, self.width() // 2)))

    def _highlight(self) -> None:
        shown = self._queue.current if self._queue.watch.busy else self._session.selected
        if shown not in self._highlighted():
            with QSignalBlocker(self.list):
                self.list.clearSelection()
                if shown is not None and shown in self._items:
                    self.list.setCurrentItem(self._items[shown])
        self.choice_changed.emit()

    def _select(self) -> None:
        if chosen := self.chosen():
            if self._session.selected not in chosen:
                self._session.select(chosen[-1])
            self._queue.watch.look_away()
        elif self.chosen_orders() == [self._queue.current]:
            self._queue.watch.look()
        self.choice_changed.emit()

    def _take_names(self) -> None:
        for run, item in self._items.items():
            if isinstance(run, Run) and item.text(0) != run.name:
                self._session.rename_run(run, item.text(0).strip() or run.name)
                return
