"""Putting the channels or modules of any figure in another order."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from neuroweft.arrays import Array
from neuroweft.figures.spec import Axis, Band, Figure, Image, Layer, Line, Subject


def by_module(modules: Array) -> Array:
    """The order of channels by the (module, channel) row that weighs each most, strongest first."""
    sizes = np.abs(modules)
    return np.lexsort((-sizes.max(axis=0), sizes.argmax(axis=0)))


def in_order(figure: Figure, channels: Sequence[str], sorted_by: str = "") -> Figure:
    """The figure itself, if it shows no channels or others than these."""
    ranks = {name: rank for rank, name in enumerate(channels)}
    if figure.tiling == "traces" and ranks.keys() >= {tile.name for tile in figure.tiles}:
        return replace(figure, tiles=tuple(sorted(figure.tiles, key=lambda t: ranks[t.name])))
    for side, axis in (("x", figure.x), ("y", figure.y)):
        if axis.subject != Subject("channel") or not ranks.keys() >= set(axis.names) > set():
            continue
        order = np.argsort([ranks[name] for name in axis.names])
        figure = reordered(figure, side, replace(axis, sorted_by=sorted_by), order)
    return figure


def reordered(figure: Figure, side: str, axis: Axis, order: Array) -> Figure:
    """With this as its "x" or "y" axis, whose names and their marks are then put in order."""
    if any(isinstance(layer, Line | Band) for layer in figure.all_layers):  # those join neighbours
        order, axis = np.arange(len(order)), replace(axis, sorted_by="")
    changes: dict[str, Any] = {
        side: replace(axis, names=tuple(axis.names[index] for index in order)),
        "layers": _moved(figure.layers, side, order),
        "tiles": tuple(replace(t, layers=_moved(t.layers, side, order)) for t in figure.tiles),
    }
    return replace(figure, **changes)


def _moved(layers: tuple[Layer, ...], side: str, order: Array) -> tuple[Layer, ...]:
    shifts = np.argsort(order) - np.arange(len(order))
    moved: list[Layer] = []
    for layer in layers:
        changes: dict[str, Any] = {}
        if isinstance(layer, Image):
            cells = np.arange(layer.values.shape[side == "x"]).reshape(len(order), -1)
            changes["values"] = layer.values.take(cells[order].ravel(), axis=int(side == "x"))
        elif (places := getattr(layer, side, None)) is not None:
            changes[side] = places + shifts.take(np.round(places).astype(int), mode="clip")
        moved.append(replace(layer, **changes))
    return tuple(moved)
