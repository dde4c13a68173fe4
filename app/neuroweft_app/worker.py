"""The one thread class: it drives any task of the library."""

from __future__ import annotations

import gc
import logging
import time
from concurrent.futures import CancelledError
from queue import SimpleQueue
from typing import Any, ClassVar

from PySide6.QtCore import QThread, QTimer, Signal

from neuroweft.errors import InputError
from neuroweft.findings import Findings
from neuroweft.tasks import Progress, Snapshot, Task, finish
from neuroweft_app.messages import explain, time_left

_REPORT_MS = 80
_SNAPSHOT_SHARE = 0.1
"""At most this much of a task's time goes to describing it."""
log = logging.getLogger(__name__)


class Worker(QThread):
    """Runs a task and reports on the main thread. After ``stop`` it emits only ``ended``.

    A started worker keeps itself alive until it ends, so it takes no parent.
    """

    progressed = Signal(float, str)
    drew = Signal(object)
    succeeded = Signal(object)
    failed = Signal(str)
    ended = Signal()

    running: ClassVar[set[Worker]] = set()

    def __init__(self, task: Task[Any]) -> None:
        super().__init__()
        self._task: Task[Any] | None = task
        self._stopped = False
        self._progress = Progress(0.0)
        self._undescribed: Snapshot | None = None
        self._next_description = 0.0
        self._snapshots: SimpleQueue[Findings] = SimpleQueue()
        self._result: Any = None
        self._error: str | None = None
        self._began = 0.0
        self._timer = QTimer(self, interval=_REPORT_MS)
        self._timer.timeout.connect(self._report)
        self.finished.connect(self._conclude)

    def start(self, priority: QThread.Priority = QThread.Priority.InheritPriority) -> None:
        # The collector runs in whichever thread allocates, and a widget freed off the main
        # thread crashes Qt. While a worker runs, ``_report`` collects instead.
        gc.disable()
        Worker.running.add(self)
        self._began = time.monotonic()
        self._timer.start()
        super().start(priority)

    def stop(self) -> None:
        """Ask the task to end at its next step; does not wait."""
        self._stopped = True

    def join(self) -> None:
        """Wait for the thread, and deliver its outcome now."""
        if self in Worker.running:
            self.wait()
            self._conclude()

    @classmethod
    def stop_all(cls) -> None:
        while cls.running:
            workers = list(cls.running)
            for worker in workers:
                worker.stop()
            for worker in workers:
                worker.join()

    def run(self) -> None:
        task, self._task = self._task, None
        assert task is not None, "a worker runs once"
        try:
            self._result = finish(task, self._watch)
        except CancelledError:
            pass
        except Exception as error:
            if not isinstance(error, InputError):
                log.exception("A task failed")
            self._error = explain(error)

    def _watch(self, progress: Progress) -> None:
        if self._stopped:
            raise CancelledError
        fraction = max(progress.fraction, self._progress.fraction)  # solvers only estimate theirs
        self._progress = Progress(fraction, progress.message or self._progress.message)
        self._undescribed = progress.snapshot or self._undescribed
        if self._undescribed and (began := time.monotonic()) >= self._next_description:
            self._snapshots.put(self._undescribed())
            self._undescribed = None
            cost = time.monotonic() - began
            self._next_description = began + max(_REPORT_MS / 1000, cost / _SNAPSHOT_SHARE)

    def _report(self) -> None:
        if gc.get_count()[0] > gc.get_threshold()[0]:
            gc.collect(1)
        if self._stopped:
            return
        progress = self._progress
        remaining = time_left(progress.fraction, time.monotonic() - self._began)
        self.progressed.emit(
            progress.fraction, ", ".join(filter(None, (progress.message, remaining)))
        )
        waiting = [self._snapshots.get() for _ in range(self._snapshots.qsize())]
        if waiting:
            self.drew.emit(waiting[-1])

    def _conclude(self) -> None:
        if self not in Worker.running:
            return
        self.wait()
        self._timer.stop()
        Worker.running.remove(self)
        if not Worker.running:
            gc.enable()
        result, self._result, self._undescribed = self._result, None, None
        if not self._stopped:
            if self._error is None:
                self.succeeded.emit(result)
            else:
                self.failed.emit(self._error)
        self.ended.emit()
        self.deleteLater()
