"""The recordings behind the open trials: read in a worker, and cut anew when an event is edited."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import numpy as np
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoCommand

from neuroweft.data.trials import Trials
from neuroweft.errors import InputError
from neuroweft.io.fields.event_edit import EventEdit
from neuroweft.io.selection.editing import renumbered
from neuroweft.io.settings import ImportSettings
from neuroweft.project.saving import SUFFIX
from neuroweft.recipe import Recipe
from neuroweft.tasks import Task
from neuroweft.wording import listed
from neuroweft_app.job import Job
from neuroweft_app.session import Session
from neuroweft_app.warm_up import warm_up

if TYPE_CHECKING:
    from neuroweft.io.mapping.cache import Cache
    from neuroweft.io.viewing.layout import Layout

T = TypeVar("T")
NO_RECORDING = "There is no continuous recording to show: these data came already cut into trials."
NO_FILES = "There is no continuous recording to show: these trials were not cut from a file."
_CURE = "The trials are still here, and can be analysed."
_MOST_UNDO_BYTES = 1_000_000_000
_COMPARED_VALUES = 1_000_000


class Source(QObject):
    """``layout`` belongs to the open trials while ``is_current``; else ``problem`` may say why."""

    replaced = Signal()
    """Other signals, or none. Whatever was read of the earlier ones is void."""
    changed = Signal()

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session = session
        self.job = Job(self)
        self.layout: Layout | None = None
        self.problem = ""
        self._cache: Cache = {}
        self._trials: Trials | None = None
        self._settings = ImportSettings()
        self._held_bytes = 0

    @property
    def is_current(self) -> bool:
        return self.layout is not None and self._trials is self._session.trials

    def follow(self) -> None:
        """Give up what the open trials have made useless."""
        if self._trials is self._session.trials:
            return
        self.job.stop()
        settings = self._session.recipe.data.changed(event_edits=())
        if settings != self._settings or not self._session.undo_stack.count():
            self._settings = settings
            self.lose("")

    def lose(self, problem: str) -> None:
        self.layout, self.problem, self._cache, self._trials = None, problem, {}, None
        self.replaced.emit()

    def open(self) -> None:
        trials = self._session.trials
        if trials is None or self.is_current or self.job.busy:
            return

        def take(found: Layout | str) -> None:
            if isinstance(found, str):
                self.lose(found)
            else:
                self.layout, self.problem, self._trials = found, "", trials
                self.changed.emit()

        task = _opened(trials, self._session.recipe.data, self._cache)
        self.job.start(or_problem(task), "Opening the recording", take)

    def edit(self, edit: EventEdit) -> None:
        """Cut the trials anew. They and the recipe change together, or not at all."""
        before, session = self.layout, self._session
        if before is None or not self.is_current or self.job.busy:
            return
        from neuroweft.io.viewing.layout import layout_task

        def take(after: Layout) -> None:
            selection = renumbered(session.recipe.selection, after.new_of_old(before))
            self.layout, self._trials = after, after.trials
            self._push(after.trials, session.recipe.changed(data=settings, selection=selection))
            self.changed.emit()

        data = session.recipe.data
        settings = data.changed(event_edits=(*data.event_edits, edit))
        self.job.start(layout_task(settings, self._cache), "Cutting the trials", take)

    def _push(self, trials: Trials, recipe: Recipe) -> None:
        """Each step holds its trials, so of very large ones only the latest can be undone."""
        stack = self._session.undo_stack
        self._held_bytes = self._held_bytes * bool(stack.count()) + trials.data.nbytes
        if self._held_bytes > _MOST_UNDO_BYTES:
            stack.clear()
            self._held_bytes = trials.data.nbytes
        stack.push(_NewCut(self._session, trials, recipe))


class _NewCut(QUndoCommand):
    def __init__(self, session: Session, trials: Trials, recipe: Recipe) -> None:
        super().__init__("Change of an Event")
        self._session = session
        self._before, self._after = (session.trials, session.recipe), (trials, recipe)

    def redo(self) -> None:
        self._session.update(trials=self._after[0], recipe=self._after[1])

    def undo(self) -> None:
        self._session.update(trials=self._before[0], recipe=self._before[1])


def or_problem(task: Task[T]) -> Task[T | str]:
    """What is wrong with a recording is said in its own tab, and not across the window."""
    try:
        return (yield from task)
    except (InputError, OSError) as error:
        return str(error)


def _opened(trials: Trials, settings: ImportSettings, cache: Cache) -> Task[Layout | str]:
    yield from warm_up()
    from neuroweft.io.viewing.layout import layout_task

    files = settings.files
    if not files or files[0].lower().endswith(SUFFIX):
        return NO_FILES
    if trials.origins["start"].isna().all() and trials.origins["source"].fillna("").ne("").all():
        return NO_RECORDING
    if gone := [file for file in map(Path, files) if file not in cache and not file.exists()]:
        return (
            f"The recording is no longer at {listed(map(str, gone), most=3)}. Put it back, or"
            f" import it from where it is now. {_CURE}"
        )
    try:
        layout = yield from layout_task(settings, cache)
    except InputError as error:
        return f"The recording cannot be read as before. {error} {_CURE}"
    if not layout.tracks:
        return NO_RECORDING
    if not _alike(layout.trials, trials):
        return (
            "The files no longer give these trials, so their marks would mislead. Choose Change"
            f" Import to cut them anew. {_CURE}"
        )
    return layout


def _alike(one: Trials, other: Trials) -> bool:
    if one.data.shape != other.data.shape or list(one.channels) != list(other.channels):
        return False
    every = 1 + one.data.size // _COMPARED_VALUES
    ours, theirs = one.data.flat[::every], other.data.flat[::every]
    slack = 1e-5 * np.abs(np.nan_to_num(ours)).max()
    return bool(np.allclose(ours, theirs, 0, slack, equal_nan=True))
