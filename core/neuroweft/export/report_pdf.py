"""Set a report on A4 pages with matplotlib, so that its figures and its text stay vectors."""

import io
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import partial
from typing import Any

from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.patches import Rectangle

from neuroweft.export.report_content import Report, TextTable
from neuroweft.figures.arrangement import is_overview
from neuroweft.figures.palette import ACCENT
from neuroweft.figures.print_panel import (
    GAP,
    Panel,
    all_text,
    new_canvas,
    overview_height,
    place_overview,
    place_row,
    row_height,
)
from neuroweft.figures.print_text import BLACK, GREY, house_style, text_width, wrapped
from neuroweft.figures.spec import Figure
from neuroweft.tasks import Progress, Task

# Points, from the top left corner of the page.
_PAGE_WIDTH, _PAGE_HEIGHT, _MARGIN = 595.0, 842.0, 48.0
_WIDTH = _PAGE_WIDTH - 2 * _MARGIN
_BODY, _SMALL, _LEADING, _CELL_PADDING = 8.5, 7.0, 1.45, 5.0
_LOWEST_PANEL = 175.0


def pdf_task(report: Report) -> Task[bytes]:
    """The style is taken anew for each step, since others may draw while this task is paused."""
    stream = io.BytesIO()
    text = "".join(set(repr(_words(report))))
    with house_style(text):
        pages = _Pages(PdfPages(stream, metadata={"Title": report.title, "CreationDate": None}))
        steps = list(_steps(report, pages))
    with closing(pages.file):
        for number, step in enumerate(steps):
            yield Progress(number / len(steps))
            with house_style(text):
                step()
    return stream.getvalue()


def _words(report: Report) -> list[Any]:
    words: list[Any] = ["•", report.title, report.byline, report.sentence, report.notes]
    for section in report.sections:
        words += [
            section.paragraphs,
            section.small_print,
            section.tables,
            all_text(section.figures),
        ]
    return words


def _steps(report: Report, pages: "_Pages") -> Iterator[Callable[[], None]]:
    yield partial(pages.paragraph, report.title, 16, bold=True)
    yield partial(pages.paragraph, report.byline, _SMALL, GREY)
    yield partial(pages.headline, report.sentence)
    for note in report.notes:
        yield partial(pages.note, note)
    for section in report.sections:
        if section.title:
            room = (
                370
                if is_overview(section.figures)
                else 280
                if section.figures
                else 150
                if section.tables
                else 60
            )
            yield partial(pages.heading, section.title, room)
        for paragraph in section.paragraphs:
            yield partial(pages.paragraph, paragraph)
        for line in section.small_print:
            yield partial(pages.paragraph, line, _SMALL, GREY)
        if is_overview(section.figures):
            yield partial(pages.overview, section.figures)
        else:
            for start in range(0, len(section.figures), 2):
                yield partial(pages.figures, section.figures[start : start + 2])
        for table in section.tables:
            yield partial(pages.table, table)
    yield pages.turn
    yield pages.file.close


class _Pages:
    """A cursor that moves down the page, and turns it when what comes next does not fit."""

    def __init__(self, file: PdfPages) -> None:
        self.file = file
        self._canvas, self._top = new_canvas(_PAGE_WIDTH, _PAGE_HEIGHT), _MARGIN

    def turn(self) -> None:
        self._top = _PAGE_HEIGHT - _MARGIN + 12
        self._write(str(self.file.get_pagecount() + 1), _WIDTH / 2, _SMALL, color=GREY)
        self.file.savefig(self._canvas, dpi=300)
        self._canvas, self._top = new_canvas(_PAGE_WIDTH, _PAGE_HEIGHT), _MARGIN

    def paragraph(
        self, text: str, size: float = _BODY, colour: str = BLACK, bold: bool = False
    ) -> None:
        self._lines(text, 0, size, colour, bold)
        self._top += 4

    def note(self, text: str) -> None:
        self._make_room(_BODY * _LEADING)
        self._write("•", 2, _BODY)
        self._lines(text, 12, _BODY)
        self._top += 2

    def headline(self, text: str) -> None:
        lines = wrapped(text, _WIDTH - 24, 10)
        self._top += 6
        height = (lines.count("\n") + 1) * 10 * _LEADING + 14
        self._fill(_WIDTH, height, "#f0f6fa")
        self._fill(2.5, height, ACCENT)
        self._top += 7
        self._lines(lines, 12, 10)
        self._top += 17

    def heading(self, text: str, room: float) -> None:
        self._top += 12
        self._make_room(room)
        self._lines(text, 0, 11, bold=True)
        self._fill(_WIDTH, 0.5, "#d5d8dd")
        self._top += 9

    def figures(self, figures: Sequence[Figure]) -> None:
        self._make_room(_LOWEST_PANEL)
        row = [Panel(self._canvas, figure, (_WIDTH - GAP) / 2) for figure in figures]
        if not self._fits(row_height(row)):
            for panel in row:
                panel.remove()
            self.turn()
            self.figures(figures)
        else:
            place_row(row, _MARGIN, self._top)
            self._top += row_height(row) + GAP

    def overview(self, figures: Sequence[Figure]) -> None:
        self._make_room(height := overview_height(figures, _WIDTH))
        place_overview(
            self._canvas, figures, [""] * len(figures), _MARGIN, self._top, _WIDTH, height
        )
        self._top += height + GAP

    def table(self, table: TextTable) -> None:
        widths = _column_widths(table)
        self._make_room(35 + 13 * min(len(table.rows), 6))
        if table.title:
            self.paragraph(table.title, bold=True)
        for number, cells in enumerate([table.heads, *table.rows]):
            texts = [
                wrapped(cell, width - 2 * _CELL_PADDING + 0.1, _SMALL, bold=number == 0)
                for cell, width in zip(cells, widths, strict=True)
            ]
            height = max(text.count("\n") + 1 for text in texts) * _SMALL * _LEADING + 2
            self._make_room(height)
            if number and number % 2 == 0:
                self._fill(sum(widths), height, "#f5f6f8")
            left = 0.0
            for text, width, numeric in zip(texts, widths, table.numeric, strict=True):
                style = {"ha": "right" if numeric else "left", "weight": 400 if number else 700}
                start = left + (width - _CELL_PADDING if numeric else _CELL_PADDING)
                self._write(text, start, _SMALL, **style)
                left += width
            self._top += height
            if number in (0, len(table.rows)):
                self._fill(sum(widths), 0.5, BLACK)
                self._top += 0.5
        self._top += 4
        self.paragraph(table.footnote, _SMALL, GREY)

    def _fits(self, height: float) -> bool:
        return self._top == _MARGIN or self._top + height <= _PAGE_HEIGHT - _MARGIN

    def _make_room(self, height: float) -> None:
        if not self._fits(height):
            self.turn()

    def _lines(
        self, text: str, left: float, size: float, colour: str = BLACK, bold: bool = False
    ) -> None:
        for line in wrapped(text, _WIDTH - left, size, bold).split("\n"):
            self._make_room(size * _LEADING)
            self._write(line, left, size, color=colour, weight=700 if bold else 400)
            self._top += size * _LEADING

    def _write(self, text: str, left: float, size: float, **style: Any) -> None:
        for number, line in enumerate(text.split("\n")):
            baseline = self._top + size * (1.15 + number * _LEADING)
            place = (_MARGIN + left) / _PAGE_WIDTH, 1 - baseline / _PAGE_HEIGHT
            self._canvas.text(*place, line, size=size, **style)

    def _fill(self, width: float, height: float, colour: str) -> None:
        corner = _MARGIN / _PAGE_WIDTH, 1 - self._top / _PAGE_HEIGHT
        size = width / _PAGE_WIDTH, -height / _PAGE_HEIGHT
        self._canvas.add_artist(Rectangle(corner, *size, color=colour, linewidth=0))


def _column_widths(table: TextTable) -> list[float]:
    """Narrow columns get what they need, and the wide ones share the rest."""
    needs = [
        max(
            text_width(head, _SMALL, bold=True),
            *(text_width(cell, _SMALL) for cell in sorted(cells, key=len)[-3:]),
            0,
        )
        + 2 * _CELL_PADDING
        + 1
        for head, *cells in zip(table.heads, *table.rows, strict=True)
    ]
    room, widths = _WIDTH, list(needs)
    for done, index in enumerate(sorted(range(len(needs)), key=needs.__getitem__)):
        widths[index] = min(needs[index], room / (len(needs) - done))
        room -= widths[index]
    return widths
