"""Gather the licence of everything that is bundled into one file."""

import re
import subprocess
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from importlib import metadata
from pathlib import Path

from contents import Entry, is_from_wheel
from places import FILES, ROOT

_LICENCE_FILE = re.compile(r"(licen[cs]e|copying|notice)(?!.*\.(py|json)).*", re.IGNORECASE)
_QT = ("pyside6_essentials", "shiboken6")


def bundled_distributions(entries: Iterable[Entry]) -> list[metadata.Distribution]:
    """PyInstaller is among them, for its run-time hooks and its loader."""
    tops = {re.split(r"[./\\]", name)[0] for name, _, _ in entries} | {"PyInstaller"}
    owners = metadata.packages_distributions()
    names = {name for top in tops for name in owners.get(top, ())}
    return [metadata.distribution(name) for name in sorted(names, key=str.lower)]


def write_licences(path: Path, entries: list[Entry]) -> None:
    sections = [
        ("Neuroweft", _read(ROOT / "LICENSE")),
        ("Qt, PySide and Shiboken", "\n".join(map(_read, sorted(FILES.glob("qt-*.txt"))))),
        (f"Python {sys.version.split()[0]}", _python_licence()),
        *(
            (f"{each.name} {each.version}", _licence_of(each))
            for each in bundled_distributions(entries)
            if each.name.lower().replace("-", "_") not in ("neuroweft", *_QT)
        ),
        *(_debian_licences(entries) if sys.platform == "linux" else ()),
    ]
    index = "".join(f"  {title}\n" for title, _ in sections)
    texts = "".join(f"\n\n{'=' * 80}\n{title}\n{'=' * 80}\n\n{text}" for title, text in sections)
    path.write_text(f"The licences of what this program holds:\n\n{index}{texts}", encoding="utf-8")


def _licence_of(distribution: metadata.Distribution) -> str:
    files = [file for file in distribution.files or () if _LICENCE_FILE.fullmatch(file.name)]
    texts = dict.fromkeys(_read(Path(str(file.locate()))) for file in files)
    stated = distribution.metadata.json
    if text := "\n\n".join(texts) or stated.get("license_expression") or stated.get("license"):
        return str(text)
    raise LookupError(f"{distribution.name} states no licence, so it cannot be bundled.")


def _python_licence() -> str:
    folders = (sysconfig.get_path("stdlib"), sys.base_prefix)
    return _read(next(file for folder in folders for file in Path(folder).glob("LICENSE*.txt")))


def _debian_licences(entries: Iterable[Entry]) -> Iterator[tuple[str, str]]:
    """Of the libraries that were taken from the build machine."""
    for name, source, kind in sorted(entries):
        if kind == "BINARY" and not is_from_wheel(source) and not name.startswith("libpython"):
            search = ["dpkg-query", "--search", f"*/{Path(source).resolve().name}"]
            package = subprocess.check_output(search, encoding="utf-8").partition(":")[0]
            yield name, _read(Path("/usr/share/doc", package, "copyright"))


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace")
