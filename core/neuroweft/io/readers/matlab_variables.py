"""The variables of MAT files. Those of v7.3 are HDF5, and those of v4 are left to SciPy.

Versions 5 to 7 are read here, because one damaged byte can make SciPy's reader end the process.
They are a chain of elements, each a type, a size and data, which may be further elements.
"""

import math
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from neuroweft.arrays import Array
from neuroweft.io.readers.decoding import text_of
from neuroweft.io.readers.limits import Room, check_variable
from neuroweft.io.readers.matlab_objects import Objects, unknown_object
from neuroweft.io.readers.nodes import cell, dense, rows_of_text
from neuroweft.io.readers.watching import watched, whole_size
from neuroweft.tasks import Progress, Task

_HEADER_BYTES = 128
_PIECE_BYTES = 1 << 22
_MOST_SWELLING = 1032
"""No zlib stream unpacks to more than this many times its size."""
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
_CLASSES = dict(enumerate(("f8", "f4", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"), 6))
_COMPLEX, _LOGICAL = 0x800, 0x200
_NOTHING = np.empty((0, 0))


def variables(path: Path) -> Task[dict[str, Any]]:
    with path.open("rb") as file:
        header = file.read(_HEADER_BYTES)
    if 0 in header[:4]:
        from scipy.io import loadmat

        return {name: _dense(value) for name, value in (yield from watched(path, loadmat)).items()}
    if header[-4:] in (b"\0\2IM", b"\2\0MI"):
        from neuroweft.io.readers.matlab_hdf5 import hdf5_variables

        return (yield from hdf5_variables(path))
    if header[-4:] not in (b"\0\1IM", b"\1\0MI"):
        raise ValueError("no MATLAB header")
    whole_size(path)
    order = "<" if header.endswith(b"IM") else ">"
    return (yield from _Parser(order, np.memmap(path, np.uint8, "r").data).variables())


def _dense(value: Any) -> Any:
    if not hasattr(value, "toarray"):
        return value
    check_variable("A sparse matrix", value.shape)
    return value.toarray()


class _Parser:
    def __init__(self, order: str, file: memoryview) -> None:
        self.order, self.file = order, file
        self.tag = struct.Struct(f"{order}II").unpack_from
        self.types = {code: np.dtype(order + name) for code, name in _TYPES.items()}
        self.room = Room()
        self.fraction = 0.0
        self.objects: Objects | None = None
        self.objects_at = struct.unpack_from(f"{order}Q", file, 116)[0]
        self.within_objects = False

    def variables(self) -> Task[dict[str, Any]]:
        for _, kind, body in self._outermost():
            self.room.take(self._unpacked_size(body) if kind == _COMPRESSED else len(body))
        found = {}
        for at, kind, body in self._outermost():
            if at != self.objects_at:
                name, value = yield from self._variable(kind, body)
                found[name] = value
        found.pop("", None)
        return found

    def _outermost(self) -> Iterator[tuple[int, int, memoryview]]:
        at = _HEADER_BYTES
        while at < len(self.file):
            kind, body, end = self._element(self.file, at)
            yield at, kind, body
            at = end

    def _variable(self, kind: int, body: memoryview) -> Task[tuple[str, Any]]:
        if kind == _COMPRESSED:
            kind, body, _ = self._element((yield from self._inflated(body)), 0)
        return (yield from self._matrix(kind, body))

    def _element(self, data: memoryview, at: int) -> tuple[int, memoryview, int]:
        """An element's type and data, and where the next one starts."""
        kind, size = self.tag(data, at)
        if kind >> 16:  # up to four bytes of data share the tag
            return kind & 0xFFFF, data[at + 4 : at + 4 + (kind >> 16)], at + 8
        end = at + 8 + size
        if end > len(data):
            raise ValueError("it ends within a variable")
        return kind, data[at + 8 : end], end if kind == _COMPRESSED else end + -size % 8

    def _unpacked_size(self, packed: memoryview) -> int:
        size = 8 + self.tag(zlib.decompressobj().decompress(packed[:4096], 8))[1]
        if size > _MOST_SWELLING * len(packed):
            raise ValueError("it ends within a variable")
        return size

    def _inflated(self, packed: memoryview) -> Task[memoryview]:
        size = self._unpacked_size(packed)
        data, filled, stream = np.empty(size, np.uint8).data, 0, zlib.decompressobj()
        for start in range(0, len(packed), _PIECE_BYTES // 4):
            waiting: bytes | memoryview = packed[start : start + _PIECE_BYTES // 4]
            self.fraction += len(waiting) / len(self.file)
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
        return text_of(bytes(body)) if body else "", at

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
            return name, (yield from self._object(data, at))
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
            return name, self._sparse(shape, flags, data, at)
        values, at = self._numbers(data, at)
        if flags & _COMPLEX:
            self.room.take(16 * len(values))
            values = values + 1j * self._numbers(data, at)[0]
        elif self.within_objects:  # MATLAB stores whole numbers in the smallest type that fits
            dtype = np.dtype(bool if flags & _LOGICAL else _CLASSES[form])
            self.room.take(dtype.itemsize * len(values) * (dtype != values.dtype))
            values = values.astype(dtype, copy=False)
        return name, values.reshape(shape, order="F")

    def _object(self, data: memoryview, at: int) -> Task[Any]:
        """An object only points into one nameless variable, which holds the insides of all."""
        system, at = self._text(data, at)
        kind, at = self._text(data, at)
        if system != "MCOS" or not _HEADER_BYTES <= self.objects_at < len(self.file):
            return unknown_object(kind)
        _, pointer = yield from self._matrix(*self._element(data, at)[:2])
        if self.within_objects:
            return pointer
        if self.objects is None:
            _, packed = yield from self._variable(*self._element(self.file, self.objects_at)[:2])
            self.within_objects = True
            _, insides = yield from self._matrix(*self._element(packed.ravel("F").data, 8)[:2])
            self.within_objects = False
            self.objects = Objects(insides["MCOS"], self.order)
        return (yield from self.objects.node(kind, pointer))

    def _container(self, form: int, shape: tuple[int, ...], data: memoryview, at: int) -> Task[Any]:
        names = [""]
        if form != _CELL:
            (width,), at = self._numbers(data, self._text(data, at)[1] if form == _OBJECT else at)
            _, packed, at = self._element(data, at)
            names = [
                text_of(name.partition(b"\0")[0])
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

    def _rows_of_text(self, shape: tuple[int, ...], data: memoryview, at: int) -> Any:
        kind, body, _ = self._element(data, at) if 0 not in shape else (0, b"", 0)
        if not body:
            return np.array([], str)
        if kind == _UTF8:
            codes = np.frombuffer(text_of(bytes(body)).encode("utf-16-le"), "<u2")
        else:
            codes = self._numbers(data, at)[0]
        return rows_of_text([codes[row :: shape[0]] for row in range(min(shape[0], len(codes)))])

    def _sparse(self, shape: tuple[int, ...], flags: int, data: memoryview, at: int) -> Array:
        rows, at = self._numbers(data, at)
        starts, at = self._numbers(data, at)
        kind, body, at = self._element(data, at)
        logical = flags & _LOGICAL and len(body) == starts[-1]  # called doubles, stored as bytes
        values = np.frombuffer(body, "u1" if logical else self.types[kind])
        if flags & _COMPLEX:
            values = values + 1j * self._numbers(data, at)[0]
        return dense(shape, rows, starts, values, self.room)
