"""Each file is read once."""

from pathlib import Path
from typing import TypeAlias

from neuroweft.io.readers.contents import Contents
from neuroweft.io.readers.formats import read
from neuroweft.tasks import Task, portion

Cache: TypeAlias = dict[Path, Contents]
"""What has been read, so that a preview can be redone without reading again."""


def cached(path: Path, cache: Cache) -> Task[Contents]:
    if path not in cache:
        cache[path] = yield from portion(read(path), 0, 1, f"Reading {path.name}")
    return cache[path]
