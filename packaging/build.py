"""Make the installers for the system that this runs on, in dist/: python packaging/build.py"""

import os
import shutil
import subprocess
import sys
import venv
from importlib import import_module

from places import DIST, FROZEN, HERE, ICONS, ROOT, WORK, run

# Each of these modules has TOOLS, PROGRAM and pack().
SYSTEM = import_module({"linux": "linux", "win32": "windows", "darwin": "macos"}[sys.platform])
ENVIRONMENT = WORK / "environment"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def prepare_environment() -> None:
    """The pinned libraries and nothing else, since whatever is installed may get bundled."""
    pins, stamp = HERE / "pins.txt", ENVIRONMENT / "pins.txt"
    pip = (PYTHON, "-m", "pip", "--disable-pip-version-check")
    if not (stamp.exists() and stamp.read_bytes() == pins.read_bytes()):
        venv.create(ENVIRONMENT, clear=True, with_pip=True, symlinks=os.name != "nt")
        run(*pip, "install", "--quiet", "--no-compile", "--no-deps", "--requirement", pins)
        shutil.copyfile(pins, stamp)
    run(*pip, "install", "--quiet", "--no-deps", "--no-build-isolation", ROOT)
    run(*pip, "check")


def freeze() -> None:
    run(PYTHON, HERE / "icons.py", ICONS)
    folders = (f"--distpath={FROZEN}", f"--workpath={WORK / 'analysis'}")
    options = ("--clean", "--noconfirm", "--log-level=WARN")
    run(PYTHON, "-m", "PyInstaller", *options, *folders, HERE / "neuroweft.spec")


def self_test() -> None:
    """A library that the hooks have missed shows only when the frozen program asks for it."""
    headless = sys.platform == "linux" and not os.environ.get("DISPLAY")
    screen = {"QT_QPA_PLATFORM": "offscreen"} if headless else {}
    subprocess.run([SYSTEM.PROGRAM, "self-test"], check=True, env=os.environ | screen)


def main() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("The build needs Python 3.11 or newer.")
    if missing := [tool for tool in SYSTEM.TOOLS if not shutil.which(tool)]:
        sys.exit(f"The build needs {' and '.join(missing)} on the PATH. See docs/install.md.")
    try:
        prepare_environment()
        freeze()
        self_test()
        DIST.mkdir(exist_ok=True)
        for installer in SYSTEM.pack():
            print(f"{installer} ({installer.stat().st_size / 1e6:.0f} MB)")
    except subprocess.CalledProcessError as error:
        sys.exit(f"The build stopped, for the reason above, in {error.cmd[0]}.")


if __name__ == "__main__":
    main()
