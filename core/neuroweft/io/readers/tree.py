"""Find data and tables among the nested variables of MAT, NumPy, HDF5 and R files.

Each of those readers gives a tree of dicts, arrays, object arrays (cells) and data frames. An
array of structs is a dict of cells, one for each field.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from neuroweft.arrays import Array
from neuroweft.io.readers.contents import Block, Contents, Nest, Sheet, Source, Stack, Table
from neuroweft.io.readers.nodes import Unreadable, cell
from neuroweft.io.readers.toolboxes import recognised

_LEAST_SAMPLES = 200
"""A shorter vector on its own is no recording."""
_DATA_WORDS = ("data", "spike", "emg", "eeg", "lfp", "signal")


def survey(tree: Mapping[str, Any]) -> Contents:
    found = _Survey()
    found.visit("", tree)
    ranked = sorted(found.sources, key=lambda name: -found.weights[name])
    tables = [Table(name, pd.DataFrame(columns)) for (name, _), columns in found.columns.items()]
    sources = {name: found.sources[name] for name in ranked}
    return Contents(sources, found.frames + tables, found.scalars, found.unreadable)


class _Survey:
    def __init__(self) -> None:
        self.sources: dict[str, Source] = {}
        self.weights: dict[str, float] = {}
        self.columns: dict[tuple[str, int], dict[str, Array]] = defaultdict(dict)
        self.frames: list[Table] = []
        self.scalars: dict[str, float] = {}
        self.unreadable: dict[str, str] = {}

    def visit(self, name: str, node: Any) -> None:
        if isinstance(node, Mapping):
            self._visit_fields(name, node)
        elif isinstance(node, Unreadable):
            self.unreadable[name] = f"The variable “{name}” {node.reason}"
        elif isinstance(node, pd.DataFrame):
            self.frames.append(Table(name, node))
            self._offer(name, Sheet(node), node.size)
        elif isinstance(node, Block):
            self._offer(name, node, math.prod(node.values.shape))
        elif isinstance(node, np.ndarray) and node.size:
            (self._visit_cell if node.dtype == object else self._visit_array)(name, node)

    def _offer(self, name: str, source: Source, weight: float) -> None:
        leaf = name.rpartition("/")[2].lower()
        self.sources[name] = source
        self.weights[name] = weight * (10 if any(word in leaf for word in _DATA_WORDS) else 1)

    def _visit_fields(self, name: str, fields: Mapping[str, Any]) -> None:
        if known := recognised(fields):
            key, source = known
            self._offer(f"{name}/{key}".lstrip("/"), source, math.inf)
            return
        for key, node in fields.items():
            self.visit(f"{name}/{key}".lstrip("/"), node)

    def _visit_array(self, name: str, array: Array) -> None:
        numeric = array.dtype.kind in "biuf"
        if array.dtype.kind == "c":
            self.visit(name, Unreadable("holds complex numbers. Save their magnitude instead."))
        elif array.size == 1:
            if numeric:
                self.scalars[name] = float(array.item())
        elif array.size == max(array.shape) and array.ndim < 3:
            parent, _, leaf = name.rpartition("/")
            self.columns[parent, array.size][leaf] = array.ravel()
            if numeric and array.size >= _LEAST_SAMPLES:
                self._offer_vector(name, array.ravel())
        elif numeric:
            self._offer(name, Block(array), array.size * (100 if array.ndim > 2 else 1))
            if array.ndim == 2 and min(array.shape) <= 8:  # such as rows of onset and condition
                rows = array if len(array) >= array.shape[1] else array.T
                frame = pd.DataFrame(rows, copy=False).rename(columns=lambda n: str(n + 1))
                self.frames.append(Table(name, frame))

    def _offer_vector(self, name: str, vector: Array) -> None:
        if "spike" in name.lower() and _ascending([vector]):
            self._offer(name, Nest([cell([vector])], pd.DataFrame(index=[0])), vector.size)
        elif not _ascending([vector]):
            self._offer(name, Block(vector[None]), vector.size / 100)

    def _visit_cell(self, name: str, cells: Array) -> None:
        items = list(cells.flat)
        if len(items) == 1 and not _is_numeric(items[0]):
            self.visit(name, items[0])
        elif all(isinstance(item, Mapping) for item in items):
            keys = [key for key in items[0] if all(key in item for item in items)]
            self.visit(name, {k: cell([item[k] for item in items], cells.shape) for k in keys})
        elif stray := next((item for item in items if isinstance(item, Unreadable)), None):
            self.visit(name, stray)
        elif not all(isinstance(item, np.ndarray) for item in items):
            self.visit(name, {str(number): item for number, item in enumerate(items, 1)})
        elif all(item.size <= 1 and item.dtype != object for item in items):
            self._visit_values(name, cells)
        else:
            self._visit_nested(name, cells)

    def _visit_values(self, name: str, cells: Array) -> None:
        if cells.size == max(cells.shape):
            parent, _, leaf = name.rpartition("/")
            values = pd.Series([item.item() if item.size else None for item in cells.flat])
            mixed = values.dtype == object and values.dropna().map(type).nunique() > 1
            column = values.map(str, na_action="ignore") if mixed else values
            self.columns[parent, cells.size][leaf] = column.to_numpy()
        elif all(map(_is_numeric, cells.flat)):
            self._visit_nested(name, cells)

    def _visit_nested(self, name: str, cells: Array) -> None:
        places, inner = zip(*_innermost(cells, ()), strict=True)
        leaves = [leaf for cells in inner for leaf in cells.flat]
        if not (leaves and all(map(_is_numeric, leaves)) and len(set(map(len, places))) == 1):
            return
        weight = sum(leaf.size for leaf in leaves)
        if any(leaf.size > max(leaf.shape, default=1) for leaf in leaves):
            self._offer_stack(name, list(places), list(inner), weight)
        elif _are_spike_times(name, leaves):
            self._offer(name, Nest(inner, _places_table(list(places))), weight)
        elif len({leaf.size for leaf in leaves}) == 1 and len(inner) == 1:
            values = np.reshape([leaf.ravel() for leaf in leaves], (*inner[0].shape, -1))
            self._offer(name, Block(values), weight)
        else:
            self._offer_stack(name, list(places), list(inner), weight)

    def _offer_stack(
        self, name: str, places: list[tuple[int, ...]], inner: list[Array], weight: int
    ) -> None:
        found = [
            (place + (index if cells.ndim > 1 else ()), np.atleast_2d(leaf))
            for place, cells in zip(places, inner, strict=True)
            for index, leaf in np.ndenumerate(cells)
        ]
        if any(leaf.ndim == 3 for _, leaf in found):  # an array of trials for each condition
            for number, (_, leaf) in enumerate(found, 1):
                self.visit(f"{name}/{number}", leaf)
        else:
            table = _places_table([place for place, _ in found])
            self._offer(name, Stack([leaf for _, leaf in found], table), weight)


def _is_numeric(item: Any) -> bool:
    return isinstance(item, np.ndarray) and (item.dtype.kind in "biuf" or not item.size)


def _are_spike_times(name: str, vectors: list[Array]) -> bool:
    """Times rise, and differ from cell to cell. Counts in bins are all equally many."""
    if len({vector.size for vector in vectors}) > 1:
        return _ascending(vectors) or ("spike" in name.lower() and not _repeats(vectors))
    differ = not np.array_equal(vectors[0], vectors[-1]) or "spike" in name.lower()
    return differ and _ascending(vectors) and not _repeats(vectors)


def _repeats(vectors: list[Array]) -> bool:
    longest = max(vectors, key=np.size)
    return len(np.unique(longest)) <= longest.size / 2


def _ascending(vectors: list[Array]) -> bool:
    sample = (vector.ravel()[:1000] for vector in vectors[:: max(1, len(vectors) // 200)])
    return not any((values[1:] < values[:-1]).any() for values in sample)


def _innermost(cells: Array, place: tuple[int, ...]) -> Iterator[tuple[tuple[int, ...], Array]]:
    """The cells that hold no further cells, each with its index in those around it."""
    cells = np.atleast_1d(cells.squeeze())
    if cells.size and all(isinstance(c, np.ndarray) and c.dtype == object for c in cells.flat):
        for index, inner in np.ndenumerate(cells):
            yield from _innermost(inner, place + index)
    else:
        yield place, cells


def _places_table(places: list[tuple[int, ...]]) -> pd.DataFrame:
    """Indices into cells as labels, counted from 1 as in MATLAB."""
    indices = pd.DataFrame(places, index=range(len(places))) + 1
    if indices.shape[1] < 2:
        return indices.set_axis(["condition"][: indices.shape[1]], axis=1)
    table = indices.rename(columns=lambda axis: f"index {axis + 1}")
    table.insert(0, "condition", indices.groupby(list(indices), sort=True).ngroup() + 1)
    return table
