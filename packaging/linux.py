"""The Debian package and the portable archive."""

import os
import platform
import shutil
import subprocess
from pathlib import Path

from places import DIST, FILES, FROZEN, ICON, VERSION, WORK, run

TOOLS = ("dpkg-deb", "objdump", "tar", "xz")
PROGRAM = FROZEN / "neuroweft" / "neuroweft"

# Many desktops lack some of these, and the archive's users cannot install them.
_X11_HELPERS = {
    "libxcb-cursor.": "libxcb-cursor0",
    "libxcb-icccm.": "libxcb-icccm4",
    "libxcb-image.": "libxcb-image0",
    "libxcb-keysyms.": "libxcb-keysyms1",
    "libxcb-render-util.": "libxcb-render-util0",
    "libxcb-util.": "libxcb-util1",
    "libxcb-xkb.": "libxcb-xkb1",
    "libxkbcommon.": "libxkbcommon0",
    "libxkbcommon-x11.": "libxkbcommon-x11-0",
}
_FOR_PYTHON = ("libpython", "libbz2.", "libcrypto.", "libffi.", "libmpdec.")
BUNDLED_LIBRARIES = (*_FOR_PYTHON, *_X11_HELPERS)
"""All that is taken from the build machine. The rest has to match the user's drivers and fonts."""

DEPENDS = (
    *("libstdc++6", "libgcc-s1", "zlib1g", "libzstd1", "liblzma5", "libexpat1"),
    *("libdbus-1-3", "libglib2.0-0", "libegl1", "libgl1"),
    *("libfontconfig1", "libfreetype6", "fonts-dejavu-core"),
    *("libwayland-client0", "libwayland-cursor0", "libx11-6", "libx11-xcb1", "libxcb1"),
    *("libxcb-randr0", "libxcb-render0", "libxcb-shape0", "libxcb-shm0", "libxcb-sync1"),
    *("libxcb-xfixes0", *_X11_HELPERS.values()),
)


def pack() -> list[Path]:
    os.umask(0o022)
    return [_pack_deb(), _pack_portable()]


def _pack_deb() -> Path:
    root = WORK / "deb"
    _copy_program(root, "opt/neuroweft", without=tuple(_X11_HELPERS))
    for source, place in (
        (FILES / "neuroweft.desktop", "applications/neuroweft.desktop"),
        (FILES / "neuroweft.xml", "mime/packages/neuroweft.xml"),
        (ICON, "icons/hicolor/scalable/apps/neuroweft.svg"),
        (WORK / "LICENCES.txt", "doc/neuroweft/copyright"),
    ):
        (target := root / "usr/share" / place).parent.mkdir(parents=True)
        shutil.copyfile(source, target)
    (root / "usr/bin").mkdir()
    (root / "usr/bin/neuroweft").symlink_to("/opt/neuroweft/neuroweft")
    architecture = subprocess.check_output(["dpkg", "--print-architecture"], text=True).strip()
    control = (FILES / "control").read_text(encoding="utf-8")
    (root / "DEBIAN").mkdir()
    (root / "DEBIAN/control").write_text(
        control.format(
            version=VERSION,
            architecture=architecture,
            size=sum(path.lstat().st_size for path in root.rglob("*")) // 1024,
            depends=", ".join((f"libc6 (>= {platform.libc_ver()[1]})", *DEPENDS)),
        ),
        encoding="utf-8",
    )
    package = DIST / f"neuroweft_{VERSION}_{architecture}.deb"
    run("dpkg-deb", "--root-owner-group", "-Zxz", "--build", root, package)
    return package


def _pack_portable() -> Path:
    root = WORK / "portable"
    folder = _copy_program(root, f"neuroweft-{VERSION}")
    for source in (FILES / "neuroweft.desktop", FILES / "neuroweft.xml", ICON):
        shutil.copyfile(source, folder / "_internal" / source.name)
    shutil.copyfile(FILES / "menu-entry.sh", folder / "menu-entry.sh")
    (folder / "menu-entry.sh").chmod(0o755)
    archive = DIST / f"neuroweft-{VERSION}-linux-{platform.machine()}.tar.xz"
    run("tar", "--owner=0", "--group=0", "-I", "xz -T0", "-cf", archive, "-C", root, folder.name)
    return archive


def _copy_program(root: Path, place: str, without: tuple[str, ...] = ()) -> Path:
    """Into a fresh ``root``, readable by all whatever the builder's own permissions are."""
    shutil.rmtree(root, ignore_errors=True)
    left_out = shutil.ignore_patterns(*(f"{library}so*" for library in without))
    folder = shutil.copytree(PROGRAM.parent, root / place, symlinks=True, ignore=left_out)
    (folder / "LICENCES.txt").symlink_to("_internal/LICENCES.txt")
    run("chmod", "-R", "u=rwX,go=rX", root)
    return folder
