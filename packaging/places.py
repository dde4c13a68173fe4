"""The names and folders that all steps of a build share."""

import re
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
_SOURCE = (ROOT / "core" / "neuroweft" / "__init__.py").read_text(encoding="utf-8")
VERSION: str = re.findall(r'__version__ = "(.*)"', _SOURCE)[0]


def run(*command: str | Path) -> None:
    subprocess.run(command, check=True)
