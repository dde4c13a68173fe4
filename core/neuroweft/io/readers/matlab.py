"""MATLAB files. Those of v7.3 are HDF5, and those of v4 are left to SciPy.

Versions 5 to 7 are read here, because one damaged byte can make SciPy's reader end the process.
They are a chain of elements, each a type, a size and data, which may be further elements.
"""

import math
import struct
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from neuroweft.arrays import Array
from neuroweft.errors import InputError
from neuroweft.io.readers.contents import Contents
from neuroweft.io.readers.limits import MOST_FILE_BYTES, check_variable
from neuroweft.io.readers.nodes import cell, dense, matlab_object
from neuroweft.io.readers.tree import survey
from neuroweft.io.readers.watching import watched, whole_size
from neuroweft.tasks import Progress, Task

_HEADER_BYTES = 128
_PIECE_BYTES = 1 << 22
_MATRIX, _COMPRESSED, _UTF8 = 14, 15, 16
_TYPES = {
    1: "i1",
    2: "u1",
    3: "i2",
    4: "u2",
    5: "i4",
    6: "u4",
    7: "f4",
    9: "f8",
    12: "i8",
    13: "u8",
}
_TYPES |= {_UTF8: "u1", 17: "u2", 18: "u4"}
_CELL, _STRUCT, _OBJECT, _CHAR, _SPARSE, _FUNCTION, _OPAQUE = 1, 2, 3, 4, 5, 16, 17
_COMPLEX = 0x800
_NOTHING = np.empty((0, 0))


def read_mat(path: Path) -> Task[Contents]:
    return survey((yield from variables(path)))


def variables(path: Path) -> Task[dict[str, Any]]:
    with path.open("rb") as file:
        header = file.read(_HEADER_BYTES)
    if 0 in header[:4]:
        from scipy.io import loadmat

        return {name: _dense(value) for name, value in (yield from watched(path, loadmat)).items()}
    if header[-4:] in (b"\0\2IM", b"\2\0MI"):
        from neuroweft.io.readers.hdf5 import matlab_variables

        return (yield from matlab_variables(path))
    if header[-4:] not in (b"\0\1IM", b"\1\0MI"):
        raise ValueError("no MATLAB header")
    whole_size(path)
    parser = _Parser("<" if header.endswith(b"IM") else ">")
    return (yield from parser.variables(np.memmap(path, np.uint8, "r").data))


def _dense(value: Any) -> Any:
    if not hasattr(value, "toarray"):
        return value
    check_variable("A sparse matrix", value.shape)
    return value.toarray()


class _Parser:
    def __init__(self, order: str) -> None:
        self.order = order
        self.tag = struct.Struct(f"{order}II").unpack_from
        self.types = {code: np.dtype(order + name) for code, name in _TYPES.items()}
        self.room = MOST_FILE_BYTES
        self.fraction = 0.0

    def variables(self, data: memoryview) -> Task[dict[str, Any]]:
        found, at = {}, _HEADER_BYTES
        while at < len(data):
            kind, body, at = self._element(data, at)
            if kind == _COMPRESSED:
                kind, body, _ = self._element((yield from self._inflated(body, len(data))), 0)
            name, value = yield from self._matrix(kind, body)
            if name:  # the nameless one holds the insides of objects
                found[name] = value
        return found

    def _element(self, data: memoryview, at: int) -> tuple[int, memoryview, int]:
        """An element's type and data, and where the next one starts."""
        kind, size = self.tag(data, at)
        if kind >> 16:  # up to four bytes of data share the tag
            return kind & 0xFFFF, data[at + 4 : at + 4 + (kind >> 16)], at + 8
        end = at + 8 + size
        if end > len(data):
            raise ValueError("it ends within a variable")
        return kind, data[at + 8 : end], end if kind == _COMPRESSED else end + -size % 8

    def _inflated(self, packed: memoryview, file_size: int) -> Task[memoryview]:
        size = 8 + self.tag(zlib.decompressobj().decompress(packed[:4096], 8))[1]
        self.room -= size
        if self.room < 0:
            raise InputError(
                f"It unpacks to more than the limit of {MOST_FILE_BYTES / 1e9:.0f} GB. Save a part"
                " of it, or save it with -v7.3."
            )
        data, filled, stream = np.empty(size, np.uint8).data, 0, zlib.decompressobj()
        for start in range(0, len(packed), _PIECE_BYTES // 4):
            waiting: bytes | memoryview = packed[start : start + _PIECE_BYTES // 4]
            self.fraction += len(waiting) / file_size
            while piece := stream.decompress(waiting, _PIECE_BYTES):
                data[filled : filled + len(piece)] = piece
                filled, waiting = filled + len(piece), stream.unconsumed_tail
                yield Progress(self.fraction)
        if filled != size or not stream.eof:
            raise ValueError("it ends within a variable")
        return data

    def _numbers(self, data: memoryview, at: int) -> tuple[Array, int]:
        kind, body, at = self._element(data, at)
        values = np.frombuffer(body, self.types[kind])
        return values if values.dtype.isnative else values.astype(_TYPES[kind]), at

    def _text(self, data: memoryview, at: int) -> tuple[str, int]:
        _, body, at = self._element(data, at)
        return str(body, "utf-8"), at

    def _matrix(self, kind: int, data: memoryview) -> Task[tuple[str, Any]]:
        """A variable's name and value."""
        if kind != _MATRIX:
            raise ValueError("a variable is missing")
        if not data:
            return "", _NOTHING
        flags = self.tag(data, 8)[0]
        form = flags & 0xFF
        if form == _OPAQUE:
            name, at = self._text(data, 16)
            return name, matlab_object(self._text(data, self._text(data, at)[1])[0])
        lengths, at = self._numbers(data, 16)
        shape = tuple(lengths.tolist())
        name, at = self._text(data, at)
        if form in (_CELL, _STRUCT, _OBJECT):
            return name, (yield from self._container(form, shape, data, at))
        if form == _FUNCTION:
            return name, None
        if form == _CHAR:
            return name, self._rows_of_text(shape, data, at)
        if form == _SPARSE:
            return name, self._sparse(shape, data, at)
        values = self._numbers(data, at)[0].reshape(shape, order="F")
        return name, np.array(1j) if flags & _COMPLEX else values

    def _container(self, form: int, shape: tuple[int, ...], data: memoryview, at: int) -> Task[Any]:
        names = [""]
        if form != _CELL:
            (width,), at = self._numbers(data, self._text(data, at)[1] if form == _OBJECT else at)
            _, packed, at = self._element(data, at)
            names = [
                name.partition(b"\0")[0].decode()
                for name in np.frombuffer(packed, f"S{width or 1}")
            ]
        items = []
        for index in range(math.prod(shape) * len(names)):
            kind, body, at = self._element(data, at)
            items.append((yield from self._matrix(kind, body))[1])
            if index % 1000 == 999:
                yield Progress(self.fraction)
        if at < len(data):
            raise ValueError("a variable is longer than it says")
        if form != _CELL and math.prod(shape) == 1:
            return dict(zip(names, items, strict=True))
        cells = {n: cell(items[i :: len(names)], shape[::-1]).T for i, n in enumerate(names)}
        return cells[""] if form == _CELL else cells

    def _rows_of_text(self, shape: tuple[int, ...], data: memoryview, at: int) -> Array:
        if 0 in shape or not self._element(data, at)[1]:
            return np.array([], str)
        if self._element(data, at)[0] == _UTF8:
            text = self._text(data, at)[0]
        else:
            text = "".join(map(chr, self._numbers(data, at)[0].tolist()))
        return np.array([text[row :: shape[0]].rstrip() for row in range(min(shape[0], len(text)))])

    def _sparse(self, shape: tuple[int, ...], data: memoryview, at: int) -> Array:
        rows, at = self._numbers(data, at)
        starts, at = self._numbers(data, at)
        kind, body, _ = self._element(data, at)
        logical = len(body) == starts[-1]  # MATLAB calls these doubles, and stores bytes
        return dense(
            shape, rows, starts, np.frombuffer(body, "u1" if logical else self.types[kind])
        )
