"""Tell the files that Neuroweft wrote, and may replace, from those that are the user's."""

import hashlib
import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

from neuroweft.errors import InputError
from neuroweft.files import read_json, write_file
from neuroweft.home import home_folder


class Ledger:
    """A list, kept at ``path``, of files that were written together and of their contents."""

    def __init__(self, path: Path) -> None:
        self._path, self._digests = path, read_json(path)

    @classmethod
    def of_export(cls, main: Path) -> Self:
        """For the files beside ``main``. It is kept elsewhere, since that folder is the user's."""
        name = hashlib.sha256(os.fsencode(main.resolve())).hexdigest()
        ledger = cls(home_folder() / "exports" / f"{name}.json")
        if not main.exists():  # whoever moved it away did not ask to have the others replaced
            ledger._digests.clear()
        return ledger

    def lists(self, path: Path) -> bool:
        return path.name in self._digests

    def is_unchanged(self, path: Path) -> bool:
        return self.lists(path) and _digest(path) == self._digests[path.name]

    @contextmanager
    def rewriting(self, paths: Sequence[Path]) -> Iterator[None]:
        """Take on these files, none of which is the user's. After a crash they are unlisted."""
        for path in paths:
            self._digests.pop(path.name, None)
        self._write()
        try:
            yield
        finally:
            self._digests |= {path.name: digest for path in paths if (digest := _digest(path))}
            self._write()

    def _write(self) -> None:
        with suppress(OSError, InputError):  # without the list, the files count as the user's
            self._path.parent.mkdir(parents=True, exist_ok=True)
            write_file(self._path, json.dumps(self._digests, indent=2))


def holds(path: Path, content: bytes) -> bool:
    return _digest(path) == hashlib.sha256(content).hexdigest()


def _digest(path: Path) -> str | None:
    with suppress(OSError), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
    return None
