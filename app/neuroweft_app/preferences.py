"""What the app remembers between starts, and where. ``NEUROWEFT_HOME`` moves it all."""

import json
from pathlib import Path

from PySide6.QtCore import QSettings

from neuroweft.home import home_folder

_MOST_RECENT = 8


def app_folder(*parts: str) -> Path:
    folder = home_folder().joinpath(*parts)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def log_file() -> Path:
    return app_folder() / "neuroweft.log"


def preferences() -> QSettings:
    return QSettings(str(app_folder() / "preferences.ini"), QSettings.Format.IniFormat)


def recent_files() -> list[Path]:
    # As JSON, because QSettings gives a list of one back as a string.
    return [Path(name) for name in json.loads(str(preferences().value("recent", "[]")))]


def remember_file(path: Path) -> None:
    newest_first = dict.fromkeys(map(str, (path.resolve(), *recent_files())))
    preferences().setValue("recent", json.dumps(list(newest_first)[:_MOST_RECENT]))
