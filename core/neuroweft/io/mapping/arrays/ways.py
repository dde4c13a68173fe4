"""Every way in which data repeats: a part of a name, an index into cells, an axis."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from neuroweft.arrays import Array
from neuroweft.errors import InputError
from neuroweft.io.mapping.names import name_parts, word_for
from neuroweft.io.readers.contents import Block, Family
from neuroweft.io.readers.folders import natural
from neuroweft.io.readers.limits import check_variable

_SIZES = re.compile(r"\d+(\s*[×x*]\s*\d+)+")


@dataclass(frozen=True, eq=False)
class Way:
    """``codes`` has each array's place along an outer way; an axis has none.

    ``word`` is what the file calls it, and ``levels`` what it calls its steps. Indices into one
    cell share a ``depth``. ``ragged`` ways are not equally long everywhere.
    """

    key: str
    length: int
    codes: Array | None = None
    levels: Sequence[str] = ()
    word: str = ""
    ragged: bool = False
    depth: int = -1

    @property
    def outer(self) -> bool:
        return self.codes is not None

    def __str__(self) -> str:
        shown = ", ".join(map(str, self.levels[:4])) + ", …" * (len(self.levels) > 4)
        size = f"{'up to ' * self.ragged}{self.length:,}"
        return f"{size}: {shown}" if shown else f"{size} ({self.word})" if self.word else size


@dataclass(frozen=True, eq=False)
class Layout:
    """Arrays, and their ways from the outermost in. ``names`` has each one's variable."""

    leaves: Sequence[Any]
    ways: tuple[Way, ...]
    names: Sequence[str]
    rows: Array = field(default_factory=lambda: np.zeros(1, int))
    """Where each array stood in the whole family."""

    @cached_property
    def axes(self) -> list[Way]:
        return [way for way in self.ways if not way.outer]

    @cached_property
    def outer(self) -> list[Way]:
        return [way for way in self.ways if way.outer]

    @cached_property
    def filled(self) -> list[Any]:
        return [leaf for leaf in self.leaves if math.prod(leaf.shape)]

    def split(self, way: Way, sizes: Sequence[int]) -> Self:
        """The way as several, of which the last runs fastest."""
        if way.ragged or math.prod(sizes) != way.length:
            raise InputError(
                f"“{way.key}” is {way} long, which is not {' × '.join(map(str, sizes))}."
            )
        codes = [None] * len(sizes) if way.codes is None else np.unravel_index(way.codes, sizes)
        new = [Way(f"{way.key}.{n + 1}", size, codes[n]) for n, size in enumerate(sizes)]
        at, leaves = self.ways.index(way), self.leaves
        if not way.outer:
            axis = self.axes.index(way)
            leaves = [
                in_memory(leaf).reshape(*leaf.shape[:axis], *sizes, *leaf.shape[axis + 1 :])
                if math.prod(leaf.shape)
                else leaf
                for leaf in leaves
            ]
        return replace(self, leaves=leaves, ways=(*self.ways[:at], *new, *self.ways[at + 1 :]))

    def apart(self, ways: Sequence[Way]) -> Iterator[tuple[list[str], Self]]:
        """The layout at each place along these outer ways, with that place in words."""
        groups = combined(ways, len(self.leaves))
        for rows in pd.Series(groups).groupby(groups).indices.values():
            leaves = [self.leaves[row] for row in rows]
            if shapes := [leaf.shape for leaf in leaves if math.prod(leaf.shape)]:
                kept = [way for way in self.outer if way not in ways]
                outer = _outer([replace(way, codes=_codes(way)[rows]) for way in kept])
                axes = [
                    replace(way, length=int(max(sizes)), ragged=len(set(sizes)) > 1)
                    for way, sizes in zip(self.axes, zip(*shapes, strict=True), strict=True)
                ]
                place = [level_of(way, _codes(way)[rows[0]]) for way in ways]
                names = [self.names[row] for row in rows]
                inner = replace(self, leaves=leaves, ways=(*outer, *axes), names=names)
                yield place, replace(inner, rows=self.rows[rows])


def _codes(way: Way) -> Array:
    assert way.codes is not None
    return way.codes


def level_of(way: Way, code: int) -> str:
    return str(way.levels[code]) if len(way.levels) else str(code + 1)


def combined(ways: Sequence[Way], count: int) -> Array:
    """One number for each place along several outer ways, in their order."""
    numbers = np.zeros(count, np.int64)
    for way in ways:
        numbers = np.unique(numbers * way.length + _codes(way), return_inverse=True)[1]
    return numbers


def sizes_in(role: str) -> list[int]:
    """The lengths in a role that splits a way, such as "5 × 8 × 31"."""
    return [int(size) for size in re.findall(r"\d+", role)] if _SIZES.fullmatch(role) else []


def in_memory(values: Any) -> Array:
    if not isinstance(values, np.ndarray):
        check_variable("The array", values.shape)
    return np.asarray(values)


def layout_of(members: Mapping[str, Block | Family]) -> Layout:
    """One variable, or several that are alike, by their names."""
    first = next(iter(members.values()))
    families = [
        Family([each.values], np.empty((1, 0), int)) if isinstance(each, Block) else each
        for each in members.values()
    ]
    counts = [len(family.leaves) for family in families]
    places = np.vstack([family.places for family in families])
    outer = [replace(way, codes=_codes(way).repeat(counts)) for way in _name_ways(list(members))]
    outer += [
        Way(f"index {n + 1}", 0, codes, word=families[0].words[n], depth=families[0].nesting[n])
        for n, codes in enumerate(places.T)
    ]
    leaves = _alike([leaf for family in families for leaf in family.leaves], bool(outer))
    shapes = np.array([leaf.shape for leaf in leaves if math.prod(leaf.shape)] or [[0]])
    names = first.names if isinstance(first, Block) and len(first.values.shape) < 4 else {}
    axes = [
        Way(f"axis {n + 1}", int(sizes.max()), levels=names.get(n, ()), ragged=bool(np.ptp(sizes)))
        for n, sizes in enumerate(shapes.T)
    ]
    variables = [name for name, count in zip(members, counts, strict=True) for _ in range(count)]
    return Layout(leaves, (*_outer(outer), *axes), variables, np.arange(len(leaves)))


def _alike(leaves: list[Any], several: bool) -> list[Any]:
    """The arrays with equally many axes. Among several, a row and a column are both a vector."""
    sizes = [math.prod(leaf.shape) for leaf in leaves]
    shapes = {leaf.shape for leaf, size in zip(leaves, sizes, strict=True) if size}
    if several and all(math.prod(shape) == max(shape, default=1) for shape in shapes):
        return [in_memory(leaf).ravel() for leaf in leaves]
    if (most := max(map(len, shapes), default=1)) > 3 and len(shapes) == 1:
        return [np.squeeze(in_memory(leaf)) for leaf in leaves]
    if len({len(shape) for shape in shapes}) > 1:  # MATLAB drops a last axis of length 1
        return [leaf.reshape(leaf.shape + (1,) * (most - leaf.ndim)) for leaf in leaves]
    return leaves


def _outer(ways: Sequence[Way]) -> list[Way]:
    """The ways with their lengths, and whether each is as long within all that lie outside it."""
    measured: list[Way] = []
    for way in ways:
        codes = _codes(way)
        way = replace(way, length=int(codes.max()) + 1)
        outside = combined(measured, len(codes))
        pairs = np.unique(outside * way.length + codes)
        measured.append(replace(way, ragged=bool(np.ptp(np.bincount(pairs // way.length)))))
    return measured


def _name_ways(names: Sequence[str]) -> list[Way]:
    ways: list[Way] = []
    steps = list(zip(*(name.split("/") for name in names), strict=True))
    for depth, step in enumerate(steps):
        parts = name_parts(step)
        group = steps[depth - 1 : depth]  # which says what "units/3" counts
        for index, part in enumerate(parts):
            levels = list(dict.fromkeys(part))
            if any(re.search(r"\d", level) for level in levels):
                levels.sort(key=natural)
            codes = pd.Index(levels).get_indexer(part)
            # A part that follows from the others, as a date from a person, repeats nothing.
            outside = combined(ways, len(names))
            if len(np.unique(outside * len(levels) + codes)) > outside.max() + 1:
                key, word = (
                    f"name part {len(ways) + 1}",
                    word_for([*group, *parts], len(group) + index),
                )
                ways.append(Way(key, len(levels), codes, levels, word))
    return ways
