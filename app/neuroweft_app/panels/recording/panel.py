"""The Recording tab. Nothing is read until it is looked at."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from neuroweft.io.fields.event_edit import EventEdit
from neuroweft.io.selection.editing import rejections
from neuroweft_app.job import Job
from neuroweft_app.panels.recording.canvas import Canvas
from neuroweft_app.panels.recording.controls import Controls
from neuroweft_app.panels.recording.reader import Reader
from neuroweft_app.panels.recording.readout import readout
from neuroweft_app.panels.recording.scene import Scene
from neuroweft_app.panels.recording.source import Source
from neuroweft_app.session import Session
from neuroweft_app.widgets import column, plain_label

if TYPE_CHECKING:
    from neuroweft.io.viewing.layout import Track
    from neuroweft.io.viewing.signals import Traces

_HINT = "Click a trial's bar or a channel's name to reject it."
_EVENT_HINT = " Drag an event, double-click to add one, right-click to delete."
_FIRST_SECONDS, _FIRST_SAMPLES, _FIRST_TRIALS = 10, 500, 3


class RecordingPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._traces: dict[bool, Traces] = {}
        self._number = 0
        self.source, self.canvas = Source(session, self), Canvas()
        self.controls, self.reader = Controls(self.canvas), Reader(self.canvas)
        self.message, self.status = plain_label(role="hint"), plain_label(role="hint", wrap=False)
        self.message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.message.setMargin(40)
        self.status.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        layout = column(self.message, self.controls, self.status, parent=self, margin=4)
        layout.setStretch(0, 1)
        layout.setStretch(1, 1)

        session.trials_changed.connect(self._follow_trials)
        session.inputs_changed.connect(self._show_rejected)
        session.tables_changed.connect(self._show_names)
        session.picked_changed.connect(self._show_picked)
        self.source.replaced.connect(self._forget)
        self.source.changed.connect(self._show_track)
        self.source.job.ended.connect(self._let_go)
        self.source.job.ended.connect(self._show_hint)
        for job in self.source.job, self.reader.outlining:
            job.progressed.connect(partial(self._show_progress, job))
        self.reader.outlining.ended.connect(self._show_hint)
        self.reader.failed.connect(self._lose)
        self.controls.recordings.activated.connect(self._choose_track)
        self.controls.stage.activated.connect(self._show_track)
        self.canvas.window_toggled.connect(self._toggle_trial)
        self.canvas.channel_toggled.connect(self._toggle_channel)
        self.canvas.picked.connect(self._pick)
        self.canvas.stepped.connect(self._step)
        self.canvas.edited.connect(self._edit)
        self.canvas.pointed.connect(self._point)
        self._forget()

    def showEvent(self, event: QShowEvent) -> None:
        self.source.open()
        self.reader.supply()

    def hideEvent(self, event: QHideEvent) -> None:
        self.reader.stop()

    def _follow_trials(self) -> None:
        self.source.follow()
        if self.isVisible():
            self.source.open()

    def _lose(self, problem: str) -> None:
        self.source.lose(f"The recording can no longer be read. {problem}")

    def _forget(self) -> None:
        self._traces, self._number = {}, 0
        self.reader.stop()
        self.canvas.set_scene(None)
        self.message.setText(self.source.problem)
        self.message.show()
        self.controls.hide()
        self.status.clear()

    def _choose_track(self, number: int) -> None:
        if number != self._number:
            self._traces, self._number = {}, number
            self.canvas.set_scene(None)
            self._show_track()

    def _show_track(self) -> None:
        if (layout := self.source.layout) is None:
            return
        from neuroweft.io.viewing.signals import traces_of

        box, track = self.controls.recordings, layout.tracks[self._number]
        box.clear()
        box.addItems([each.title for each in layout.tracks])
        box.setCurrentIndex(self._number)
        box.setVisible(box.count() > 1)
        after = self.controls.stage.currentIndex() == 0
        if traces := self._traces.get(after) or traces_of(track, after=after):
            self._traces[after] = traces
        width = layout.settings.bin_width
        scene = replace(self.canvas.scene or _first_scene(track), track=track, traces=traces)
        scene.bin_width = width if after and isinstance(width, float) else None
        scene.held = scene.dragged = None
        scene.new_names = ()
        scene.rejected = scene.picked = np.zeros(len(track.windows), bool)
        scene.muted = scene.chosen = np.zeros(len(track.channels), bool)
        self.message.hide()
        self.controls.show()
        self.canvas.set_scene(scene)
        self._show_names()
        self._show_rejected()
        self._mark_picked()
        self._show_hint()

    @property
    def _scene(self) -> Scene | None:
        """Only while its trials are the open ones."""
        return self.canvas.scene if self.source.is_current else None

    def _show_names(self) -> None:
        if (scene := self._scene) and (shaped := self._session.shaped):
            names = dict(enumerate(shaped.names))
            pairs = zip(scene.track.channels, scene.track.recorded.channels, strict=True)
            scene.new_names = [names.get(row, name) for row, name in pairs]
            self.canvas.refresh()

    def _show_rejected(self) -> None:
        if (scene := self._scene) and (trials := self._session.trials) is not None:
            rows, channels = map(np.flatnonzero, rejections(trials, self._session.recipe.selection))
            scene.rejected = np.isin(scene.track.trials, rows)
            scene.muted = np.isin(scene.track.channels, channels)
            self.canvas.update()

    def _mark_picked(self) -> None:
        if scene := self._scene:
            scene.picked = np.isin(scene.track.trials, self._session.picked.trials)
            scene.chosen = np.isin(scene.track.channels, self._session.picked.channels)
            self.canvas.update()

    def _show_picked(self) -> None:
        """Go to a trial that was picked elsewhere."""
        trials, layout = self._session.picked.trials, self.source.layout
        if layout and self._scene and len(trials) == 1:
            holders = (n for n, track in enumerate(layout.tracks) if trials[0] in track.trials)
            self._choose_track(next(holders, self._number))
        self._mark_picked()
        if (scene := self._scene) and scene.picked.any() and len(trials) == 1:
            start, stop = scene.track.windows[scene.picked.argmax()]
            if stop <= scene.start or start >= scene.start + scene.span:
                self._centre(scene, int(scene.picked.argmax()))

    def _centre(self, scene: Scene, window: int) -> None:
        self.canvas.show_times(scene.track.windows[window].mean() - scene.span / 2, scene.span)

    def _step(self, by: int) -> None:
        if (scene := self._scene) is None or not len(scene.track.windows):
            return
        middles = scene.track.windows.mean(axis=1)
        seen = np.abs(middles - scene.start - scene.span / 2)
        if (near := scene.picked & (seen <= scene.span / 2)).any():
            window = int(near.argmax()) + by
            while 0 <= window < len(middles) and scene.track.trials[window] < 0:
                window += by
        else:
            beyond = middles.searchsorted(scene.start + scene.span * (0.5 + by * 1e-6))
            window = int(np.clip(beyond - (by < 0), 0, len(middles) - 1))
        if 0 <= window < len(middles):
            self._centre(scene, window)
            trial = int(scene.track.trials[window])
            self._session.pick(trials=(trial,) * (trial >= 0))

    def _pick(self, window: int, row: int) -> None:
        if scene := self._scene:
            trial = int(scene.track.trials[window]) if window >= 0 else -1
            channel = int(scene.track.channels[row]) if row >= 0 else -1
            self._session.pick(trials=(trial,) * (trial >= 0), channels=(channel,) * (channel >= 0))

    def _toggle_trial(self, window: int) -> None:
        from neuroweft.io.viewing.layout import LEFT_OUT, POOLED

        if (scene := self._scene) is None:
            return
        if (trial := int(scene.track.trials[window])) == LEFT_OUT:
            self.status.setText("The import left this trial out. Change Import can bring it back.")
        elif trial == POOLED:
            self.status.setText("This is part of a pseudo-trial. Reject that in the Trials tab.")
        else:
            (self._session.readmit if scene.rejected[window] else self._session.reject)([trial])

    def _toggle_channel(self, row: int) -> None:
        if (scene := self._scene) and (channel := int(scene.track.channels[row])) >= 0:
            (self._session.readmit if scene.muted[row] else self._session.reject)((), [channel])

    def _edit(self, edit: EventEdit) -> None:
        if self.source.job.busy:
            self.status.setText("The trials are still being cut. Try again in a moment.")
        else:
            self.source.edit(edit)

    def _let_go(self) -> None:
        if scene := self.canvas.scene:
            scene.held = scene.dragged = None
            self.canvas.update()

    def _point(self, point: QPointF) -> None:
        if (scene := self.canvas.scene) and not self.source.job.busy:
            self._show_hint(readout(scene, point))

    def _show_hint(self, instead: str = "") -> None:
        if scene := self.canvas.scene:
            editable = any(events.editable for events in scene.track.events)
            self.status.setText(instead or _HINT + _EVENT_HINT * editable)

    def _show_progress(self, job: Job, fraction: float, _: str) -> None:
        (self.status if self.canvas.scene else self.message).setText(f"{job.title}… {fraction:.0%}")


def _first_scene(track: Track) -> Scene:
    """A few trials, from just before the first."""
    scene, windows = Scene(track), track.windows
    span = max(_FIRST_SECONDS, _FIRST_SAMPLES / track.rate)
    if len(windows) > 1:
        span = max(span, _FIRST_TRIALS * float(np.median(np.diff(windows))))
    scene.show(windows[0, 0] - span / 20 if len(windows) else -np.inf, span)
    return scene
