"""Run a task behind a progress bar."""

from typing import TypeVar

from rich import progress
from rich.console import Console

from neuroweft.tasks import Progress, Task, finish

T = TypeVar("T")


def with_progress_bar(task: Task[T], title: str) -> T:
    """The bar goes to standard error, so that standard output holds results alone."""
    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(elapsed_when_finished=True),
        console=Console(stderr=True),
    ) as bar:
        row = bar.add_task(title, total=1.0)

        def show(step: Progress) -> None:
            bar.update(row, completed=step.fraction, description=step.message or None)

        result = finish(task, show)
        show(Progress(1.0, title))
    return result
