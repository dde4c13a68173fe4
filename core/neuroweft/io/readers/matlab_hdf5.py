"""MATLAB's v7.3, which stores its variables in an HDF5 file, with their axes reversed."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from neuroweft.arrays import Array
from neuroweft.io.readers.contents import Block
from neuroweft.io.readers.hdf5 import Stored, left_on_disk, members, text, values_of, whole
from neuroweft.io.readers.limits import Room
from neuroweft.io.readers.matlab_objects import Objects, unknown_object
from neuroweft.io.readers.nodes import Unreadable, cell, dense, rows_of_text
from neuroweft.tasks import Task

_MOST_DEPTH = 40
_TOO_DEEP = Unreadable(f"lies more than {_MOST_DEPTH} levels deep. Save it on its own.")
_FUNCTION, _OLD_OBJECT = 1, 2


@dataclass(frozen=True)
class _Turned:
    """A stored array as MATLAB sees it."""

    stored: Stored

    @property
    def shape(self) -> tuple[int, ...]:
        return self.stored.shape[::-1]

    def __getitem__(self, index: Any) -> Array:
        index = index if isinstance(index, tuple) else (index,)
        return self.stored[(..., *index[::-1])].T

    def __array__(self, dtype: Any = None, copy: Any = None) -> Array:
        return np.asarray(self.stored).T


def hdf5_variables(path: Path) -> Task[dict[str, Any]]:
    with h5py.File(path, "r") as file:
        on_disk = yield from left_on_disk(file)
        return (yield from _Walk(path, file, on_disk).fields(file, 0))


class _Walk:
    def __init__(self, path: Path, file: h5py.File, on_disk: set[Any]) -> None:
        self.path, self.file, self.on_disk = path, file, on_disk
        self.room = Room()
        self.done: dict[int, Any] = {}
        self.objects: Objects | None = None
        self.within_objects = False

    def fields(self, group: h5py.Group, depth: int) -> Task[dict[str, Any]]:
        found = {}
        for name, child in members(group):
            if not name.startswith("#"):
                found[name] = yield from self._once(child, depth + 1)
        return found

    def _once(self, node: Any, depth: int) -> Task[Any]:
        """Several cells may point to one thing, and a damaged one to itself."""
        address = h5py.h5o.get_info(node.id).addr
        if address not in self.done:
            self.done[address] = _TOO_DEEP
            if depth <= _MOST_DEPTH:
                self.done[address] = yield from self._node(node, depth)
        return self.done[address]

    def _node(self, node: Any, depth: int) -> Task[Any]:
        attributes = node.attrs
        kind = text(attributes.get("MATLAB_class", b""))
        if "MATLAB_object_decode" in attributes and not self.within_objects:
            form = attributes["MATLAB_object_decode"]
            if form != _OLD_OBJECT:
                return None if form == _FUNCTION else (yield from self._object(node, kind))
        if isinstance(node, h5py.Group):
            if "MATLAB_sparse" in attributes:
                return (yield from self._sparse(node))
            return (yield from self.fields(node, depth))
        if attributes.get("MATLAB_empty"):
            return np.array([], str) if kind == "char" else np.empty((0, 0))
        values = yield from values_of(self.path, node, () if kind == "char" else self.on_disk)
        if not isinstance(values, np.ndarray):
            return Block(_Turned(values)) if isinstance(values, Stored) else values
        if values.dtype != object:
            return self._array(values.T, kind)
        items = []
        for reference in values.T.flat:
            items.append((yield from self._once(self.file[reference], depth + 1)))
        return cell(items, values.T.shape)

    def _array(self, values: Array, kind: str) -> Any:
        if kind == "char":
            return rows_of_text(values)
        return values.astype(bool) if kind == "logical" and self.within_objects else _joined(values)

    def _sparse(self, group: h5py.Group) -> Task[Array]:
        starts, rows, values = (yield from whole(group["jc"])), np.empty(0), np.empty(0)
        if "data" in group:
            rows, values = (yield from whole(group["ir"])), (yield from whole(group["data"]))
        shape = int(group.attrs["MATLAB_sparse"]), len(starts) - 1
        return dense(shape, rows, starts, _joined(values), self.room)

    def _object(self, node: Any, kind: str) -> Task[Any]:
        if isinstance(node, h5py.Group) or "#subsystem#/MCOS" not in self.file:
            return unknown_object(kind)
        if self.objects is None:
            self.within_objects = True
            insides = yield from self._node(self.file["#subsystem#/MCOS"], 0)
            self.within_objects = False
            self.objects = Objects(insides, "<")
        return (yield from self.objects.node(kind, (yield from whole(node))))


def _joined(values: Array) -> Array:
    """Complex numbers are stored as pairs."""
    return values["real"] + 1j * values["imag"] if values.dtype.names else values
