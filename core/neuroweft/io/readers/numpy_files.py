"""NumPy's .npy and .npz. Arrays of Python objects are pickles, and are never opened."""

import zipfile
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd

from neuroweft.arrays import Array
from neuroweft.io.readers.contents import Contents
from neuroweft.io.readers.limits import check_variable
from neuroweft.io.readers.nodes import Unreadable
from neuroweft.io.readers.tree import survey
from neuroweft.io.readers.watching import watched
from neuroweft.tasks import Progress, Task

_PICKLED = Unreadable(
    "holds Python objects, which are unsafe to open. Save it as numbers or, with"
    " .astype(str), as text."
)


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
    tree = {}
    with zipfile.ZipFile(file) as archive:
        for member in archive.namelist():
            name = member.removesuffix(".npy")
            with archive.open(member) as stream:
                shape, dtype = _header(stream)
                check_variable(name, shape)
                stream.seek(0)
                tree[name] = (
                    _PICKLED if dtype.hasobject else _plain(np.lib.format.read_array(stream))
                )
                stream.read(1)  # the checksum is tested only at the end
    return survey(tree)


def _header(file: IO[bytes]) -> tuple[tuple[int, ...], np.dtype]:
    formats = np.lib.format
    old = formats.read_magic(file) == (1, 0)
    shape, _, dtype = (formats.read_array_header_1_0 if old else formats.read_array_header_2_0)(
        file
    )
    return shape, dtype


def _plain(array: Array) -> Any:
    if array.dtype.names:
        return pd.DataFrame({name: _plain(array[name].ravel()) for name in array.dtype.names})
    return np.char.decode(array, "utf-8") if array.dtype.kind == "S" else array
