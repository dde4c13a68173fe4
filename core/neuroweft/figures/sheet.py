"""Figures as the lettered panels of one matplotlib figure."""

import io
from collections.abc import Sequence
from string import ascii_lowercase
from typing import Any

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure as Canvas

from neuroweft.figures.arrangement import is_overview
from neuroweft.figures.print_panel import (
    GAP,
    Panel,
    all_text,
    overview_height,
    place_overview,
    place_row,
    row_height,
)
from neuroweft.figures.print_text import house_style
from neuroweft.figures.spec import Figure

_POINTS_PER_MM = 72 / 25.4
_BORDER = 2.0
_NARROWEST_OVERVIEW = 420.0
_SCREEN_DPI = 144


class Sheet(Canvas):
    """Matplotlib picks fonts and ticks only when it draws, so this draws in the house style."""

    characters = ""

    def draw(self, renderer: Any) -> None:
        with house_style(self.characters):
            super().draw(renderer)

    def savefig(self, fname: Any, **options: Any) -> None:
        with house_style(self.characters):
            super().savefig(fname, **{"dpi": 300, **options})

    def _repr_png_(self) -> bytes:
        """A notebook shows this without pyplot."""
        stream = io.BytesIO()
        self.savefig(stream, format="png", dpi=_SCREEN_DPI)
        return stream.getvalue()


def draw_sheet(figures: Sequence[Figure], width_mm: float) -> Sheet:
    width = width_mm * _POINTS_PER_MM
    lettered = 1 < len(figures) <= len(ascii_lowercase)
    letters = list(ascii_lowercase[: len(figures)]) if lettered else [""] * len(figures)
    with house_style(characters := all_text(figures)):
        sheet = Sheet((width / 72, width / 72), dpi=72, facecolor="white")
        sheet.characters = characters
        FigureCanvasAgg(sheet)
        if is_overview(figures) and width >= _NARROWEST_OVERVIEW:
            height = overview_height(figures, width - 2 * _BORDER)
            sheet.set_size_inches(width / 72, (height + 2 * _BORDER) / 72)
            place_overview(sheet, figures, letters, _BORDER, _BORDER, width - 2 * _BORDER, height)
        else:
            _fill_rows(sheet, figures, letters, width)
    sheet.set_dpi(_SCREEN_DPI)
    return sheet


def _fill_rows(sheet: Sheet, figures: Sequence[Figure], letters: list[str], width: float) -> None:
    columns = max(1, min(len(figures), int(width / 165), 2 if len(figures) == 4 else 3))
    panel_width = (width - 2 * _BORDER - (columns - 1) * GAP) / columns
    panels = [
        Panel(sheet, figure, panel_width, letter)
        for figure, letter in zip(figures, letters, strict=True)
    ]
    rows = [panels[start : start + columns] for start in range(0, len(panels), columns)]
    height = sum(row_height(row) + GAP for row in rows) - GAP + 2 * _BORDER
    sheet.set_size_inches(width / 72, height / 72)
    top = _BORDER
    for row in rows:
        place_row(row, _BORDER, top)
        top += row_height(row) + GAP
