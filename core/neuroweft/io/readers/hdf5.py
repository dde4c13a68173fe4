"""HDF5 files, and MATLAB's v7.3, which stores its variables in one."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd

from neuroweft.arrays import Array
from neuroweft.io.readers.contents import Block, Contents
from neuroweft.io.readers.formats import damaged
from neuroweft.io.readers.limits import MOST_VALUES, VALUES_PER_STEP, check_variable
from neuroweft.io.readers.nodes import Unreadable, cell, dense, matlab_object
from neuroweft.io.readers.tree import survey
from neuroweft.tasks import Progress, Task

_MOST_DEPTH = 16
_LAZY_VALUES = 5_000_000
_TOO_LARGE = Unreadable(f"would take the file past the limit of {MOST_VALUES:,} values.")


@dataclass(frozen=True)
class Stored:
    """A dataset that is opened for each read, so that no file stays open or locked."""

    path: Path
    name: str
    shape: tuple[int, ...]

    def __getitem__(self, index: Any) -> Array:
        try:
            with h5py.File(self.path, "r") as file:
                return file[self.name][index]
        except Exception as error:
            raise damaged(self.path, error) from error

    def __array__(self, dtype: Any = None, copy: Any = None) -> Array:
        return self[()]


@dataclass(frozen=True)
class _Turned:
    """A stored matrix as MATLAB sees it."""

    stored: Stored

    @property
    def shape(self) -> tuple[int, ...]:
        return self.stored.shape[::-1]

    def __getitem__(self, index: Any) -> Array:
        return self.stored[index[::-1] if isinstance(index, tuple) else (slice(None), index)].T

    def __array__(self, dtype: Any = None, copy: Any = None) -> Array:
        return self.stored[()].T


def read_plain(path: Path) -> Task[Contents]:
    with h5py.File(path, "r") as file:
        return survey((yield from _Walk(path).plain(file, 0)))


def matlab_variables(path: Path) -> Task[dict[str, Any]]:
    with h5py.File(path, "r") as file:
        return (yield from _Walk(path).matlab(file, 0))


def text(value: Any) -> str:
    return value.decode("utf-8") if isinstance(value, bytes) else str(value)


def whole(dataset: h5py.Dataset) -> Task[Array]:
    """All of a dataset, read piece by piece, with strings as text."""
    shape = dataset.shape or ()
    check_variable(dataset.name, shape)
    if h5py.check_string_dtype(dataset.dtype):
        return np.asarray(dataset.asstr("utf-8")[()]).astype(str)
    if math.prod(shape) <= VALUES_PER_STEP:
        return np.asarray(dataset[()])
    values = np.empty(shape, dataset.dtype)
    chunks = dataset.chunks or (1,) * len(shape)
    # Whole chunks along the first axis that has enough of them, or each would be unpacked again.
    axis = next((a for a, n in enumerate(shape) if n >= 16 * chunks[a]), int(np.argmax(shape)))
    step = chunks[axis] * max(1, 2 * VALUES_PER_STEP * shape[axis] // values.size // chunks[axis])
    for start in range(0, shape[axis], step):
        piece = (*[slice(None)] * axis, slice(start, min(start + step, shape[axis])))
        dataset.read_direct(values, piece, piece)
        yield Progress(start / shape[axis])
    return values


def members(group: h5py.Group) -> dict[str, Any]:
    """What a group itself holds. Links may lead in circles, or into other files."""
    own = (name for name in group if isinstance(group.get(name, getlink=True), h5py.HardLink))
    return {name: group[name] for name in own if not name.startswith("#")}


class _Walk:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.room = MOST_VALUES

    def plain(self, node: Any, depth: int) -> Task[Any]:
        if isinstance(node, h5py.Dataset):
            values = yield from self._values(node)
            if isinstance(values, Stored):
                return Block(values)
            if isinstance(values, np.ndarray) and values.dtype.names:
                columns = {name: values[name].ravel() for name in values.dtype.names}
                return pd.DataFrame(
                    {
                        n: list(map(text, c)) if c.dtype.kind in "SO" else c
                        for n, c in columns.items()
                    }
                )
            return values
        if not isinstance(node, h5py.Group) or depth > _MOST_DEPTH:
            return None
        children, tree = members(node), {}
        for owner in (node, *(c for c in children.values() if isinstance(c, h5py.Dataset))):
            for name, value in owner.attrs.items():
                array = np.asarray(value)
                words = array.dtype.kind in "SOU"
                tree[name] = np.array(list(map(text, array.flat))) if words else array
        for name, child in children.items():
            tree[name] = yield from self.plain(child, depth + 1)
        return tree

    def matlab(self, node: Any, depth: int) -> Task[Any]:
        if depth > _MOST_DEPTH:
            return None
        attributes = node.attrs
        kind = text(attributes.get("MATLAB_class", ""))
        if "MATLAB_object_decode" in attributes:
            return matlab_object(kind)
        if isinstance(node, h5py.Group):
            if "MATLAB_sparse" in attributes:
                return _dense(node)
            fields = {}
            for name, child in members(node).items():
                fields[name] = yield from self.matlab(child, depth + 1)
            return fields
        if attributes.get("MATLAB_empty"):
            return np.empty((0, 0))
        values = yield from self._values(node)
        if not isinstance(values, np.ndarray):
            return Block(_Turned(values)) if isinstance(values, Stored) else values
        values = values.T
        if kind == "char":
            return np.array(["".join(map(chr, row)).rstrip() for row in values])
        if values.dtype != object:
            return (
                values.astype([("real", float), ("imag", float)], "C").view(complex)
                if values.dtype.names
                else values
            )
        items, file = [], node.file
        for reference in values.flat:
            items.append((yield from self.matlab(file[reference], depth + 1)))
        return cell(items, values.shape)

    def _values(self, dataset: h5py.Dataset) -> Task[Array | Stored | Unreadable]:
        yield Progress(0.0)
        shape = dataset.shape or ()
        size = math.prod(shape)
        if dataset.external or dataset.is_virtual:
            return Unreadable("is stored in other files. Save it within this one.")
        # Long signals stay on disk. Those deep in cells are trials, which are needed whole.
        matrix = len(shape) == 2 and min(shape) > 1 and dataset.dtype.kind in "iuf"
        if matrix and size > _LAZY_VALUES and not (dataset.name or "#").startswith(("/#", "#")):
            return Stored(self.path, dataset.name, shape)
        if size > self.room:
            return _TOO_LARGE
        self.room -= size
        return (yield from whole(dataset))


def _dense(group: h5py.Group) -> Array:
    starts = group["jc"][()]
    rows, values = (group[name][()] if name in group else np.empty(0) for name in ("ir", "data"))
    return dense((int(group.attrs["MATLAB_sparse"]), len(starts) - 1), rows, starts, values)
