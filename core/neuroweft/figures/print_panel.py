"""Lay figures out on a matplotlib canvas, in points from its top left corner.

Each panel is measured once and then placed. That is several times faster than matplotlib's layout
engines, never squeezes a plot flat, and lets the PDF report put panels among its text.
"""

from collections.abc import Sequence
from typing import Any

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure as Canvas
from matplotlib.ticker import MaxNLocator

from neuroweft.figures.arrangement import Cell, cells, footnote
from neuroweft.figures.flat import flattened
from neuroweft.figures.layout import legend_layers
from neuroweft.figures.print_layers import draw_layer, dress_axes, name_room
from neuroweft.figures.print_text import GREY, TEXT_SIZE, text_width, wrapped
from neuroweft.figures.spec import Figure, Image
from neuroweft.figures.tile_grid import is_grid

GAP = 17.0
_TITLE_SIZE = 8.0
_TITLE_ROOM, _AXIS_ROOM = 13.0, 28.0
_ROW_HEIGHT = 24.0
_BAR_WIDTH = _BAR_GAP = 5.0


def new_canvas(width: float, height: float) -> Canvas:
    canvas = Canvas((width / 72, height / 72), dpi=72, facecolor="white")
    FigureCanvasAgg(canvas)
    return canvas


def all_text(figures: Sequence[Figure]) -> str:
    """Everything that users may have typed into these figures."""
    parts = []
    for figure in figures:
        parts += [figure.title, figure.x.label, figure.y.label, *figure.x.names, *figure.y.names]
        parts += [figure.caption, *(name for name, _ in figure.x.phases)]
        parts += [tile.name for tile in figure.tiles]
        for layer in figure.all_layers:
            parts += [layer.scale if isinstance(layer, Image) else layer.name]
            parts += getattr(layer, "texts", ())
    return "".join(parts)


class Panel:
    """One figure, ``width`` wide: its title, then its caption and legend, then its plot.

    With ``room``, it is about that high in all.
    """

    def __init__(
        self, canvas: Canvas, figure: Figure, width: float, letter: str = "", room: float = 0.0
    ) -> None:
        self.canvas, self.width = canvas, width
        title = f"{letter}   {figure.title}" if letter else figure.title
        title, caption = (
            wrapped(title, width, _TITLE_SIZE, True),
            wrapped(figure.caption, width, TEXT_SIZE - 1),
        )
        self.title = canvas.text(0, 0, title, size=_TITLE_SIZE, weight="bold", va="top")
        self.caption = canvas.text(0, 0, caption, size=TEXT_SIZE - 1, color=GREY, va="top")
        self.title_height = 1.25 * _TITLE_SIZE * (title.count("\n") + 1) + 3
        self.head = self.title_height + (TEXT_SIZE + 1) * len(caption.splitlines())
        margin = 0 if is_grid(figure) else _AXIS_ROOM
        self.height = max(room - self.head - margin, 20) if room else _usual_height(figure, width)
        figure = flattened(figure, (width - margin) / TEXT_SIZE, self.height / TEXT_SIZE).figure
        self.axes = canvas.add_axes((0, 0, 1, 1))
        self.bar: Any = None
        artists = {}
        for layer in figure.layers:
            artists[id(layer)] = draw_layer(self.axes, layer, crowded=len(figure.layers) > 24)
            if isinstance(layer, Image) and layer.scale:
                self._add_colour_bar(artists[id(layer)], layer.scale)
        names = min(text_width(max(figure.y.names, key=len, default="0.00")), 90)
        plot_width = max(width - names - (60 if self.bar else 22), 0.3 * width)
        dress_axes(self.axes, figure, plot_width, self.height)
        self.left = self.right = self.above = self.below = 0.0
        if not figure.x.hidden:
            self._measure(plot_width)
        self.legend = self._add_legend(figure, artists)
        self.above += self.head
        if self.legend:
            self.above += self.legend.get_window_extent().height + 3

    def place(self, left: float, top: float, depth: float) -> None:
        """Put the panel's corner here, and the foot of its plot ``depth`` lower down."""
        width = self.width - self.left - self.right
        self._place_plot(left + self.left, top + self.above, width, max(depth - self.above, 10))
        self.title.set_position(self._fractions(left, top))
        self.caption.set_position(self._fractions(left, top + self.title_height - 1))
        if self.legend:
            spare = self.width - self.legend.get_window_extent().width
            corner = self._fractions(left + max(0, min(self.left, spare)), top + self.head)
            self.legend.set_bbox_to_anchor(corner)

    def remove(self) -> None:
        for part in (self.bar, self.axes, self.title, self.caption, self.legend):
            if part:
                part.remove()

    def _fractions(self, left: float, top: float) -> tuple[float, float]:
        return left / self.canvas.bbox.width, 1 - top / self.canvas.bbox.height

    def _place_plot(self, left: float, top: float, width: float, height: float) -> None:
        width = max(width, 10)
        for axes, start, end in (
            (self.axes, left, left + width),
            (self.bar, left + width + _BAR_GAP, left + width + _BAR_GAP + _BAR_WIDTH),
        ):
            if axes:
                (x0, y0), (x1, y1) = self._fractions(start, top + height), self._fractions(end, top)
                axes.set_position((x0, y0, x1 - x0, y1 - y0))

    def _measure(self, plot_width: float) -> None:
        """How far ticks and labels reach beyond the plot on each side."""
        self._place_plot(0, 0, plot_width, self.height)
        inner = self.axes.bbox
        outer: list[Any] = [
            axes.get_tightbbox(bbox_extra_artists=[]) for axes in (self.axes, self.bar) if axes
        ]
        self.left = inner.x0 - min(box.x0 for box in outer) + 1
        self.right = max(box.x1 for box in outer) - inner.x1 + 2
        self.above = max(max(box.y1 for box in outer) - inner.y1, 3)
        self.below = inner.y0 - min(box.y0 for box in outer) + 1

    def _add_colour_bar(self, image: Any, label: str) -> None:
        self.bar = self.canvas.add_axes((0, 0, 1, 1))
        ticks = MaxNLocator(6, steps=[1, 2, 5, 10])
        bar: Any = self.canvas.colorbar(image, cax=self.bar, ticks=ticks)
        bar.set_label(wrapped(label, self.height + 15))
        bar.outline.set_visible(False)
        self.bar.yaxis.set_offset_position("left")

    def _add_legend(self, figure: Figure, artists: dict[int, Any]) -> Any:
        if not (layers := legend_layers(figure)):
            return None
        key = 2.9 * TEXT_SIZE  # a handle and the space around it
        names = [wrapped(getattr(layer, "name", ""), self.width - key) for layer in layers]
        widths = [text_width(name) + key for name in names]
        fitting = len(names) if sum(widths) < self.width else max(1, int(self.width / max(widths)))
        rows = -(-len(names) // fitting)
        legend = self.canvas.legend(
            [artists[id(layer)] for layer in layers],
            ["."] * len(names),  # matplotlib would drop a name that starts with an underscore
            loc="upper left",
            ncols=-(-len(names) // rows),
            frameon=False,
            borderpad=0,
            borderaxespad=0,
            handlelength=1.4,
            handletextpad=0.4,
            columnspacing=1.0,
            labelspacing=0.25,
        )
        for text, name in zip(legend.get_texts(), names, strict=True):
            text.set_text(name)
        return legend


def _usual_height(figure: Figure, width: float) -> float:
    height = min(0.58 * width, 175.0)
    if is_grid(figure):
        return 1.25 * height
    if figure.tiles:
        return max(height, len(figure.tiles) * _ROW_HEIGHT / (1 + (figure.tiling == "traces")))
    return max(height, name_room(figure.y) + 1) if name_room(figure.y) < 1.5 * height else height


def overview_height(figures: Sequence[Figure], width: float) -> float:
    rows = max((len(figure.tiles) for figure in figures if not is_grid(figure)), default=0)
    return max(0.66 * width, 1.4 * _ROW_HEIGHT * rows + 90)


def place_overview(
    canvas: Canvas,
    figures: Sequence[Figure],
    letters: Sequence[str],
    left: float,
    top: float,
    width: float,
    height: float,
) -> None:
    """Draw each figure in its cell, with its letter. Those that are level share top and foot."""
    note = wrapped(footnote(figures), width, TEXT_SIZE - 1)
    foot = left / canvas.bbox.width, 1 - (top + height) / canvas.bbox.height
    canvas.text(*foot, note, size=TEXT_SIZE - 1, color=GREY, va="bottom")
    width, height = width + GAP, height + GAP / 2 - (TEXT_SIZE + 3) * len(note.splitlines())
    rows: dict[int, list[tuple[Figure, Cell, str]]] = {}
    for figure, cell, letter in zip(figures, cells(figures), letters, strict=True):
        rows.setdefault(cell.level, []).append((cell.fitted(figure), cell, letter))
    for row in rows.values():
        above, below, panels = 0.0, 0.0, []
        room = row[0][1].height * height - GAP / 2
        # A grid is laid out for its size, which the others settle.
        for figure, cell, letter in sorted(row, key=lambda each: is_grid(each[0])):
            taken = is_grid(figure) * (below + max(0, above - _TITLE_ROOM))
            panels.append(
                (Panel(canvas, figure, cell.width * width - GAP, letter, room - taken), cell)
            )
            above, below = max(above, panels[-1][0].above), max(below, panels[-1][0].below)
        for panel, cell in panels:
            panel.above = above
            panel.place(left + cell.left * width, top + cell.top * height, room - below)


def row_height(row: Sequence[Panel]) -> float:
    return _depth(row) + max(panel.below for panel in row)


def place_row(row: Sequence[Panel], left: float, top: float) -> None:
    """Set panels side by side, with their x axes in line."""
    for index, panel in enumerate(row):
        panel.place(left + index * (panel.width + GAP), top, _depth(row))


def _depth(row: Sequence[Panel]) -> float:
    return max(panel.above + panel.height for panel in row)
