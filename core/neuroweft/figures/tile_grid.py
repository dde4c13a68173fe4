"""Tiles as a grid of maps or polar plots, each as large as the room allows."""

from dataclasses import replace
from textwrap import wrap

import numpy as np

from neuroweft.figures.palette import MUTED
from neuroweft.figures.spec import Axis, Figure, Layer, Line, Points, Texts, Tile
from neuroweft.figures.tiles import Placed, extent, merged, moved

MOST_IN_COLUMN = 7
_NAME_ROOM, _SIDE_ROOM, _GAP, _LETTER = 1.5, 3.5, 0.7, 0.58
_MANY_POINTS = 100
_RIM = 1.18
"""How far a polar plot's angles reach, in radii."""


def is_grid(figure: Figure) -> bool:
    return bool(figure.tiles) and figure.tiling in ("maps", "polar")


def gridded(figure: Figure, width: float, height: float) -> tuple[Figure, tuple[Placed, ...]]:
    """The result's coordinates are heights of the text."""
    tiles, polar = figure.tiles, figure.tiling == "polar"
    contents = [_polar(tile, not n) if polar else tile.layers for n, tile in enumerate(tiles)]
    every = [layer for layers in contents for layer in layers]
    (left, right), (bottom, top) = (
        (-_RIM, _RIM) if polar else extent(every, axis) for axis in "xy"
    )
    # A tall figure is one column, with names at its left, so that rows beside it line up.
    upright = 1 < len(tiles) <= MOST_IN_COLUMN and height > 1.3 * width
    named = any(tile.name for tile in tiles)
    head, side = _NAME_ROOM * (named and not upright), min(_SIDE_ROOM, width / 3) * upright

    def zoom(columns: int) -> float:
        across = width / columns - side - _GAP
        down = height / -(-len(tiles) // columns) - head - _GAP
        return min(across / (right - left or 1), down / (top - bottom or 1))

    columns = 1 if upright else max(range(1, len(tiles) + 1), key=zoom)
    factor = max(zoom(columns), 1e-9)
    cell_width, cell_height = width / columns, height / -(-len(tiles) // columns)
    size = factor * max(right - left, top - bottom)
    layers: list[Layer] = []
    placed = []
    for number, (tile, content) in enumerate(zip(tiles, contents, strict=True)):
        row, column = divmod(number, columns)
        x, y = (column + 0.5) * cell_width, height - (row + 0.5) * cell_height
        middle = width - (factor * (right - left) + _GAP) / 2 if upright else x
        across = middle - factor * (left + right) / 2, factor
        up = y - head / 2 - factor * (bottom + top) / 2, factor
        layers += [moved(_sized(layer, content, size), across, up) for layer in content]
        if upright:
            letters = int((width - factor * (right - left)) / _LETTER) - 1
            text = "\n".join(
                [*wrap(tile.name, max(letters, 4), max_lines=3, placeholder="…"), tile.note]
            )
            place = (width - factor * (right - left) - _GAP) / 2, y
        else:
            letters = max(4, int(cell_width / _LETTER) - len(tile.note) - 2)
            name = tile.name if len(tile.name) <= letters else f"{tile.name[: letters - 1]}…"
            text, place = f"{name}  {tile.note}", (x, y + factor * (top - bottom) / 2 + 0.2)
        layers.append(Texts(np.array(place[:1]), np.array(place[1:]), (text.strip(),), small=False))
        box = (x - cell_width / 2, x + cell_width / 2), (y - cell_height / 2, y + cell_height / 2)
        placed.append(Placed(tile, *box))
    x_axis, y_axis = (Axis("", limits=(0, reach), hidden=True) for reach in (width, height))
    return replace(figure, x=x_axis, y=y_axis, layers=merged(layers)), tuple(placed)


def _sized(layer: Layer, tile: tuple[Layer, ...], size: float) -> Layer:
    """Areas follow weights; among many points diameters do, or the weak would hide the strong."""
    if not isinstance(layer, Points) or layer.weights is None:
        return layer
    points = [each for each in tile if isinstance(each, Points)]
    most = max(np.abs(each.weights).max(initial=0) for each in points if each.weights is not None)
    count = max(len(each.x) for each in points) or 1
    spacings, power = (1.5, 1) if count > _MANY_POINTS else (0.8, 0.5)
    largest = size * min(0.2, spacings / count**0.5)
    return replace(layer, size=largest * (np.abs(layer.weights) / (most or 1)) ** power)


def _polar(tile: Tile, labelled: bool) -> tuple[Layer, ...]:
    """The centre is zero, or the lowest value below it. Points far out are drawn on the rim."""
    low, high = extent(tile.layers, "y")
    low, peak = (
        min(low, 0),
        extent((each for each in tile.layers if isinstance(each, Line)), "y")[1],
    )
    high = max(0, min(high, low + 1.25 * (peak - low)))
    turn = np.linspace(0, 2 * np.pi, 73)
    cross = np.array([[-1, 1, np.nan, 0, 0], [0, 0, np.nan, -1, 1]])
    layers: list[Layer] = [Line(cross[0], cross[1], colour=MUTED, thin=True)]
    for ring in {1.0, -low / (high - low or 1)} - {0.0}:
        x, y = ring * np.cos(turn), ring * np.sin(turn)
        layers.append(Line(x, y, colour=MUTED, thin=True, dashed=ring < 1))
    for layer in tile.layers:
        if isinstance(layer, Line | Points):
            angles, radii = np.radians(layer.x), np.minimum((layer.y - low) / (high - low or 1), 1)
            if isinstance(layer, Line):
                angles, radii = np.append(angles, angles[:1]), np.append(radii, radii[:1])
            layers.append(replace(layer, x=radii * np.cos(angles), y=radii * np.sin(angles)))
    if labelled:
        x, y = np.array([1.22, 0.95]), np.array([0, 0.88])
        layers.append(Texts(x, y, ("0°", "45°"), colour=MUTED))
    return tuple(layers)
