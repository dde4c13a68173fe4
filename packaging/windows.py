"""The setup program, which installs for one user and needs no administrator."""

import os
from pathlib import Path

from places import DIST, FILES, FROZEN, ICONS, VERSION, run

TOOLS = ("makensis", *(["signtool"] if os.environ.get("WINDOWS_CERTIFICATE_THUMBPRINT") else []))
PROGRAM = FROZEN / "neuroweft" / "neuroweft.exe"


def pack() -> list[Path]:
    setup = DIST / f"neuroweft-{VERSION}-windows-setup.exe"
    _sign(*PROGRAM.parent.glob("*.exe"))
    names = {"VERSION": VERSION, "FOLDER": PROGRAM.parent, "ICONS": ICONS, "SETUP": setup}
    definitions = (f"-D{name}={value}" for name, value in names.items())
    run("makensis", "-V2", "-WX", *definitions, FILES / "setup.nsi")
    _sign(setup)
    return [setup]


def _sign(*programs: Path) -> None:
    """With the certificate of this thumbprint in the user's store, if one is named."""
    if thumbprint := os.environ.get("WINDOWS_CERTIFICATE_THUMBPRINT"):
        stamp = ("/tr", "http://timestamp.digicert.com", "/td", "SHA256")
        run("signtool", "sign", "/sha1", thumbprint, "/fd", "SHA256", *stamp, *programs)
