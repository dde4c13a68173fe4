"""Where Neuroweft keeps what it remembers between starts."""

import os
from pathlib import Path

from platformdirs import user_data_path


def home_folder() -> Path:
    return Path(os.environ.get("NEUROWEFT_HOME") or user_data_path("Neuroweft", appauthor=False))
