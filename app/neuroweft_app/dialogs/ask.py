"""The system's standard questions."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from neuroweft_app.preferences import preferences

_Button = QMessageBox.StandardButton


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
    return _ask(parent, question, _Button.Yes | _Button.Cancel, _Button.Cancel) == _Button.Yes


def about_unsaved_work(parent: QWidget) -> Literal["save", "discard", "cancel"]:
    buttons = _Button.Save | _Button.Discard | _Button.Cancel
    answer = _ask(parent, "Save the trials, settings and runs first?", buttons, _Button.Save)
    return (
        "save" if answer == _Button.Save else "discard" if answer == _Button.Discard else "cancel"
    )


def _ask(parent: QWidget, question: str, buttons: _Button, default: _Button) -> int:
    box = QMessageBox(QMessageBox.Icon.Question, "Neuroweft", question, buttons, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setDefaultButton(default)
    answer = box.exec()
    box.deleteLater()
    return answer


def _last_folder() -> str:
    return str(preferences().value("folder", str(Path.cwd())))


def _remember_folder(chosen: str) -> None:
    preferences().setValue("folder", str(Path(chosen).parent))
