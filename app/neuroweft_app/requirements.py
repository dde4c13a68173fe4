"""Say what Linux lacks before Qt aborts with a message that few can act on."""

import ctypes
import os
import sys

# Each library that Qt loads, with its package on Debian and Ubuntu.
_ALWAYS = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libxkbcommon.so.0": "libxkbcommon0",
}
_FOR_X11 = {
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-image.so.0": "libxcb-image0",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxcb-render-util.so.0": "libxcb-render-util0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-xkb.so.1": "libxcb-xkb1",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
}


def require_window_system() -> None:
    if problem := window_system_problem():
        print(problem, file=sys.stderr)
        sys.exit(2)


def window_system_problem() -> str | None:
    if sys.platform != "linux":
        return None
    platform = os.environ.get("QT_QPA_PLATFORM") or (
        "wayland" if os.environ.get("WAYLAND_DISPLAY") else "xcb"
    )
    if platform == "xcb" and not os.environ.get("DISPLAY"):
        return (
            "There is no display to open the window on. Log in with “ssh -X”, or work without "
            "the window: neuroweft run FILE --label NAME --out FOLDER"
        )
    needed = _ALWAYS | _FOR_X11 if platform == "xcb" else _ALWAYS
    if missing := {name: package for name, package in needed.items() if not _loads(name)}:
        return (
            f"The window needs system libraries that are not installed: {', '.join(missing)}.\n"
            f"On Debian or Ubuntu, run: sudo apt install {' '.join(missing.values())}\n"
            "“neuroweft run” works without them."
        )
    return None


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True
