"""Long work as generators that yield progress and return a result. Closing one cancels it."""

from __future__ import annotations

from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias, TypeVar

from neuroweft.threads import one_blas_thread

if TYPE_CHECKING:
    from neuroweft.findings import Findings

T = TypeVar("T")
Snapshot: TypeAlias = Callable[[], "Findings"]


@dataclass(frozen=True)
class Progress:
    """How far a task has come.

    ``snapshot`` describes the findings so far. It is a function so that it costs nothing when
    nobody watches. It may be called late or never, so it must close over values that stay as
    they are. Each snapshot replaces the last; ``None`` keeps the last.
    """

    fraction: float
    message: str = ""
    snapshot: Snapshot | None = None


Task: TypeAlias = Generator[Progress, None, T]
"""Stop takes effect at the next yield, so a task yields at least every 100 ms or so."""


def finish(task: Task[T], watch: Callable[[Progress], object] | None = None) -> T:
    """Run a task to its end. An exception from ``watch`` cancels it."""
    with one_blas_thread(), closing(task):
        while True:
            try:
                progress = next(task)
            except StopIteration as end:
                return end.value
            if watch is not None:
                watch(progress)


def relay(task: Task[T], change: Callable[[Progress], Progress]) -> Task[T]:
    """Run a task within another, passing on a changed report of its progress."""
    with closing(task):
        while True:
            try:
                progress = next(task)
            except StopIteration as end:
                return end.value
            yield change(progress)


def portion(
    task: Task[T], start: float, end: float, message: str = "", *, live: bool = True
) -> Task[T]:
    """Run a task as the part of another from ``start`` to ``end``; ``live`` keeps its snapshots."""
    return relay(
        task,
        lambda progress: Progress(
            start + (end - start) * progress.fraction,
            message or progress.message,
            progress.snapshot if live else None,
        ),
    )
