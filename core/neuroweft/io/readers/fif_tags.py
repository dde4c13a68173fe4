"""The chain of tags in a FIF file, which MNE would follow for ever if it ran in a circle."""

import struct
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PureWindowsPath

from neuroweft.tasks import Progress, Task

_BLOCK_START, _FILE_NAME = 104, 118
_LONGEST_NAME = 4096


def blocks_in(path: Path) -> Task[set[int]]:
    """The kinds of block, which tell what the file holds."""
    found = set()
    for kind, data, share in _tags(path):
        if kind == _BLOCK_START:
            found.add(int.from_bytes(data[:4]))
        yield Progress(share)
    return found


def continues_in(path: Path) -> str:
    """The last file that this one refers to, which for a split recording is its next part."""
    names = [b""]
    with suppress(OSError, ValueError, struct.error):
        names += [data for kind, data, _ in _tags(path) if kind == _FILE_NAME]
    return PureWindowsPath(names[-1].decode("latin-1")).name


def _tags(path: Path) -> Iterator[tuple[int, bytes, float]]:
    """Each tag's kind, its data if we need that, and the share of the file that is done."""
    at, done, size = 0, 0, path.stat().st_size
    visited = set()
    with path.open("rb") as file:
        while at < size:
            file.seek(at)
            kind, _, length, following = struct.unpack(">iiii", file.read(16))
            end = at + 16 + length
            if at in visited or length < 0 or end > size or not -1 <= following < size:
                raise ValueError("its tags do not follow each other")
            visited.add(at)
            done += end - at
            wanted = kind in (_BLOCK_START, _FILE_NAME)
            yield kind, file.read(min(length, _LONGEST_NAME) * wanted), min(done / size, 1.0)
            at = size if following == -1 else following or end
