"""The picture of a recording, and what mouse and keys do on it."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, QRect, Qt, Signal
from PySide6.QtGui import (
    QContextMenuEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QApplication, QMenu, QWidget

from neuroweft_app.panels.recording import mark_painting
from neuroweft_app.panels.recording.scene import LANE_HEIGHT, Mark, Scene, event_title
from neuroweft_app.panels.recording.signal_painting import paint_signal, scale_in_words

STEP = 1.5
_Key, _Modifier = Qt.Key, Qt.KeyboardModifier
_WIDEST_NAME, _MOST_KINDS = 150, 30


class Canvas(QWidget):
    """Windows and channels are the scene's track's; -1 is none."""

    moved = Signal()
    pointed = Signal(object)
    picked = Signal(int, int)
    window_toggled = Signal(int)
    channel_toggled = Signal(int)
    stepped = Signal(int)
    edited = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.scene: Scene | None = None
        self._pressed: tuple[QPointF, float] | None = None
        self._has_moved = False
        self.setAccessibleName("Recording")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMouseTracking(True)
        self.setMinimumSize(300, 140)

    def set_scene(self, scene: Scene | None) -> None:
        self.scene, self._pressed = scene, None
        self.refresh()

    def refresh(self) -> None:
        if scene := self.scene:
            metrics = self.fontMetrics()
            longest = sorted(scene.names, key=len)[-20:]
            left = min(_WIDEST_NAME, max(20, *map(metrics.horizontalAdvance, longest))) + 12
            top, below = (scene.n_lanes + 1) * LANE_HEIGHT, 2 * metrics.height() + 6
            scene.plot = QRect(left, top, self.width() - left - 16, self.height() - top - below)
            scene.name_height = metrics.height() - 2
            self.moved.emit()
        self.update()

    def show_times(self, start: float, span: float) -> None:
        if self.scene:
            self.scene.show(start, span)
            self.refresh()

    def zoom(self, factor: float, share: float = 0.5) -> None:
        """The time at this share of the width stays in place."""
        if scene := self.scene:
            fixed = scene.start + share * scene.span
            scene.show(scene.start, scene.span / factor)
            self.show_times(fixed - share * scene.span, scene.span)

    def show_all(self) -> None:
        self.show_times(-np.inf, np.inf)

    def pan(self, screens: float) -> None:
        if scene := self.scene:
            self.show_times(scene.start + screens * scene.span, scene.span)

    def amplify(self, factor: float) -> None:
        if scene := self.scene:
            scene.gain = float(np.clip(scene.gain * factor, 1e-3, 1e3))
            self.update()

    def show_rows(self, first: int) -> None:
        if scene := self.scene:
            scene.first_row = first
            self.refresh()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.refresh()

    def paintEvent(self, event: QPaintEvent) -> None:
        palette = self.palette()
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), palette.base())
            if (scene := self.scene) is None:
                return
            mark_painting.paint_names(painter, scene, palette)
            mark_painting.paint_axis(painter, scene, palette, scale_in_words(scene))
            painter.setClipRect(scene.plot.adjusted(0, -scene.plot.top(), 1, 0))
            mark_painting.paint_trials(painter, scene, palette)
            painter.save()
            painter.setClipRect(scene.plot)
            paint_signal(painter, scene, palette, self.devicePixelRatioF())
            painter.restore()
            mark_painting.paint_events(painter, scene)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if (scene := self.scene) is None:
            return
        sideways, turns = event.angleDelta().x() / 120, event.angleDelta().y() / 120
        share = (event.position().x() - scene.plot.left()) / scene.plot.width()
        if event.modifiers() & _Modifier.ControlModifier:
            self.amplify(STEP ** (turns / 2))
        elif event.modifiers() & _Modifier.ShiftModifier or abs(sideways) > abs(turns):
            self.pan(-(sideways + turns) / 8)
        elif share < 0:
            self.show_rows(scene.rows.start - round(3 * turns))
        else:
            self.zoom(STEP**turns, share)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.scene and event.button() == Qt.MouseButton.LeftButton:
            self._pressed, self._has_moved = (event.position(), self.scene.start), False
            self.scene.held, self.scene.dragged = self.scene.mark_at(event.position()), None
            self.update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if (scene := self.scene) is None:
            return
        point = event.position()
        if self._pressed is None:
            shape = Qt.CursorShape.ArrowCursor
            if scene.mark_at(point):
                shape = Qt.CursorShape.SplitHCursor
            elif self._rejection_at(scene, point):
                shape = Qt.CursorShape.PointingHandCursor
            self.setCursor(shape)
        else:
            origin, start = self._pressed
            shift = (point.x() - origin.x()) / scene.plot.width() * scene.span
            self._has_moved |= abs(point.x() - origin.x()) >= QApplication.startDragDistance() / 2
            if self._has_moved and scene.held:
                scene.dragged = float(np.clip(scene.held.time + shift, *scene.track.extent))
                self.update()
            elif self._has_moved:
                self.show_times(start - shift, scene.span)
        self.pointed.emit(point)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        pressed, self._pressed, scene = self._pressed, None, self.scene
        if scene is None or pressed is None:
            return
        if scene.held and scene.dragged is not None:
            self._change(scene.held, scene.dragged)
        elif not (self._has_moved or scene.held):
            if reject := self._rejection_at(scene, pressed[0]):
                reject()
            elif scene.plot.contains(pressed[0].toPoint()):
                found = scene.window_at(pressed[0]), scene.channel_at(pressed[0])
                self.picked.emit(*(-1 if each is None else each for each in found))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        scene, point = self.scene, event.position()
        if scene is None or not scene.plot.contains(point.toPoint()) or scene.mark_at(point):
            self.mousePressEvent(event)
        elif len(additions := self._additions(scene, scene.time(point.x()))) == 1:
            additions[0][1]()
        else:
            self._offer(additions, point)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if (scene := self.scene) is None:
            return
        point, entries = QPointF(event.pos()), list[tuple[str, Callable[[], object]]]()
        if mark := scene.mark_at(point):
            title = event_title(mark.events.name, mark.kind)
            entries.append((f"Delete this “{title}”", partial(self._change, mark, None)))
        elif point.x() >= scene.plot.left():
            entries += self._additions(scene, scene.time(point.x()))
        if (window := scene.window_at(point)) is not None and scene.track.trials[window] >= 0:
            verb = "Take back" if scene.rejected[window] else "Reject"
            toggle = partial(self.window_toggled.emit, window)
            entries.append((f"{verb} trial {scene.track.trials[window] + 1}", toggle))
        if (channel := scene.channel_at(point)) is not None:
            verb = "Take back" if scene.muted[channel] else "Reject"
            toggle = partial(self.channel_toggled.emit, channel)
            entries.append((f"{verb} channel {scene.names[channel]}", toggle))
        self._offer(entries, point)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if (scene := self.scene) is None:
            return
        keys: dict[int, Callable[[], object]] = {
            _Key.Key_Left: partial(self.pan, -0.25),
            _Key.Key_Right: partial(self.pan, 0.25),
            _Key.Key_PageUp: partial(self.pan, -1),
            _Key.Key_PageDown: partial(self.pan, 1),
            _Key.Key_Up: partial(self.show_rows, scene.rows.start - 1),
            _Key.Key_Down: partial(self.show_rows, scene.rows.start + 1),
            _Key.Key_Plus: partial(self.zoom, STEP),
            _Key.Key_Equal: partial(self.zoom, STEP),
            _Key.Key_Minus: partial(self.zoom, 1 / STEP),
            _Key.Key_Home: self.show_all,
            _Key.Key_N: partial(self.stepped.emit, 1),
            _Key.Key_P: partial(self.stepped.emit, -1),
        }
        if scene.picked.any():
            keys[_Key.Key_X] = partial(self.window_toggled.emit, int(scene.picked.argmax()))
        if scene.held:
            delete = partial(self._change, scene.held, None)
            keys |= {_Key.Key_Delete: delete, _Key.Key_Backspace: delete}
        keys.get(event.key(), partial(super().keyPressEvent, event))()

    def _rejection_at(self, scene: Scene, point: QPointF) -> Callable[[], object] | None:
        channel, window = scene.channel_at(point), scene.window_at(point)
        if point.x() < scene.plot.left() and channel is not None:
            return partial(self.channel_toggled.emit, channel)
        if point.y() < scene.plot.top() and window is not None:
            return partial(self.window_toggled.emit, window)
        return None

    def _change(self, mark: Mark, to: float | None) -> None:
        if self.scene:
            self.edited.emit(self.scene.track.edit(mark.events.name, mark.kind, mark.time, to))

    def _additions(self, scene: Scene, time: float) -> list[tuple[str, Callable[[], object]]]:
        return [
            (
                f"Add “{event_title(events.name, kind)}” here",
                partial(self.edited.emit, scene.track.edit(events.name, kind, None, time)),
            )
            for events in scene.track.events
            if events.editable
            for kind in events.all_kinds[:_MOST_KINDS] or [""]
        ]

    def _offer(self, entries: list[tuple[str, Callable[[], object]]], point: QPointF) -> None:
        menu = QMenu(self)
        menu.aboutToHide.connect(menu.deleteLater)
        for text, act in entries:
            menu.addAction(text.replace("&", "&&")).triggered.connect(lambda _=False, a=act: a())
        if self.scene and not any(events.editable for events in self.scene.track.events):
            menu.addAction("To add events, import with a cut around events").setEnabled(False)
        menu.popup(self.mapToGlobal(point.toPoint()))
