"""A project's container: a ZIP of JSON documents and NPY arrays, moved piece by piece."""

import json
import math
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

import numpy as np
from numpy.lib import format as npy

from neuroweft.arrays import Array
from neuroweft.files import replacing
from neuroweft.tasks import Progress, Task

_CHUNK = 2**22


def write_archive(
    path: str | Path,
    documents: Mapping[str, Any],
    arrays: Sequence[Array],
    *,
    compress: bool,
    last_check: Callable[[], None] | None,
) -> Task[None]:
    total, done = sum(array.nbytes for array in arrays), 0
    with replacing(path, last_check) as stream, ZipFile(stream, "w", compresslevel=1) as archive:
        for name, document in documents.items():
            archive.writestr(name, json.dumps(document), ZIP_DEFLATED if compress else ZIP_STORED)
            yield Progress(0.0, "Saving")
        for number, array in enumerate(arrays):
            ordered = np.ascontiguousarray(array)
            content = _bytes_of(ordered)
            archive.compression = ZIP_DEFLATED if compress and _shrinks(content) else ZIP_STORED
            with archive.open(f"arrays/{number}.npy", "w", force_zip64=True) as member:
                npy.write_array_header_1_0(member, npy.header_data_from_array_1_0(ordered))
                for piece in pieces_of(ordered):
                    done += member.write(piece)
                    yield Progress(done / total, "Saving")


def read_arrays(archive: ZipFile, count: int) -> Task[list[Array]]:
    """The archive checks each member's CRC as its last byte is read."""
    members = [archive.getinfo(f"arrays/{number}.npy") for number in range(count)]
    total, done = sum(info.file_size for info in members), 0
    arrays = []
    for info in members:
        with archive.open(info) as member:
            npy.read_magic(member)
            shape, _, dtype = npy.read_array_header_1_0(member)
            if (
                dtype.hasobject
                or math.prod(shape) * dtype.itemsize != info.file_size - member.tell()
            ):
                raise ValueError(f"{info.filename} is not a plain array of its stated size")
            arrays.append(np.empty(shape, dtype))
            content = _bytes_of(arrays[-1])
            for start in range(0, len(content), _CHUNK):
                content[start : start + _CHUNK] = member.read(_CHUNK)
                yield Progress((done + start) / total, "Opening")
        done += info.file_size
    return arrays


def pieces_of(array: Array) -> Iterator[memoryview]:
    content = _bytes_of(np.ascontiguousarray(array))
    return (content[start : start + _CHUNK] for start in range(0, len(content), _CHUNK))


def _bytes_of(array: Array) -> memoryview:
    return array.reshape(-1).view(np.uint8).data


def _shrinks(content: memoryview) -> bool:
    """Spike counts shrink manyfold and fast. Measured signals hardly shrink, and slowly."""
    sample = content[len(content) // 2 :][: 2**15]
    return len(zlib.compress(sample, 1)) < len(sample) / 3
