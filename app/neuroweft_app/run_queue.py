"""Runs that take their turns. Each has its own trials and settings, whatever is opened next."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from PySide6.QtCore import QObject, Signal

from neuroweft.data.trials import Trials
from neuroweft.findings import Findings, Result
from neuroweft.project.saving import Origin, Run, record_run
from neuroweft.recipe import Recipe
from neuroweft.tasks import Task
from neuroweft_app.job import Job
from neuroweft_app.session import Session


@dataclass(eq=False)
class Order:
    """A run that has no result yet. ``failure`` says why it will get none."""

    name: str
    recipe: Recipe
    trials: Trials | None
    origin: Origin
    work: Callable[[], Task[Result]]
    failure: str = ""

    def task(self) -> Task[Run]:
        result = yield from self.work()
        return record_run(self.name, self.recipe, result.findings(), self.trials, self.origin)


class Watch(Job):
    """Another job as the figures see it: busy only while the user looks at it."""

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self._job, self._on = job, False
        self._latest = Findings()
        job.drew.connect(self._relay)
        job.ended.connect(self._forget)

    @property
    def busy(self) -> bool:
        return self._on

    def look(self) -> None:
        if self._job.busy and not self._on:
            self._on = True
            self.began.emit(self._job.title)
            self.drew.emit(self._latest)

    def look_away(self) -> None:
        if self._on:
            self._on = False
            self.ended.emit()

    def _relay(self, snapshot: Findings) -> None:
        self._latest = snapshot
        if self._on:
            self.drew.emit(snapshot)

    def _forget(self) -> None:
        self._latest = Findings()
        self.look_away()


class RunQueue(QObject):
    """``stop`` ends the current run and holds the rest, until ``resume`` or the next ``add``."""

    changed = Signal()
    finished = Signal(object, object)
    """The order, and the run that it became."""
    failed = Signal(str)

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session = session
        self.job = Job(self)
        self.watch = Watch(self.job)
        self.current: Order | None = None
        self.waiting: list[Order] = []
        self.failures: list[Order] = []
        self._held = self._recording = False
        self.job.failed.connect(self._fail)
        session.trials_changed.connect(self.watch.look_away)
        session.selection_changed.connect(self._follow_selection)

    @property
    def orders(self) -> list[Order]:
        """In the order of their turns."""
        return [*self.failures, *filter(None, [self.current]), *self.waiting]

    def run(self, order: Order) -> None:
        """Start it before the user's eyes, or else let it wait for its turn."""
        if self.job.busy:
            self.add(order)
        else:
            self._start(order)
            self.watch.look()

    def add(self, order: Order) -> None:
        self.waiting.append(order)
        self.resume()

    def resume(self) -> None:
        self._held = False
        self._advance()

    def stop(self) -> None:
        self._held, self.current = True, None
        self.job.stop()
        self.changed.emit()

    def remove(self, orders: Collection[Order]) -> None:
        self.waiting = [each for each in self.waiting if each not in orders]
        self.failures = [each for each in self.failures if each not in orders]
        if self.current in orders:
            self.current = None
            self.job.stop()
        self._advance()

    def _advance(self) -> None:
        if self.current is None and self.waiting and not self._held:
            self._start(self.waiting.pop(0))
        else:
            self.changed.emit()

    def _start(self, order: Order) -> None:
        self.job.stop()
        self.current = order
        self.job.start(order.task(), order.name, self._record)
        self.changed.emit()

    def _record(self, run: Run) -> None:
        """A result that nobody was watching does not take the place of what is on show."""
        session, order, self.current = self._session, self.current, None
        if self.watch.busy:
            self._recording = True
            session.add_run(run)
            self._recording = False
        else:
            session.update(runs=(*session.runs, run))
        self._advance()
        self.finished.emit(order, run)

    def _fail(self, message: str) -> None:
        """Where other runs follow, or have failed, the list keeps each one's reason."""
        order, self.current = self.current, None
        assert order is not None
        if self.waiting or self.failures:
            order.failure = message
            self.failures.append(order)
        self._advance()
        self.failed.emit(f"“{order.name}” gave no result. {message}")

    def _follow_selection(self) -> None:
        if not self._recording:
            self.watch.look_away()
