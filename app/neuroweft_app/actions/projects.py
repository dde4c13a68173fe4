"""Saving and opening projects, and never dropping work unasked."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QWidget

from neuroweft.output.project import SUFFIX, Project, open_task, save_task
from neuroweft.tasks import Task
from neuroweft_app.actions import Actions
from neuroweft_app.autosave import Abandoned, Autosave
from neuroweft_app.dialogs import ask
from neuroweft_app.job import Job
from neuroweft_app.preferences import recent_files, remember_file
from neuroweft_app.session import Session
from neuroweft_app.warm_up import warm_up

_Key = QKeySequence.StandardKey


class ProjectActions(Actions):
    recent_changed = Signal()

    def __init__(self, window: QWidget, session: Session) -> None:
        super().__init__(window, session)
        self.job = Job(self)
        self.autosave = Autosave(session, self)
        self.recent: list[QAction] = []
        self.new = self.action(
            "&New Project", lambda: self.when_safe(lambda: session.open(Project())), _Key.New
        )
        self.open = self.action("&Open Project…", self._choose, _Key.Open)
        self.save = self.action("&Save Project", self._save, _Key.Save)
        self.save_as = self.action(
            "Save Project &As…", partial(self._save, rename=True), "Ctrl+Shift+S"
        )
        for signal in (session.project_changed, self.job.began, self.job.ended):
            signal.connect(self._enable)
        self._enable()
        self._list_recent()

    def when_safe(self, proceed: Callable[[], object]) -> None:
        """Proceed once the open work is saved, or the user has let it go."""
        answer = ask.about_unsaved_work(self.window) if self.session.modified else "discard"
        if answer == "save":
            self._save(then=proceed)
        elif answer == "discard":
            proceed()

    def open_file(self, path: Path) -> None:
        def take(project: Project) -> None:
            self.session.open(project, path)
            self._remember(path)

        self._open(path, take)

    def _recover(self, abandoned: Abandoned) -> None:
        def take(project: Project) -> None:
            self.session.open(project, saved=False)
            self.autosave.adopt(abandoned)
            self._list_recent()

        self._open(abandoned.path, take)

    def _open(self, path: Path, take: Callable[[Project], None]) -> None:
        self.when_safe(lambda: self.job.start(_open_task(path), f"Opening {path.name}", take))

    def _choose(self) -> None:
        if names := ask.files(self.window, "Open a project", f"Projects (*{SUFFIX})"):
            self.open_file(Path(names[0]))

    def _save(self, then: Callable[[], object] | None = None, *, rename: bool = False) -> None:
        project, path = self.session.project, self.session.path
        if rename or path is None:
            stem = Path(project.trials.name).stem if project.trials else "project"
            path = ask.new_file(self.window, "Save the project", stem, {SUFFIX: "Project"})
        if path is None:
            return

        def saved(_: None) -> None:
            self.session.mark_saved(project, path)
            self._remember(path)
            self.noted.emit(f"Saved {path}")
            if then is not None:
                self.when_safe(then)  # a run may have finished meanwhile

        self.job.start(save_task(project, path), f"Saving {path.name}", saved)

    def _remember(self, path: Path) -> None:
        remember_file(path)
        self._list_recent()

    def _list_recent(self) -> None:
        for action in self.recent:
            action.deleteLater()
        self.recent = [
            self.action(f"Recover unsaved work from {each.when}", partial(self._recover, each))
            for each in self.autosave.abandoned()
        ] + [
            self.action(path.name.replace("&", "&&"), partial(self.open_file, path), tip=str(path))
            for path in recent_files()
        ]
        self.recent_changed.emit()

    def _enable(self) -> None:
        for action in (self.new, self.open):
            action.setEnabled(not self.job.busy)
        something = self.session.trials is not None or bool(self.session.runs)
        for action in (self.save, self.save_as):
            action.setEnabled(something and not self.job.busy)


def _open_task(path: Path) -> Task[Project]:
    yield from warm_up()
    return (yield from open_task(path))
