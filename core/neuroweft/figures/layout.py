"""Decisions that both renderers must take alike."""

import math

import numpy as np

from neuroweft.arrays import Array
from neuroweft.figures.spec import Figure, Image, Layer

MOST_LEGEND_ENTRIES = 10


def colour_limits(image: Image) -> tuple[float, float]:
    """The values at the two ends of the colour bar; a diverging scale is centred on zero."""
    if image.limits is not None:
        return image.limits
    present = image.values[np.isfinite(image.values)]
    low, high = (float(present.min()), float(present.max())) if present.size else (0.0, 0.0)
    if image.colours == "diverging":
        reach = max(-low, high) or 1.0
        return -reach, reach
    return low, high if high > low else low + (abs(low) or 1.0)


def edges(centres: Array) -> tuple[float, float]:
    """The outer edges of evenly spaced cells."""
    half = (centres[-1] - centres[0]) / (len(centres) - 1) / 2 if len(centres) > 1 else 0.5
    return float(centres[0] - half), float(centres[-1] + half)


def thinned(count: int, room: int) -> range:
    """Evenly spaced indices into ``count`` things, no more than there is room for."""
    return range(0, count, max(1, math.ceil(count / max(1, room))))


def legend_layers(figure: Figure) -> list[Layer]:
    """The first layer of each name; an even sample of them where all would hide the figure."""
    named: dict[str, Layer] = {}
    for layer in figure.layers:
        if not isinstance(layer, Image) and layer.name:
            named.setdefault(layer.name, layer)
    layers = list(named.values())
    return [layers[index] for index in thinned(len(layers), MOST_LEGEND_ENTRIES)]
