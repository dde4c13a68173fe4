"""A place for one task at a time."""

from collections.abc import Callable
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Signal

from neuroweft.tasks import Task
from neuroweft_app.worker import Worker

T = TypeVar("T")


class Job(QObject):
    """A task that is stopped or replaced is never heard from again."""

    began = Signal(str)
    progressed = Signal(float, str)
    drew = Signal(object)
    failed = Signal(str)
    ended = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.title = ""
        self._worker: Worker | None = None
        self._then: Callable[[Any], object] | None = None

    @property
    def busy(self) -> bool:
        return self._worker is not None

    def start(
        self, task: Task[T], title: str = "", then: Callable[[T], object] | None = None
    ) -> None:
        self.stop()
        self._worker, self._then, self.title = Worker(task), then, title
        self._worker.progressed.connect(self.progressed)
        self._worker.drew.connect(self.drew)
        self._worker.succeeded.connect(self._succeed)
        self._worker.failed.connect(self._fail)
        self._worker.start()
        self.began.emit(title)

    def stop(self, *, wait: bool = False) -> None:
        if (worker := self._worker) is not None:
            worker.stop()
            if wait:
                worker.join()
            self._end()

    def _end(self) -> None:
        self._worker = self._then = None
        self.ended.emit()

    def _succeed(self, result: Any) -> None:
        """The outcome is in place before ``ended`` makes anyone look."""
        worker = self._worker
        try:
            if self._then is not None:
                self._then(result)
        finally:
            if self._worker is worker:
                self._end()

    def _fail(self, message: str) -> None:
        self._end()
        self.failed.emit(message)
