"""The trials, channels and class that are picked: where a figure has them, and their highlight."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter

from neuroweft.arrays import Array
from neuroweft.figures.flat import Flat
from neuroweft.figures.layout import edges
from neuroweft.figures.spec import Axis, Figure, Image, Layer, Line, Points, Subject
from neuroweft.figures.tiles import moved
from neuroweft_app.plots.items import position

_COLOUR = "#ff2d55"
_MOST_RINGS = 2000
_TRIAL = Subject("trial")


@dataclass(frozen=True)
class Marks:
    """As figures know them: trials by their number among those analysed, channels by name."""

    trials: tuple[int, ...] = ()
    channels: frozenset[str] = frozenset()
    group: Subject | None = None
    imported: Array | None = field(default=None, compare=False)
    """The number with which each analysed trial was imported, if it is known."""

    def name_of(self, trial: Subject) -> str:
        """As the Trials table has it."""
        index = int(trial.name) - 1
        if self.imported is not None and 0 <= index < len(self.imported):
            return f"Trial {self.imported[index]}"
        return f"Trial {trial.name}"

    def has(self, subject: Subject | None) -> bool:
        if subject is not None and subject.kind == "channel":
            return subject.name in self.channels
        return subject is not None and subject == self.group

    def places_on(self, axis: Axis) -> Array:
        subject = axis.subject
        if subject is None:
            return np.empty(0)
        if subject.kind != "trial":
            return np.flatnonzero([self.has(replace(subject, name=name)) for name in axis.names])
        if axis.names:
            return np.flatnonzero(np.isin(axis.names, list(map(str, self.trials))))
        return np.array(self.trials)


def subject_on_axes(figure: Figure, x: float, y: float) -> Subject | None:
    for axis, place in ((figure.y, round(y)), (figure.x, round(x))):
        if axis.subject is None or axis.subject.kind == "module":
            continue
        if 0 <= place < len(axis.names):
            return replace(axis.subject, name=axis.names[place])
        if axis.subject.kind == "trial" and not axis.names:
            return Subject("trial", str(place))
    return None


def highlights(flat: Flat, marks: Marks) -> list[Any]:
    if marks == Marks():
        return []
    figure, in_rows = flat.true, all(placed.scale for placed in flat.tiles)
    framed = any(isinstance(layer, Image) for layer in figure.layers)
    items: list[Any] = []
    if in_rows and len(places := marks.places_on(figure.x)):
        items.append(_Stripes("x", places, 1.0, framed))
    if not flat.tiles and len(places := marks.places_on(figure.y)):
        items.append(_Stripes("y", places, 1.0, framed))
    if in_rows and (rows := [np.mean(p.y) for p in flat.tiles if marks.has(p.tile.subject)]):
        items.append(_Stripes("y", np.array(rows), 1.0, framed))
    for layer in _placed_layers(flat):
        if isinstance(layer, Line) and marks.has(layer.subject):
            x, y = position(figure.x, layer.x), position(figure.y, layer.y)
            pen = pg.mkPen(_ink(0.4), width=7)
            items.append(pg.PlotCurveItem(x, y, pen=pen, connect="finite"))
        elif isinstance(layer, Image) and layer.trials is not None and marks.group is None:
            if (
                len(y := layer.y[np.isin(layer.trials, marks.trials)])
                and figure.y.subject != _TRIAL
            ):
                items.append(_Stripes("y", y, np.ptp(edges(layer.y)) / len(layer.y), framed))
        elif isinstance(layer, Points) and layer.trials is not None and marks.group is None:
            own = np.flatnonzero(np.isin(layer.trials, marks.trials))
            x, y = position(figure.x, layer.x[own]), position(figure.y, layer.y[own])
            if len(own) and layer.ticks:
                items.append(_Stripes("y", np.unique(y), layer.ticks, framed))
            elif len(own):
                some = np.flatnonzero(np.isfinite(x + y))[:_MOST_RINGS]
                pen = pg.mkPen(_ink(1.0), width=2)
                items.append(pg.ScatterPlotItem(x[some], y[some], size=11, pen=pen, brush=None))
    return items


def _placed_layers(flat: Flat) -> Iterator[Layer]:
    yield from flat.true.layers
    for placed in flat.tiles:
        if placed.scale:
            yield from (moved(x, (0, 1), (placed.zero, placed.scale)) for x in placed.tile.layers)


def _ink(opacity: float) -> QColor:
    colour = QColor(_COLOUR)
    colour.setAlphaF(opacity)
    return colour


class _Stripes(pg.GraphicsObject):
    """Bands across the whole plot. Over an image they are frames, which leave its colours true."""

    def __init__(self, axis: Literal["x", "y"], places: Array, width: float, framed: bool) -> None:
        super().__init__()
        self.axis, self.places, self._framed = axis, np.sort(places), framed
        breaks = np.flatnonzero(np.diff(self.places) > width * 1.001)
        firsts, lasts = self.places[np.r_[0, breaks + 1]], self.places[np.r_[breaks, -1]]
        self._bands = list(zip(firsts - width / 2, lasts - firsts + width, strict=True))

    def boundingRect(self) -> QRectF:
        return self.viewRect() or QRectF()

    def dataBounds(self, *_: Any, **__: Any) -> None:
        """None, so that it has no say in how far the plot reaches."""

    def viewTransformChanged(self) -> None:
        super().viewTransformChanged()
        self.prepareGeometryChange()

    def paint(self, painter: QPainter, *_: Any) -> None:
        view = self.boundingRect()
        painter.setPen(pg.mkPen(_ink(1.0 if self._framed else 0.45)))
        painter.setBrush(_ink(0.0 if self._framed else 0.13))
        for start, width in self._bands[:_MOST_RINGS]:
            across = QRectF(view.left(), start, view.width(), width)
            upright = QRectF(start, view.top(), width, view.height())
            painter.drawRect(upright if self.axis == "x" else across)
