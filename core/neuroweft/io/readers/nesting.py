"""Flatten cells within cells, and remember where each item was."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from neuroweft.arrays import Array
from neuroweft.io.readers.contents import Family

_EMPTY = np.empty(0)


def is_cell(node: Any) -> bool:
    return isinstance(node, np.ndarray) and node.dtype == object


def _is_empty(item: Any) -> bool:
    return item is None or (isinstance(item, np.ndarray) and not item.size)


@dataclass(frozen=True, eq=False)
class Nested:
    """Items with their indices. ``name`` is the word for the next cell to be opened."""

    items: Sequence[Any]
    places: Array
    name: str
    nesting: tuple[int, ...] = ()
    words: tuple[str, ...] = ()

    @classmethod
    def of(cls, cells: Array, name: str) -> Self:
        return cls([cells], np.empty((1, 0), int), name)

    @cached_property
    def filled(self) -> list[Any]:
        return [item for item in self.items if not _is_empty(item)]

    def field(self, key: str) -> Self:
        items = [item.get(key) if isinstance(item, Mapping) else None for item in self.items]
        return replace(self, items=items, name=key)

    def innermost(self) -> Self:
        if not self.filled or not all(map(is_cell, self.filled)):
            return self
        # Rows and columns are both lists, and a dimension that is 1 in every cell is none.
        lists = all(cells.size == max(cells.shape, default=1) for cells in self.filled)
        if not lists and len({cells.ndim for cells in self.filled}) > 1:
            return self
        rows = [row for row, item in enumerate(self.items) if not _is_empty(item)]
        shapes = [(cells.size,) if lists else cells.shape for cells in self.filled]
        kept = np.max(shapes, axis=0) > 1
        inner = np.vstack(
            [np.indices(shape).reshape(len(shape), -1).T[:, kept] for shape in shapes]
        )
        outer = self.places[rows].repeat([cells.size for cells in self.filled], axis=0)
        count = int(kept.sum())
        return replace(
            self,
            items=[item for cells in self.filled for item in cells.flat],
            places=np.hstack([outer, inner]),
            name="" if count else self.name,
            nesting=self.nesting + (len(self.nesting),) * count,
            words=self.words + (self.name * (count == 1),) * count,
        ).innermost()

    def family(self) -> Family:
        leaves = [_EMPTY if _is_empty(item) else item for item in self.items]
        return Family(leaves, self.places, self.nesting, self.words)
