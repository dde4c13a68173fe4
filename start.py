"""Set Neuroweft up in ``.venv`` beside this file, then open it or run its tests.

python start.py [ARGUMENTS]    the same as ``neuroweft [ARGUMENTS]``
python start.py test [ARGUMENTS]    ``pytest [ARGUMENTS]``, on several cores
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = str(ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))
ON_ALL_CORES = "--numprocesses=auto", "--maxprocesses=4", "--dist=loadfile"


def install(extras: str) -> None:
    """Install the checkout, unless that has been done since its requirements last changed."""
    wanted = hashlib.sha256(bytes(ROOT) + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    stamp = ENVIRONMENT / f"installed{extras}"
    if stamp.exists() and stamp.read_text(encoding="ascii") == wanted:
        return
    print("Setting up Neuroweft. This needs the network, once, and takes a minute or two.")
    if not any(ENVIRONMENT.glob("installed*")):
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    pip = [PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    if subprocess.call([*pip, "--editable", f".{extras}"], cwd=ROOT):
        sys.exit("The set-up failed for the reason above. Mend that and run this again.")
    stamp.write_text(wanted, encoding="ascii")


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("Neuroweft needs Python 3.11 or newer.")
    if arguments[:1] == ["test"]:
        install("[test]")
        return subprocess.call([PYTHON, "-m", "pytest", *ON_ALL_CORES, *arguments[1:]], cwd=ROOT)
    install("")
    return subprocess.call([PYTHON, "-m", "neuroweft_app", *arguments])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
