"""Draw what surrounds the signal: trials, events, the channels' names and the time axis."""

import math

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QPainter, QPalette, QPen

from neuroweft.arrays import Array
from neuroweft.figures.palette import MUTED, unordered_colours
from neuroweft_app.panels.recording.scene import LANE_HEIGHT, Scene, event_title
from neuroweft_app.panels.recording.signal_painting import stamp

_REJECTED = "#d0342c"
_EVENT_COLOURS = tuple(unordered_colours(16)[n] for n in (5, 2, 3, 8, 1, 9, 10, 13))
_Align = Qt.AlignmentFlag
_TICK_PIXELS = 90


def _tinted(colour: QColor | str, alpha: int) -> QColor:
    tint = QColor(colour)
    tint.setAlpha(alpha)
    return tint


def _strike(painter: QPainter, struck: bool) -> None:
    font = painter.font()
    font.setStrikeOut(bool(struck))
    painter.setFont(font)


def _paint_ticks(
    painter: QPainter, scene: Scene, xs: Array, ends: tuple[int, int], ink: QColor
) -> None:
    """Too many upright lines to draw one by one."""
    if len(xs):
        columns = np.arange(scene.plot.left(), scene.plot.right() + 1)
        area = QRectF(columns[0], ends[0], len(columns), ends[1] - ends[0])
        stamp(painter, area, np.isin(columns, xs.astype(int))[None], ink)


def paint_trials(painter: QPainter, scene: Scene, palette: QPalette) -> None:
    from neuroweft.io.viewing.layout import LEFT_OUT

    track, plot, lanes = scene.track, scene.plot, scene.n_lanes
    hatch = QBrush(_tinted(MUTED, 130), Qt.BrushStyle.BDiagPattern)
    for left, right in np.unique(scene.x(track.invalid).round(), axis=0).tolist():
        painter.fillRect(QRectF(left, plot.top(), max(2, right - left), plot.height()), hatch)
    lefts, rights = scene.x(track.windows).T
    states = np.select([scene.rejected, track.trials == LEFT_OUT, scene.picked], [3, 2, 1], 0)
    shown = np.flatnonzero((rights >= plot.left()) & (lefts <= plot.right()))
    accent = palette.highlight().color()
    colours: tuple[QColor | str, ...] = accent, accent, MUTED, _REJECTED
    if len(shown) > plot.width() / 8:
        for state, colour in enumerate(colours):
            depth = plot.bottom() if state in (1, 3) else lanes * LANE_HEIGHT - 1
            own = lefts[shown[states[shown] == state]]
            _paint_ticks(painter, scene, own, (1, depth), _tinted(colour, 110))
        return
    for index in shown.tolist():
        state, left = states[index], max(plot.left(), lefts[index])
        width = max(1, min(plot.right() + 1, rights[index]) - left - 1)
        bar = QRectF(left, index % lanes * LANE_HEIGHT + 1, width, LANE_HEIGHT - 2)
        painter.fillRect(bar, _tinted(colours[state], 130 if state == 1 else 65))
        body = QRectF(left, plot.top(), width, plot.height())
        painter.fillRect(body, _tinted(colours[state], 40 if state in (1, 3) else 14))
        number = track.trials[index] + 1
        titles = {2: ["Left out"], 3: [f"Trial {number}, rejected", f"{number} ×"]}.get(
            state, [f"Trial {number}", f"{number}"] if number > 0 else []
        )
        fits = (t for t in titles if painter.fontMetrics().horizontalAdvance(t) < width - 2)
        if width > 8 and (title := next(fits, "")):
            painter.setPen(palette.text().color())
            painter.drawText(bar, _Align.AlignCenter, title)


def paint_events(painter: QPainter, scene: Scene) -> None:
    plot, metrics, taken = scene.plot, painter.fontMetrics(), np.zeros(scene.plot.right() + 2, bool)
    top, n_colours = plot.top() - LANE_HEIGHT, 0
    for events in scene.track.events:
        kinds = events.all_kinds if events.editable else []
        order = {kind: n_colours + number for number, kind in enumerate(kinds)}
        n_colours += len(kinds)
        shown = scene.visible(events)
        xs, firsts = np.unique(scene.x(events.times[shown]).astype(int), return_index=True)
        own = events.kinds[shown][firsts]
        colours = np.array(
            [_EVENT_COLOURS[order[k] % len(_EVENT_COLOURS)] if order else MUTED for k in own]
        )
        if scene.are_dense(events):
            for colour in set(colours.tolist()):
                ends = top + 5, plot.top() - 2
                _paint_ticks(painter, scene, xs[colours == colour], ends, QColor(colour))
            continue
        style = Qt.PenStyle.SolidLine if events.editable else Qt.PenStyle.DashLine
        for x, kind, colour in zip(xs.tolist(), own, colours.tolist(), strict=True):
            painter.setPen(QPen(QColor(colour), 1, style))
            painter.drawLine(x, top + 1, x, plot.bottom())
            title = event_title(events.name, kind)
            title = metrics.elidedText(title, Qt.TextElideMode.ElideRight, 140)
            if not (room := taken[x : x + metrics.horizontalAdvance(title) + 6]).any():
                room[:] = True
                painter.drawText(QPointF(x + 3, top + metrics.ascent() + 1), title)
    if scene.held is not None:
        x = scene.x(np.array(scene.held.time if scene.dragged is None else scene.dragged)).item()
        painter.setPen(QPen(QColor(_EVENT_COLOURS[0]), 3))
        painter.drawLine(QLineF(x, top, x, plot.bottom()))


def paint_names(painter: QPainter, scene: Scene, palette: QPalette) -> None:
    metrics, height, width = painter.fontMetrics(), scene.row_height, scene.plot.left() - 8
    for row in range(scene.rows.start, scene.rows.stop, scene.rows_per_name):
        ink = palette.highlight() if scene.chosen[row] else palette.text()
        painter.setPen(QColor(_REJECTED) if scene.muted[row] else ink.color())
        _strike(painter, scene.muted[row])
        name = scene.names[row]
        middle = scene.plot.top() + (row - scene.rows.start + 0.5) * height
        painter.drawText(
            QRectF(2, middle - 10, width, 20),
            _Align.AlignRight | _Align.AlignVCenter,
            metrics.elidedText(name, Qt.TextElideMode.ElideMiddle, width),
        )
    _strike(painter, False)


def paint_axis(painter: QPainter, scene: Scene, palette: QPalette, scale: str) -> None:
    plot, line = scene.plot, painter.fontMetrics().height()
    painter.setPen(palette.placeholderText().color())
    painter.drawLine(plot.left(), plot.bottom() + 1, plot.right(), plot.bottom() + 1)
    least = scene.span * _TICK_PIXELS / plot.width()
    power = math.floor(math.log10(least))
    step = next(n * 10.0**power for n in (1, 2, 5, 10) if n * 10.0**power >= least)
    start = scene.start - scene.origin
    ticks = np.arange(math.ceil(start / step), (start + scene.span) // step + 1) * step
    digits = max(0, -math.floor(math.log10(step) + 1e-9))
    for time, x in zip(ticks.tolist(), scene.x(ticks + scene.origin).tolist(), strict=True):
        painter.drawLine(QLineF(x, plot.bottom() + 1, x, plot.bottom() + 4))
        label = QRectF(x - 60, plot.bottom() + 4, 120, line)
        painter.drawText(label, _Align.AlignCenter, f"{time:,.{digits}f}")
    below = QRectF(plot.left(), plot.bottom() + 4 + line, plot.width(), line)
    painter.drawText(below, _Align.AlignRight, scale)
    painter.setPen(palette.text().color())
    since = " since the start" * bool(scene.origin)
    painter.drawText(below, _Align.AlignCenter, f"Time{since} ({scene.track.time_unit})")
