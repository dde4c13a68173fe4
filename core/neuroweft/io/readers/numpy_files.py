"""NumPy's .npy and .npz. Arrays of Python objects are pickles, and are never opened."""

import math
import zipfile
from pathlib import Path
from typing import IO, Any

import numpy as np

from neuroweft.arrays import Array
from neuroweft.io.readers.contents import Contents
from neuroweft.io.readers.limits import Room, check_variable
from neuroweft.io.readers.nodes import Unreadable, records, texts
from neuroweft.io.readers.tree import survey
from neuroweft.io.readers.watching import watched
from neuroweft.tasks import Progress, Task

_PICKLED = Unreadable(
    "holds Python objects, which are unsafe to open. Save it as numbers or, with"
    " .astype(str), as text."
)
_NO_ARRAY = Unreadable("is no NumPy array. Save it as one, or as a file of its own.")


def read_npz(path: Path) -> Task[Contents]:
    return watched(path, _archive)


def read_npy(path: Path) -> Task[Contents]:
    yield Progress(0.0)
    with path.open("rb") as file:
        pickled = _header(file)[1].hasobject
    return survey({"data": _PICKLED if pickled else _plain(mapped(path))})


def mapped(path: Path) -> Array:
    """An array that stays on disk until it is used."""
    return np.asarray(np.load(path, mmap_mode="r", allow_pickle=False))


def _archive(file: IO[bytes]) -> Contents:
    room, tree = Room(), dict[str, Any]()
    with zipfile.ZipFile(file) as archive:
        members = [m for m in archive.infolist() if not m.filename.startswith("__MACOSX")]
        problems = [_problem(archive, member, room) for member in members]
        for member, problem in zip(members, problems, strict=True):
            with archive.open(member) as stream:
                name = member.filename.removesuffix(".npy")
                tree[name] = problem or _plain(np.lib.format.read_array(stream))
                stream.read(1)  # the checksum is tested only at the end
    if {"format", "shape", "data"} <= tree.keys() and tree.keys() & {"indptr", "row", "coords"}:
        tree = {"data": _dense(file, tree, room)}
    return survey(tree)


def _problem(archive: zipfile.ZipFile, member: zipfile.ZipInfo, room: Room) -> Unreadable | None:
    """Every header is checked before anything is unpacked."""
    if not member.filename.endswith(".npy"):
        return _NO_ARRAY
    with archive.open(member) as stream:
        shape, dtype = _header(stream)
    if dtype.hasobject:
        return _PICKLED
    size = math.prod(shape) * dtype.itemsize
    if size > member.file_size:
        raise ValueError("an array is shorter than it says")
    check_variable(member.filename.removesuffix(".npy"), shape)
    room.take(size)
    return None


def _dense(file: IO[bytes], parts: dict[str, Any], room: Room) -> Array:
    """The matrix of scipy.sparse.save_npz, whose “data” alone would pass for a signal."""
    from scipy import sparse

    check_variable("A sparse matrix", parts["shape"].tolist())
    room.take(math.prod(parts["shape"].tolist()) * parts["data"].itemsize)
    file.seek(0)
    matrix = sparse.load_npz(file)
    if hasattr(matrix, "check_format"):  # compiled code trusts the index
        matrix.check_format(full_check=True)
    return matrix.toarray()


def _header(file: IO[bytes]) -> tuple[tuple[int, ...], np.dtype]:
    formats = np.lib.format
    old = formats.read_magic(file) == (1, 0)
    shape, _, dtype = (formats.read_array_header_1_0 if old else formats.read_array_header_2_0)(
        file
    )
    return shape, dtype


def _plain(array: Array) -> Any:
    if array.dtype.names:
        return records(array)
    return texts(array) if array.dtype.kind == "S" else array
