"""The names and folders that all steps of a build share."""

import runpy
import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
FILES = HERE / "files"
WORK = ROOT / "build"
ICONS = WORK / "icons"
FROZEN = WORK / "frozen"
DIST = ROOT / "dist"

ICON = ROOT / "resources" / "neuroweft_resources" / "icon.svg"
VERSION: str = runpy.run_path(str(ROOT / "core" / "neuroweft" / "__init__.py"))["__version__"]


def run(*command: str | Path) -> None:
    subprocess.run(command, check=True)
