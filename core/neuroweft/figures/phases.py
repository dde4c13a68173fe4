"""Time that was normalised phase by phase, drawn with each phase at its true share."""

from dataclasses import replace

import numpy as np

from neuroweft.arrays import Array
from neuroweft.figures.layout import edges
from neuroweft.figures.spec import Figure, Image, Layer, Rule, Span

Phases = tuple[tuple[str, float], ...]


def stretched(times: Array | float, phases: Phases) -> Array:
    if not phases:
        return np.asarray(times)
    return np.asarray(np.interp(times, *_knots(phases)))


def evenly(times: Array, phases: Phases) -> tuple[Array, Array]:
    """Evenly spaced true times, as an image needs them, and which of ``times`` lies at each."""
    if not phases:
        return times, np.arange(len(times))
    start, end = stretched(np.array(edges(times)), phases)
    count = len(times) * len(phases)
    even = start + (np.arange(count) + 0.5) * (end - start) / count
    wanted = np.interp(even, *_knots(phases)[::-1])
    return even, np.interp(wanted, times, np.arange(len(times))).round().astype(int)


def in_true_time(figure: Figure) -> Figure:
    if not (phases := figure.x.phases):
        return figure

    def moved(layers: tuple[Layer, ...]) -> tuple[Layer, ...]:
        return tuple(_moved(layer, phases) for layer in layers)

    tiles = tuple(replace(tile, layers=moved(tile.layers)) for tile in figure.tiles)
    return replace(figure, layers=moved(figure.layers), tiles=tiles)


def _knots(phases: Phases) -> tuple[Array, Array]:
    return np.linspace(0, 100, len(phases) + 1), np.array([*(start for _, start in phases), 100])


def _moved(layer: Layer, phases: Phases) -> Layer:
    match layer:
        case Rule(value):
            return (
                replace(layer, value=float(stretched(value, phases)))
                if layer.axis == "x"
                else layer
            )
        case Span(start, end):
            start, end = stretched(np.array([start, end]), phases)
            return replace(layer, start=start, end=end)
        case Image(x):
            even, columns = evenly(x, phases)
            return replace(layer, x=even, values=layer.values[:, columns])
    return replace(layer, x=stretched(layer.x, phases))
