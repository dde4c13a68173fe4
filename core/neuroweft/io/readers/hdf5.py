"""HDF5 files, and what NWB and MATLAB's v7.3 need of their container."""

import math
from collections.abc import Container, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from neuroweft.arrays import Array
from neuroweft.io.readers.contents import Block, Contents
from neuroweft.io.readers.decoding import text_of
from neuroweft.io.readers.faults import damaged
from neuroweft.io.readers.limits import (
    MOST_FILE_BYTES,
    MOST_VALUES,
    VALUES_PER_STEP,
    Room,
    check_unpacked,
    check_variable,
)
from neuroweft.io.readers.nodes import Unreadable, records, texts
from neuroweft.io.readers.pandas_store import stored_frame
from neuroweft.io.readers.tree import survey
from neuroweft.tasks import Progress, Task

ELSEWHERE = Unreadable("is stored in other files. Save it within this one.")
_LAZY_VALUES = 5_000_000
_TOO_LARGE = Unreadable(f"has more than the limit of {MOST_VALUES:,} values. Save a part of it.")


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
        check_variable(self.name, self.shape)
        return self[()]


def read_plain(path: Path) -> Task[Contents]:
    with h5py.File(path, "r") as file:
        on_disk = yield from left_on_disk(file)
        tree = yield from _group(path, file, on_disk, set())
    return survey(tree if isinstance(tree, dict) else {"data": tree})


def text(value: Any) -> str:
    if isinstance(value, str):  # h5py hides bytes that are no UTF-8 in surrogates
        value = value.encode("utf-8", "surrogateescape")
    return text_of(value) if isinstance(value, bytes) else str(value)


def whole(dataset: h5py.Dataset) -> Task[Array]:
    """All of a dataset, read piece by piece, with strings as text."""
    shape = dataset.shape or ()
    size = math.prod(shape)
    if size > MOST_VALUES:  # finding the name of a cell takes a search through the file
        check_variable(dataset.name, shape)
    check_unpacked(size * dataset.dtype.itemsize)
    if h5py.check_string_dtype(dataset.dtype):
        return texts(np.asarray(dataset[()]))
    if dataset.id.get_type().detect_class(h5py.h5t.BITFIELD) and not dataset.dtype.hasobject:
        return _as_stored(dataset)
    if size <= VALUES_PER_STEP or dataset.dtype.hasobject:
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


def _as_stored(dataset: h5py.Dataset) -> Array:
    """HDF5 cannot convert PyTables' flags, which are bytes already."""
    values, stored = np.empty(dataset.shape, dataset.dtype), dataset.id.get_type()
    if stored.get_size() != values.itemsize:
        raise ValueError("a type does not fit its size")
    dataset.id.read(h5py.h5s.ALL, h5py.h5s.ALL, values, stored)
    return values


def members(group: h5py.Group) -> Iterator[tuple[str, Any]]:
    """What a group itself holds. Links may lead in circles, or into other files."""
    for name in group:
        link = group.id.links.get_info(name if isinstance(name, bytes) else name.encode())
        if link.type == h5py.h5l.TYPE_HARD:
            yield text(name), group[name]


def obstacle(dataset: h5py.Dataset) -> Unreadable | None:
    """Why a sound dataset cannot be read."""
    if dataset.external or dataset.is_virtual:
        return ELSEWHERE
    layout = dataset.id.get_create_plist()
    for code, _, _, name in map(layout.get_filter, range(layout.get_nfilters())):
        if not h5py.h5z.filter_avail(code):
            return Unreadable(f"is compressed with {text(name) or 'a plug-in'}. Save it with gzip.")
    return None


def values_of(path: Path, dataset: h5py.Dataset, on_disk: Container[Any]) -> Task[Any]:
    """An array; or a large one, on disk; or why it cannot be read."""
    yield Progress(0.0)
    if problem := obstacle(dataset):
        return problem
    if dataset.shape is None:
        return np.empty(0)
    if dataset.id in on_disk:
        return Stored(path, dataset.name, dataset.shape)
    return _TOO_LARGE if dataset.size > MOST_VALUES else (yield from whole(dataset))


def left_on_disk(file: h5py.File) -> Task[set[Any]]:
    """Long signals; and large arrays of more axes, unless all fit in memory.

    A file whose other datasets would not fit together is refused before any is unpacked.
    """
    room, names, signals, arrays = Room(), list[bytes](), set(), {}
    h5py.h5o.visit(file.id, names.append)
    for name in names:
        node = h5py.h5o.open(file.id, name)
        if isinstance(node, h5py.h5d.DatasetID):
            count = node.get_space().get_simple_extent_npoints()
            size = count * node.get_type().get_size()
            large = count > _LAZY_VALUES and count > max(node.shape) and node.dtype.kind in "iuf"
            if not large or name.startswith(b"#"):  # MATLAB's cells, which are needed whole
                room.take(size * (count <= MOST_VALUES))
            elif node.rank == 2:
                signals.add(node)
            elif count <= MOST_VALUES:
                arrays[node] = size
        yield Progress(0.0)
    return signals | set(arrays if room.taken + sum(arrays.values()) > MOST_FILE_BYTES else ())


def _group(path: Path, group: h5py.Group, on_disk: set[Any], seen: set[Any]) -> Task[Any]:
    """Its members and attributes. Those of its datasets count as its own, unless they differ."""
    seen.add(group.id)
    tree, borrowed = _attributes(group), dict[str, dict[str, Array]]()
    for name, child in members(group):
        if isinstance(child, h5py.Dataset):
            tree[name] = _node((yield from values_of(path, child, on_disk)), child.dtype)
            for key, value in _attributes(child).items():
                borrowed.setdefault(key, {})[name] = value
        elif isinstance(child, h5py.Group) and child.id not in seen:
            tree[name] = yield from _group(path, child, on_disk, seen)
    if "pandas_type" in tree:
        return stored_frame(tree, "".join(borrowed.get("name", {}).get("axis1", [])))
    for key, values in borrowed.items():
        first, *others = values.values()
        if key not in tree and all(np.array_equal(first, other) for other in others):
            tree[key] = first
        else:
            for name, value in values.items():
                tree.setdefault(f"{name} attributes", {})[key] = value
    return tree


def _attributes(node: Any) -> dict[str, Any]:
    found = {}
    for name in node.attrs:
        with suppress(OSError, TypeError):  # of a type that h5py lacks, as are PyTables' flags
            found[text(name)] = np.asarray(node.attrs[name])
    return {
        name: np.array(list(map(text, array.flat))) if array.dtype.kind in "SOU" else array
        for name, array in found.items()
    }


def _node(values: Any, dtype: np.dtype) -> Any:
    if isinstance(values, Stored):
        return Block(values)
    if isinstance(values, np.ndarray) and (codes := h5py.check_enum_dtype(dtype)):
        names = {code: text(name) for name, code in codes.items()}
        return np.array([names.get(c, str(c)) for c in values.flat], str).reshape(values.shape)
    return records(values) if isinstance(values, np.ndarray) and values.dtype.names else values
