"""An axis that can show names, thinned out or slanted to fit."""

import html
import math
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFontMetricsF, QPainter

from neuroweft.figures.layout import is_counting, sampled, shows_all, thinned
from neuroweft.figures.spec import Axis

_LONGEST_NAME = 20
_SLANT = 45
_GAP = "<div style='font-size: 4px'>&nbsp;</div>"


class NamedAxis(pg.AxisItem):
    def __init__(self, orientation: str) -> None:
        self._names: list[str] = []
        self._slanted = False
        self._all, self._slant = False, _SLANT
        self._axis: Axis | None = None
        super().__init__(orientation)
        font = self.font()
        font.setPointSizeF(font.pointSizeF() * 0.92)
        self.setFont(font)
        self._widest = 0.0
        self.enableAutoSIPrefix(False)
        self.setStyle(maxTextLevel=0, maxTickLevel=0, tickLength=4, tickTextOffset=3)
        self.setStyle(hideOverlappingLabels=False, textFillLimits=[(0, 2.0)])

    def show_axis(self, axis: Axis) -> None:
        if axis == self._axis:
            return
        self._axis = axis
        self._names = ["\n".join(map(_shortened, name.split("\n"))) for name in axis.names]
        longest = max(self._names, key=len, default="")
        self._widest = QFontMetricsF(self.font()).horizontalAdvance(longest + "n")
        self.logMode = axis.log
        self.setStyle(tickLength=0 if axis.hidden else 4, tickTextOffset=5 if axis.hidden else 3)
        self.label.setFont(self.font())
        self.setTickFont(self.font())
        self.label.setTextWidth(-1)
        self.setLabel(html.escape(axis.label))
        self.resizeEvent()

    @property
    def overhang(self) -> float:
        """How far the first name, if slanted, reaches to the left."""
        return self._widest * math.cos(math.radians(self._slant))

    @property
    def needed_height(self) -> float:
        line = QFontMetricsF(self.font()).height()
        slanted = self._widest * math.sin(math.radians(self._slant)) + 1.8 * line
        return slanted if self._slanted else 2.5 * line

    def boundingRect(self) -> QRectF:
        return super().boundingRect().adjusted(-self.overhang * self._slanted, 0, 0, 0)

    def resizeEvent(self, event: Any = None) -> None:
        if self._axis is not None:
            self._fit_names()
            self._fit_label(self._axis.label)
        super().resizeEvent(event)

    def tickValues(self, low: float, high: float, size: float) -> list[tuple[float, list[float]]]:
        low, high = sorted((low, high))
        line = QFontMetricsF(self.font()).height()
        upright = self.orientation != "bottom"
        if self._names:
            first, last = max(0, math.ceil(low)), min(len(self._names) - 1, math.floor(high))
            need = (
                line * (0.9 if len(self._names) <= 32 else 1.4)
                if upright or self._slanted
                else self._widest * (1.5 if len(self._names) > 16 else 1)
            )
            room = len(self._names) if self._all else int(size / need)
            shown = sampled(tuple(self._names[first : last + 1]), room)
            return [(1, [first + index for index in shown])]
        if self._axis and len(ticks := [t for t in self._axis.ticks if low <= t <= high]) > 1:
            return [(1, ticks)]
        if self.logMode and high - low > 0.8:
            return [(1, _log_ticks(low, high))]
        return [(1, _round_ticks(low, high, size / (line * (1.6 if upright else 4.0))))]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        if self._slanted:  # pyqtgraph would drop long names at the ends; ``drawPicture`` has them
            return [str(int(value)) for value in values]
        if self._names:
            return [self._names[int(value)] for value in values]
        return [f"{10**value:.4g}" if self.logMode else f"{value:.6g}" for value in values]

    def drawPicture(self, painter: QPainter, axis: Any, ticks: Any, texts: Any) -> None:
        if self._axis and self._axis.hidden:
            axis, ticks = (pg.mkPen(None), *axis[1:]), []
        super().drawPicture(painter, axis, ticks, [] if self._slanted else texts)
        for box, _, index in texts if self._slanted else ():
            text = self._names[int(index)]
            painter.save()
            font, pitch = self.font(), self.width() / len(texts)
            font.setPointSizeF(font.pointSizeF() * min(1, 1.25 * pitch / box.height()))
            painter.setFont(font)
            painter.translate(QPointF(box.center().x(), box.top() + 2))
            painter.rotate(-self._slant)
            place = QRectF(-self._widest, -box.height() / 2, self._widest, box.height())
            painter.drawText(
                place,
                Qt.AlignmentFlag.AlignRight
                | Qt.AlignmentFlag.AlignVCenter
                | Qt.TextFlag.TextDontClip,
                text,
            )
            painter.restore()

    def _fit_label(self, text: str) -> None:
        """An upright label that is longer than its axis takes two lines."""
        if self.orientation == "bottom":
            return
        length = self.height() + 8
        too_long = QFontMetricsF(self.font()).horizontalAdvance(text) > length
        lines = _halves(text) if too_long else [text]
        wanted = f"<div align='center'>{'<br>'.join(map(html.escape, lines))}</div>"
        if len(lines) > 1:
            wanted = wanted + _GAP if self.orientation == "left" else _GAP + wanted
        if wanted != self.labelText:
            self.setLabel(wanted)
            self.label.setTextWidth(-1)
            self.label.setTextWidth(self.label.document().idealWidth())

    def _fit_names(self) -> None:
        """Slant names where that lets more of them show; short ones are only thinned out."""
        if self.orientation == "bottom":
            line, count = QFontMetricsF(self.font()).height(), len(self._names)
            crowded = self._widest * count > self.width()
            self._all = crowded and shows_all(self._names, self.width() / (0.8 * line))
            self._slanted = self._all or (
                crowded and self._widest > 2 * line and not is_counting(self._names)
            )
            self._slant = 90 if self._all and self.width() < 1.1 * line * count else _SLANT
            self.setHeight(self.needed_height)
        self.picture = None
        self.update()


def _halves(text: str) -> list[str]:
    """Break before the unit, or else at the space nearest the middle."""
    name, bracket, unit = text.partition(" (")
    if bracket and len(name) < 2 * len(unit) + 8:
        return [name, f"({unit}"]
    spaces = [index for index, letter in enumerate(text) if letter == " "]
    middle = min(spaces, key=lambda index: abs(index - len(text) / 2), default=None)
    return [text] if middle is None else [text[:middle], text[middle + 1 :]]


def _shortened(name: str) -> str:
    half = _LONGEST_NAME // 2
    return name if len(name) <= _LONGEST_NAME else f"{name[: half - 1]}…{name[-half:]}"


def _round_ticks(low: float, high: float, room: float) -> list[float]:
    """As many round values as there is room for, and two at least."""
    if not high > low:
        return []
    power = 10.0 ** math.ceil(math.log10(high - low))
    ticks: list[float] = []
    for step in (power * factor for factor in (0.5, 0.2, 0.1, 0.05, 0.02, 0.01)):
        places = range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
        if len(ticks) >= 2 and (high - low) / step > min(room, 10):
            break
        ticks = [place * step for place in places]
    return ticks


def _log_ticks(low: float, high: float) -> list[float]:
    factors = (1, 2, 5) if high - low < 2.5 else (1,)
    decades = range(math.floor(low), math.ceil(high) + 1)
    ticks = [decade + math.log10(factor) for decade in decades for factor in factors]
    inside = [tick for tick in ticks if low <= tick <= high]
    return [inside[index] for index in thinned(len(inside), 8)]
