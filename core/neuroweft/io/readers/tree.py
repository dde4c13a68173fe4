"""Find data and tables among the nested variables of MAT, NumPy, HDF5 and R files.

Each of those readers gives a tree of dicts, arrays, object arrays (cells) and data frames. An
array of structs is a dict of cells, one for each field.
"""

import math
import re
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from neuroweft.arrays import Array
from neuroweft.io.readers.contents import Block, Contents, Family, Sheet, Source, Table, child_path
from neuroweft.io.readers.nesting import Nested, is_cell
from neuroweft.io.readers.nodes import Unreadable, cell
from neuroweft.io.readers.recording import distinct
from neuroweft.io.readers.toolboxes import recognised

_LEAST_SAMPLES = 200
"""A shorter vector on its own is no recording."""
_DATA_WORDS = ("data", "spike", "spk", "emg", "eeg", "lfp", "signal", "trace", "dff", "neural")
_COMPLEX = Unreadable("holds complex numbers. Save their magnitude instead.")


def survey(tree: Mapping[str, Any]) -> Contents:
    found = _Survey()
    found.visit("", tree)
    tables = [Table(name, pd.DataFrame(columns)) for (name, _), columns in found.columns.items()]
    found.offer_as_sheets(tables)
    ranked = sorted(found.sources, key=lambda name: -found.weights[name])
    return Contents(
        {name: found.sources[name] for name in ranked},
        found.frames + tables,
        found.scalars,
        found.unreadable,
        texts=found.texts,
        vectors=found.vectors,
        order=tuple(found.order),
    )


def says_data(name: str) -> bool:
    leaf = name.rpartition("/")[2].lower()
    return any(word in leaf for word in _DATA_WORDS)


def _lists_spikes(rows: Array) -> bool:
    """Whether one column holds times that come unevenly, and the others number units or trials."""
    if len(rows) < _LEAST_SAMPLES:
        return False
    glance = rows[:5000].astype(float)
    if not np.isfinite(glance).all():
        return False
    times = [c for c in glance.T if (c % 1).any() or len(np.unique(c)) > len(c) / 2]
    if len(times) != 1:
        return False
    steps = np.diff(times[0])
    rises = steps[steps > 0]
    return bool(len(rises) > 0.7 * len(steps) and rises.std() > rises.mean() / 2)


class _Survey:
    def __init__(self) -> None:
        self.sources: dict[str, Source] = {}
        self.weights: dict[str, float] = {}
        self.columns: dict[tuple[str, int], dict[str, Array]] = defaultdict(dict)
        self.frames: list[Table] = []
        self.scalars: dict[str, float] = {}
        self.texts: dict[str, str] = {}
        self.vectors: dict[str, Array] = {}
        self.unreadable: dict[str, str] = {}
        self.order: dict[str, None] = {}

    def visit(self, name: str, node: Any, struct: str | None = None) -> None:
        """``struct`` names the array of structs of which the node is a field."""
        self.order[name] = None
        if isinstance(node, Mapping):
            self._visit_fields(name, node)
        elif isinstance(node, Unreadable):
            self.unreadable[name] = f"The variable “{name}” {node.reason}"
        elif isinstance(node, pd.DataFrame):
            self.frames.append(Table(name, node))
            self._offer(name, Sheet(node), node.size)
        elif isinstance(node, Block):
            self._offer(name, node, math.prod(node.values.shape))
        elif is_cell(node):
            self._visit_nested(name, Nested.of(node, struct or name.rpartition("/")[2]))
        elif isinstance(node, np.ndarray):
            self._visit_array(name, node)

    def offer_as_sheets(self, tables: list[Table]) -> None:
        """Long vectors of one length are a table's columns, and so are tables of one length."""
        for table in tables:
            frame, name = table.frame, child_path(table.name, "vectors")
            numbered = len({re.sub(r"\d+", "", column) for column in frame}) == 1
            if len(frame) >= _LEAST_SAMPLES and not numbered and name not in self.sources:
                long = any(
                    len(frame) in getattr(source, "values", frame.iloc[:0]).shape
                    or len(frame) == len(getattr(source, "leaves", ()))
                    for source in self.sources.values()
                    if not (isinstance(source, Block) and source.values.shape[0] == 1)
                )
                if not long:  # or else they describe another array
                    own = (child_path(table.name, column) for column in frame)
                    # Spike times come with their units, so the table goes before them alone.
                    spikes = [
                        2 * self.weights[each]
                        for each in own
                        if isinstance(self.sources.get(each), Family) and frame.shape[1] > 1
                    ]
                    self._offer(name, Sheet(frame), max([frame.size / 10, *spikes]))
        siblings = defaultdict(list)
        for name, source in self.sources.items():
            if isinstance(source, Sheet) and len(source.frame) >= _LEAST_SAMPLES:
                siblings[name.rpartition("/")[0], len(source.frame)].append((name, source.frame))
        for (parent, _), group in siblings.items():
            columns = [column for _, frame in group for column in frame]
            if len(group) > 1 and distinct(columns) == columns:
                whole = pd.concat([frame.reset_index(drop=True) for _, frame in group], axis=1)
                leaves = " + ".join(name.rpartition("/")[2] for name, _ in group)
                weight = sum(self.weights[name] for name, _ in group)
                self._offer(child_path(parent, leaves), Sheet(whole), weight)

    def _offer(self, name: str, source: Source, weight: float) -> None:
        self.sources[name] = source
        self.weights[name] = weight * (10 if says_data(name) else 1)

    def _add_column(self, name: str, values: Array) -> None:
        parent, _, leaf = name.rpartition("/")
        self.columns[parent, len(values)][leaf] = values

    def _offer_known(self, name: str, fields: Mapping[str, Any]) -> bool:
        if known := recognised(fields):
            key, source = known
            self._offer(child_path(name, key), source, math.inf)
        return bool(known)

    def _visit_fields(self, name: str, fields: Mapping[str, Any]) -> None:
        if self._offer_known(name, fields):
            return
        shapes = {node.shape if is_cell(node) else None for node in fields.values()}
        struct = name.rpartition("/")[2] if len(shapes) == 1 else None
        for key, node in fields.items():
            self.visit(child_path(name, key), node, struct)

    def _visit_array(self, name: str, array: Array) -> None:
        numeric = array.dtype.kind in "biuf"
        vector = array.size in (0, max(array.shape, default=1)) and array.ndim < 3
        if numeric and vector:
            self.vectors[name] = array.ravel()
        if array.dtype.kind == "c":
            self.visit(name, _COMPLEX)
        elif array.size == 1 and numeric:
            self.scalars[name] = float(array.item())
        elif array.size == 1:
            self.texts[name] = str(array.item())
        elif array.size and vector:
            self._add_column(name, array.ravel())
            if numeric and array.size >= _LEAST_SAMPLES:
                self._offer_vector(name, array.ravel())
        elif array.size and numeric:
            self._offer(name, Block(array), array.size * (100 if array.ndim > 2 else 1))
            if array.ndim == 2 and min(array.shape) <= 8:  # such as rows of onset and condition
                rows = array if len(array) >= array.shape[1] else array.T
                frame = pd.DataFrame(rows, copy=False).rename(columns=lambda n: str(n + 1))
                self.frames.append(Table(name, frame))
                if _lists_spikes(rows):
                    self._offer(name, Sheet(frame), array.size)

    def _offer_vector(self, name: str, vector: Array) -> None:
        if (vector[1:1000] < vector[:-1][:999]).any():
            self._offer(name, Block(vector[None]), vector.size / 100)
        elif "spike" in name.lower():
            self._offer(name, Family([vector], np.zeros((1, 1), int), (0,), ("unit",)), vector.size)

    def _visit_nested(self, name: str, nested: Nested) -> None:
        self.order[name] = None
        nested = nested.innermost()
        filled = nested.filled
        if not filled:
            return
        if stray := next((item for item in filled if isinstance(item, Unreadable)), None):
            self.visit(name, stray)
        elif not nested.nesting:
            self.visit(name, filled[0])
        elif all(isinstance(item, Mapping) for item in filled):
            self._visit_structs(name, nested)
        elif not all(isinstance(item, np.ndarray) and not is_cell(item) for item in filled):
            self._visit_each(name, nested)
        elif any(item.dtype.kind == "c" for item in filled):
            self.visit(name, _COMPLEX)
        elif all(item.size == 1 for item in filled):
            self._visit_values(name, nested)
        elif any(item.dtype.kind not in "biuf" for item in filled):
            self._visit_texts(name, nested)
        else:
            self._visit_family(name, nested.family())

    def _visit_structs(self, name: str, nested: Nested) -> None:
        keys, structs = dict.fromkeys(key for item in nested.filled for key in item), nested.filled
        shared = [key for key in keys if all(key in struct for struct in structs)]
        if not self._offer_known(name, {k: cell([each[k] for each in structs]) for k in shared}):
            for key in keys:
                self._visit_nested(child_path(name, key), nested.field(key))

    def _visit_each(self, name: str, nested: Nested) -> None:
        for number, item in enumerate(nested.items, 1):
            self.visit(child_path(name, number), item)

    def _visit_values(self, name: str, nested: Nested) -> None:
        family = nested.family()
        values = pd.Series([leaf.item() if leaf.size else None for leaf in family.leaves])
        mixed = values.dtype == object and values.dropna().map(type).nunique() > 1
        self._add_column(
            name, (values.map(str, na_action="ignore") if mixed else values).to_numpy()
        )
        if len(nested.nesting) > 1 and values.dtype.kind in "biuf":
            self._offer(name, family, family.size / 10)

    def _visit_texts(self, name: str, nested: Nested) -> None:
        """Each cell's words: its channels' names if all are the same, or else its own labels."""
        first, *others = filled = nested.filled
        same = all(np.array_equal(first, other) for other in others)
        self._add_column(name, first.ravel() if same else np.concatenate(filled, axis=None))

    def _visit_family(self, name: str, family: Family) -> None:
        first, *others = family.leaves
        vectors = family.holds_vectors
        if vectors and first.size and all(np.array_equal(first, other) for other in others):
            self._add_column(name, first.ravel())
            self._offer(name, family, first.size / 100)
        else:
            self._offer(name, family, family.size)
