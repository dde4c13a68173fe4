"""Write files so that a crash or a full disk leaves the old one or the new one, whole."""

import glob
import json
import os
import re
import secrets
import shutil
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO

from neuroweft.errors import InputError

SET_ASIDE = "earlier files"
_STALE_SECONDS = 600


@contextmanager
def replacing(path: str | Path, last_check: Callable[[], None] | None = None) -> Iterator[BinaryIO]:
    """A stream whose contents take the place of ``path`` once they are safely on disk.

    ``last_check`` is called just before that, and prevents it by raising an error.
    """
    target = Path(path).resolve()
    prefix = f".{target.name[:40]}."
    draft = target.with_name(f"{prefix}{secrets.token_hex(4)}.part")
    try:
        with explained(target):
            if target.exists() and not os.access(target, os.W_OK):
                raise PermissionError("the file is read-only")
            _remove_stale_drafts(target.parent, prefix)
            with draft.open("xb") as stream:
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            with suppress(OSError):  # there may be no old file, or no modes on this drive
                shutil.copymode(target, draft)
            if last_check is not None:
                last_check()
            draft.replace(target)
    finally:
        with suppress(OSError):
            draft.unlink()


def _remove_stale_drafts(folder: Path, prefix: str) -> None:
    """A crash in mid-write leaves a hidden draft, which may be large."""
    with suppress(OSError):
        for draft in folder.glob(f"{glob.escape(prefix)}{'[0-9a-f]' * 8}.part"):
            if time.time() - draft.stat().st_mtime > _STALE_SECONDS:
                draft.unlink()


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turn a failure to write ``path`` into a sentence for the user."""
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write {path.name} in {path.parent}: {error.strerror or error}. "
            "Nothing that was there is lost. Choose another folder, free some space, "
            "or close the program that has the file open."
        ) from error


def write_file(path: str | Path, content: str | bytes) -> None:
    with replacing(path) as stream:
        stream.write(content.encode("utf-8") if isinstance(content, str) else content)


def read_json(path: Path) -> dict[str, Any]:
    """A record that was left beside results. It is empty if it is missing or damaged."""
    with suppress(OSError, ValueError):
        if isinstance(record := json.loads(path.read_bytes()), dict):
            return record
    return {}


def numbered(path: Path) -> Iterator[Path]:
    """The path, and then others that may stand in for it."""
    yield path
    for number in count(2):
        yield path.with_stem(f"{path.stem} ({number})")


def set_aside(path: Path) -> None:
    """Move a file that may be the user's out of the way, into a folder beside it."""
    with explained(path):
        (folder := path.with_name(SET_ASIDE)).mkdir(exist_ok=True)
        path.rename(next(each for each in numbered(folder / path.name) if not each.exists()))


def file_name(title: str) -> str:
    """A title as a name that every file system takes."""
    return re.sub(r"\W+", "_", title).strip("_")[:60].lower() or "untitled"


def distinct(names: Iterable[str]) -> list[str]:
    """The names, numbered where they repeat. File systems and spreadsheets ignore letter case."""
    taken: dict[str, str] = {}
    for name in names:
        free, number = name, 1
        while free.casefold() in taken:
            number += 1
            free = f"{name}_{number}"
        taken[free.casefold()] = free
    return list(taken.values())
