"""A copy of unsaved work that outlives a crash."""

import uuid
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, QTimer

from neuroweft.project.saving import SUFFIX, save_task
from neuroweft_app.job import Job
from neuroweft_app.preferences import app_folder
from neuroweft_app.session import Session

_DELAY_MS = 5000


@dataclass(frozen=True)
class Abandoned:
    """The autosave of a window that never closed."""

    path: Path
    when: str


class Autosave(QObject):
    """Each window locks a file of its own. A file whose lock has no living owner was abandoned."""

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session = session
        self.path = app_folder("recovery") / f"{uuid.uuid4().hex}{SUFFIX}"
        self._lock = _lock(self.path)
        self._lock.tryLock(0)
        self.job = Job(self)
        self.timer = QTimer(self, interval=_DELAY_MS, singleShot=True)
        self.timer.timeout.connect(self._save)
        session.project_changed.connect(self._follow)

    def abandoned(self) -> list[Abandoned]:
        found = []
        for path in self.path.parent.glob(f"*{SUFFIX}"):
            if (lock := _lock(path)).tryLock(0):
                with suppress(OSError):  # its window may just have closed
                    when = datetime.fromtimestamp(path.stat().st_mtime)
                    found.append(Abandoned(path, f"{when:%Y-%m-%d %H:%M}"))
                lock.unlock()
        return sorted(found, key=lambda each: each.when, reverse=True)

    def adopt(self, abandoned: Abandoned) -> None:
        """Take over a file whose work is now open here, so that there is never no copy."""
        self._discard()
        with suppress(OSError):  # another window may have recovered it too
            abandoned.path.replace(self.path)
        self._follow()

    def close(self) -> None:
        self._discard()
        self._lock.unlock()

    def _follow(self) -> None:
        if not self._session.modified:
            self._discard()
        elif not self.timer.isActive():
            self.timer.start()

    def _save(self) -> None:
        if self.job.busy:
            self.timer.start()
        else:
            self.job.start(save_task(self._session.project, self.path, compress=False))

    def _discard(self) -> None:
        self.timer.stop()
        self.job.stop(wait=True)
        self.path.unlink(missing_ok=True)


def _lock(path: Path) -> QLockFile:
    lock = QLockFile(str(path.with_suffix(".lock")))
    lock.setStaleLockTime(0)  # stale when its process is gone, never by age
    return lock
