"""Tiles as rows, one above the other, with scale bars in place of a numbered axis."""

import math
from dataclasses import replace
from textwrap import wrap

import numpy as np

from neuroweft.figures.palette import MUTED
from neuroweft.figures.spec import Axis, Figure, Layer, Line, Texts, Tile
from neuroweft.figures.tiles import Placed, Range, extent, merged, moved

_FILL = 0.82
_LETTERS_PER_LINE, _MOST_LINES = 12, 3
_MOST_OVERHANG = 2
"""Rows that are added for a trace which reaches past the top or the bottom."""


def stacked(figure: Figure, width: float, height: float) -> tuple[Figure, tuple[Placed, ...]]:
    count, shared = len(figure.tiles), figure.tiling == "traces"
    left, right = _x_range(figure)
    ranges = extents = [figure.y.limits or extent(tile.layers, "y") for tile in figure.tiles]
    if shared:  # one artefact may run into its neighbours, but must not flatten them
        span = float(np.quantile([high - low for low, high in ranges], 0.75)) / 1.25
        middles = (_middle(tile, span) for tile in figure.tiles)
        ranges = [(middle - span / 2, middle + span / 2) for middle in middles]
    else:
        ranges = [(min(low, 0), max(high, 0)) for low, high in ranges]
    layers: list[Layer] = []
    placed, bars = [], []
    for row, tile, (low, high) in zip(range(count)[::-1], figure.tiles, ranges, strict=True):
        scale = _FILL / (high - low or 1.0)
        zero = row - _FILL / 2 - low * scale
        placed.append(Placed(tile, (-math.inf, math.inf), (row - 0.5, row + 0.5), zero, scale))
        if not shared:
            layers.append(Line(np.array([left, right]), np.full(2, zero), "", MUTED, thin=True))
        layers += [moved(layer, (0, 1), (zero, scale)) for layer in tile.layers]
        if high > low and (row == 0 or not shared):
            length = _round_below(high - low)
            bars.append((row - _FILL / 2, length * scale, f"{length:g}"))
    reach = [
        at.zero + (at.scale or 0) * np.array(own) for at, own in zip(placed, extents, strict=True)
    ]
    bottom = np.clip(np.min(reach) - 0.05, -0.5 - _MOST_OVERHANG, -0.5)
    top = np.clip(np.max(reach) + 0.05, count - 0.5, count - 0.5 + _MOST_OVERHANG)
    room = 1 + 0.62 * max((len(text) for *_, text in bars), default=2)
    names = tuple(
        _name(tile, height / count) * (not figure.y.hidden) for tile in figure.tiles[::-1]
    )
    width -= room + 0.55 * max(len(line) for name in names for line in name.split("\n")) - 1
    unit = (right - left) / max(width, 1)
    for foot, length, text in bars:
        x = np.full(2, right + 0.5 * unit)
        layers.append(Line(x, np.array([foot, foot + length]), colour=MUTED))
        middle = np.array([foot + length / 2])
        layers.append(Texts(x[:1] + 0.25 * unit, middle, (text,), "left", colour=MUTED))
    return replace(
        figure,
        x=replace(
            figure.x, limits=(left, right + room * unit), ticks=_ticks(figure.x, left, right, width)
        ),
        y=Axis(figure.y.label, names, (float(bottom), float(top)), hidden=True),
        layers=(*merged(layers), *figure.layers),
    ), tuple(placed)


def _middle(tile: Tile, span: float) -> float:
    """Of a trace's range; but one that is taller than its row must still rest beside its name."""
    low, high = extent(tile.layers, "y")
    if high - low <= span:
        return (low + high) / 2
    rest = np.nanmedian(np.concatenate([each.y for each in tile.layers if isinstance(each, Line)]))
    return float(np.clip((low + high) / 2, rest - span / 2, rest + span / 2))


def _x_range(figure: Figure) -> Range:
    if figure.x.names:
        return -0.6, len(figure.x.names) - 0.4
    left, right = figure.x.limits or extent(figure.all_layers, "x")
    return (left, right) if right > left else (left - 0.5, left + 0.5)


def _ticks(axis: Axis, left: float, right: float, width: float) -> tuple[float, ...]:
    """Round numbers within the data, so that none stands under the scale bars."""
    if axis.ticks or axis.names:
        return axis.ticks
    for parts in (np.clip(width / 8, 1.5, 5), 2.0):  # two steps always hold two ticks
        step = _round_below((right - left) / parts)
        places = range(math.ceil(left / step - 1e-9), math.floor(right / step + 1e-9) + 1)
        if len(places) > 1:
            break
    return tuple(place * step for place in places)


def _round_below(value: float) -> float:
    power = 10.0 ** math.floor(math.log10(value))
    return max(digit * power for digit in (1, 2, 5) if digit * power <= value * (1 + 1e-9))


def _name(tile: Tile, height: float) -> str:
    room = int(np.clip(height / 1.25, 1, _MOST_LINES))
    lines = [*wrap(tile.name, _LETTERS_PER_LINE), *filter(None, [tile.note])]
    if len(lines) > room:
        lines = wrap(tile.name, _LETTERS_PER_LINE + 3)
        lines[room - 1 :] = [f"{' '.join(lines[room - 1 :])} {tile.note}".strip()]
    return "\n".join(lines)
