"""What rows and grids of tiles share: where each went, and moving layers there."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from neuroweft.arrays import Array
from neuroweft.figures.layout import edges
from neuroweft.figures.spec import Band, Bars, Image, Layer, Line, Points, Tile

Range = tuple[float, float]


@dataclass(frozen=True)
class Placed:
    """A tile's part of the plot. In a row, its value v is drawn at ``zero + scale * v``."""

    tile: Tile
    x: Range
    y: Range
    zero: float = 0.0
    scale: float | None = None


def extent(layers: Iterable[Layer], axis: str) -> Range:
    """The lowest and highest place that these layers reach along "x" or "y"."""
    parts: list[Any] = [[]]
    for layer in layers:
        if isinstance(layer, Image):
            parts.append(edges(getattr(layer, axis)))
        else:
            fields = ("x",) if axis == "x" else ("y", "low", "high")
            parts += [part for name in fields if (part := getattr(layer, name, None)) is not None]
    values = np.concatenate(parts)
    values = values[np.isfinite(values)]
    return (float(values.min()), float(values.max())) if len(values) else (0.0, 0.0)


def moved(layer: Layer, x: Range, y: Range) -> Layer:
    """With each coordinate c at ``offset + factor * c``, for the (offset, factor) of its axis."""
    changes: dict[str, Any] = {}
    for names, (offset, factor) in ((("x",), x), (("y", "low", "high", "base"), y)):
        for name in names:
            if (values := getattr(layer, name, None)) is not None:
                changes[name] = offset + factor * np.asarray(values, float)
    return replace(layer, **changes)


def merged(layers: Iterable[Layer]) -> tuple[Layer, ...]:
    """Layers that look alike as one, since each costs a renderer more than its points do."""
    groups: dict[object, list[Any]] = {}
    for number, layer in enumerate(layers):
        key: object = number
        if isinstance(layer, Line | Points | Bars) and getattr(layer, "low", None) is None:
            looks = "name", "colour", "dashed", "thin", "width", "opacity"
            sized = getattr(layer, "size", None) is not None
            key = type(layer), sized, *(getattr(layer, name, None) for name in looks)
        groups.setdefault(key, []).append(layer)
    order = Image, Band, Bars
    joined = [_joined(group) if len(group) > 1 else group[0] for group in groups.values()]
    return tuple(sorted(joined, key=lambda layer: not isinstance(layer, order)))


def _joined(layers: list[Any]) -> Any:
    gap = [np.nan] * isinstance(layers[0], Line)

    def column(name: str) -> Array:
        parts = (np.broadcast_to(getattr(each, name), each.x.shape) for each in layers)
        return np.concatenate([np.append(part, gap) for part in parts])

    fields = (n for n in ("x", "y", "base", "size") if getattr(layers[0], n, None) is not None)
    return replace(layers[0], **{name: column(name) for name in fields})
