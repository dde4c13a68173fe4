"""Run independent tasks, such as folds or restarts, side by side."""

import threading
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, ThreadPoolExecutor, wait
from contextlib import closing
from functools import partial
from typing import TypeVar

from neuroweft.findings import Findings
from neuroweft.tasks import Progress, Task, finish
from neuroweft.threads import thread_count

S = TypeVar("S")
T = TypeVar("T")
_Fractions = Generator[float, None, None]
_REPORT_SECONDS = 0.03
_in_pool = threading.local()


def gather(
    tasks: Sequence[Task[T]],
    name: str,
    *,
    parallel: bool = True,
    describe: Callable[[Mapping[int, T]], Findings] | None = None,
) -> Task[list[T]]:
    """Run all tasks and return their results in order.

    Progress reads "``name`` 3/5". ``describe`` makes the snapshot from the results so far, by
    index; the tasks' own snapshots are dropped. Threads slow small problems down, for which the
    caller passes ``parallel=False``. Within a pool, tasks always run one after another.
    """
    results: dict[int, T] = {}
    threads = min(thread_count(), len(tasks))
    pooled = parallel and threads > 1 and not hasattr(_in_pool, "marked")
    steps = _in_threads(tasks, results, threads) if pooled else _in_turn(tasks, results)
    described = 0
    with closing(steps):
        for fraction in steps:
            snapshot = None
            if describe is not None and len(results) > described:
                described = len(results)
                snapshot = partial(describe, dict(sorted(results.items())))
            current = min(len(results) + 1, len(tasks))
            yield Progress(fraction, f"{name} {current}/{len(tasks)}", snapshot)
    return [results[index] for index in range(len(tasks))]


def side_by_side(
    function: Callable[[S], T], items: Iterable[S], name: str = "Part"
) -> Task[list[T]]:
    """``function`` of each item, side by side. No call can be stopped, so each must be short."""

    def call(item: S) -> Task[T]:
        yield Progress(0.0)
        return function(item)

    return gather([call(item) for item in items], name)


def _in_turn(tasks: Sequence[Task[T]], results: dict[int, T]) -> _Fractions:
    for index, task in enumerate(tasks):
        with closing(task):
            try:
                while True:
                    yield (index + next(task).fraction) / len(tasks)
            except StopIteration as end:
                results[index] = end.value
        yield (index + 1) / len(tasks)


def _in_threads(tasks: Sequence[Task[T]], results: dict[int, T], threads: int) -> _Fractions:
    stop = threading.Event()
    fractions = [0.0] * len(tasks)

    def note(index: int, progress: Progress) -> None:
        if stop.is_set():
            raise CancelledError
        fractions[index] = progress.fraction

    pool = ThreadPoolExecutor(threads, "neuroweft", lambda: setattr(_in_pool, "marked", True))
    try:
        pending = {pool.submit(finish, task, partial(note, i)): i for i, task in enumerate(tasks)}
        while pending:
            for future in wait(pending, _REPORT_SECONDS, FIRST_COMPLETED).done:
                index = pending.pop(future)
                results[index], fractions[index] = future.result(), 1.0
            yield sum(fractions) / len(tasks)
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)
