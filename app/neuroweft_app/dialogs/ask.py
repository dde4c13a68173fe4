"""The system's standard questions."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal, TypeVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from neuroweft.wording import counted
from neuroweft_app.preferences import preferences

_Button = QMessageBox.StandardButton
T = TypeVar("T")


def files(parent: QWidget, title: str, pattern: str = "All files (*)") -> list[str]:
    names, _ = QFileDialog.getOpenFileNames(parent, title, _last_folder(), pattern)
    if names:
        _remember_folder(names[0])
    return names


def folder(parent: QWidget, title: str) -> list[str]:
    if not (name := QFileDialog.getExistingDirectory(parent, title, _last_folder())):
        return []
    _remember_folder(name)
    return [name]


def new_file(parent: QWidget, title: str, stem: str, kinds: Mapping[str, str]) -> Path | None:
    """``kinds`` maps each suffix that may be written to its name."""
    filters = {f"{name} (*{suffix})": suffix for suffix, name in kinds.items()}
    start = str(Path(_last_folder(), stem))
    name, chosen = QFileDialog.getSaveFileName(parent, title, start, ";;".join(filters))
    if not name:
        return None
    _remember_folder(name)
    path = Path(name)
    if path.suffix.lower() in kinds:
        return path
    # The dialog asked about replacing the name as typed, not this one.
    path = path.with_name(path.name + filters.get(chosen, next(iter(kinds))))
    return path if not path.exists() or confirm(parent, f"Replace {path.name}?") else None


def confirm(parent: QWidget, question: str) -> bool:
    return bool(_ask(parent, question, {_Button.Yes: (True, "")}, _Button.Cancel))


def about_unsaved_work(parent: QWidget) -> Literal["save", "discard"] | None:
    question = "Save the trials, settings and runs first?"
    return _ask(parent, question, {_Button.Save: ("save", ""), _Button.Discard: ("discard", "")})


def about_running(
    parent: QWidget, title: str | None, waiting: int
) -> Literal["wait", "stop"] | None:
    question = f"“{title}” is still running. If you stop it, it gives no result."
    wait, stop = "&Wait for It", "&Stop It"
    if waiting:
        question = f"“{title}” is still running. " * bool(title)
        question += f"The queue holds {counted(waiting, 'more run' if title else 'run')}. "
        question += "A project keeps only runs that have finished."
        wait, stop = "&Finish All", "&Drop Them"
    return _ask(parent, question, {_Button.Save: ("wait", wait), _Button.Discard: ("stop", stop)})


def about_changed_file(parent: QWidget, path: Path) -> Literal["both", "rename", "replace"] | None:
    return _ask(
        parent,
        f"Another window or program has saved {path.name} in the meantime.\n\n"
        "Keep Both adds its runs to yours, and saves them with this window’s trials and settings. "
        "Replace erases what it saved.",
        {
            _Button.Save: ("both", "&Keep Both"),
            _Button.Open: ("rename", "Save &As…"),
            _Button.Reset: ("replace", "&Replace"),
        },
    )


def _ask(
    parent: QWidget,
    question: str,
    answers: Mapping[_Button, tuple[T, str]],
    default: _Button = _Button.Save,
) -> T | None:
    """Each button has an answer, and its own words if the usual ones do not fit. Cancel is None."""
    box = QMessageBox(QMessageBox.Icon.Question, "Neuroweft", question, _Button.Cancel, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    for standard, (_, words) in answers.items():
        button = box.addButton(standard)
        if words:
            button.setText(words)
            button.setIcon(QIcon())
    box.setDefaultButton(default)
    pressed = box.exec()
    box.deleteLater()
    return next((answer for button, (answer, _) in answers.items() if button == pressed), None)


def _last_folder() -> str:
    return str(preferences().value("folder", str(Path.cwd())))


def _remember_folder(chosen: str) -> None:
    preferences().setValue("folder", str(Path(chosen).parent))
