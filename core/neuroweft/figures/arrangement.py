"""Where each figure of a page goes, on screen and in print alike."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from neuroweft.figures.spec import Figure
from neuroweft.figures.tile_grid import MOST_IN_COLUMN, is_grid

_SIDE = 0.33
_MOST_MAPS_IN_LINE = 5


@dataclass(frozen=True)
class Cell:
    """In fractions of the page, from its top left. Cells of one ``level`` stand side by side.

    captioned : whether its figure has its own caption
    named : whether it names its rows, and does not leave that to the figure at its left
    """

    left: float
    top: float
    width: float
    height: float
    level: int
    captioned: bool = True
    named: bool = True

    def fitted(self, figure: Figure) -> Figure:
        y = figure.y if self.named else replace(figure.y, hidden=True)
        return replace(figure, y=y, caption=figure.caption * self.captioned)


def is_overview(figures: Sequence[Figure]) -> bool:
    return len(figures) > 1 and all(figure.place for figure in figures)


def footnote(figures: Sequence[Figure]) -> str:
    """An Overview has its captions in one line at its foot."""
    captions = dict.fromkeys(figure.caption for figure in figures if figure.caption)
    return " ".join(captions) if is_overview(figures) else ""


def cells(figures: Sequence[Figure]) -> list[Cell]:
    """An Overview has its modules on the left, and the figures of its side in a column."""
    indices = list(range(len(figures)))
    side = [n for n in indices if figures[n].place == "side"] if is_overview(figures) else []
    main = [n for n in indices if n not in side]
    if not (main and is_overview(figures)):
        rows = _in_rows(indices, {1: 1, 5: 3, 6: 3}.get(len(figures), 2))
        found = _fill([(1.0, dict.fromkeys(row, 1.0)) for row in rows], 0.0, 1.0, 0)
    else:
        width = 1 - _SIDE * bool(side)
        found = _fill(_module_rows(figures, main), 0.0, width, 0)
        found |= _fill([(1.0, {n: 1.0}) for n in side], width, _SIDE, len(figures))
    if not is_overview(figures):
        return [found[n] for n in indices]
    follows = [False] + [
        found[n].level == found[n - 1].level and _has_rows(figures[n]) and _has_rows(figures[n - 1])
        for n in indices[1:]
    ]
    return [replace(found[n], captioned=False, named=not follows[n]) for n in indices]


def _has_rows(figure: Figure) -> bool:
    return bool(figure.tiles) and figure.tiling == "rows"


def _module_rows(
    figures: Sequence[Figure], main: list[int]
) -> list[tuple[float, dict[int, float]]]:
    """Each row's share of the height, and its figures' shares of the width."""
    if not figures[main[0]].tiles:
        return [
            (1.4, {main[0]: 1.0}),
            *((1.0, dict.fromkeys(row, 1.0)) for row in _in_rows(main[1:], 2)),
        ]
    tiled = [n for n in main if figures[n].tiles]
    rows = [
        (1.0, dict.fromkeys(row, 1.0)) for row in _in_rows([n for n in main if n not in tiled], 2)
    ]
    count = len(figures[tiled[0]].tiles)
    if all(is_grid(figures[n]) for n in tiled) and count <= _MOST_MAPS_IN_LINE:
        return [*((1.25, {n: 1.0}) for n in tiled), *rows]
    height = min(1.25 + 0.22 * count, 3.0)
    if all(is_grid(figures[n]) for n in tiled):
        return [(height, dict.fromkeys(tiled, 1.0)), *rows]
    return [(height, {n: _width(figures[n], n == tiled[0]) for n in tiled}), *rows]


def _width(figure: Figure, first: bool) -> float:
    if is_grid(figure):
        return 0.45 if figure.tiling == "maps" and len(figure.tiles) <= MOST_IN_COLUMN else 1.1
    if not first:
        return 1.0 + 0.4 * (len(figure.x.names) > 12)
    names = 0.04 * min(max(len(tile.name) for tile in figure.tiles), 12)
    return names + (1.35 if figure.x.sorted_by else min(max(1.3, len(figure.x.names) / 12), 2.2))


def _in_rows(indices: list[int], columns: int) -> list[list[int]]:
    return [indices[start : start + columns] for start in range(0, len(indices), columns)]


def _fill(
    rows: list[tuple[float, dict[int, float]]], left: float, width: float, first_level: int
) -> dict[int, Cell]:
    found, top = {}, 0.0
    for level, (share, widths) in enumerate(rows, first_level):
        height, start = share / sum(each for each, _ in rows), left
        for index, part in widths.items():
            found[index] = Cell(start, top, width * part / sum(widths.values()), height, level)
            start += found[index].width
        top += height
    return found
