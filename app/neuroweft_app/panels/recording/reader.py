"""Keeps the picture supplied: an outline of the whole signal, and the samples on screen."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from neuroweft_app.job import Job
from neuroweft_app.panels.recording.canvas import Canvas
from neuroweft_app.panels.recording.source import or_problem

if TYPE_CHECKING:
    from neuroweft.io.viewing.signals import Traces


class Reader(QObject):
    failed = Signal(str)

    def __init__(self, canvas: Canvas) -> None:
        super().__init__(canvas)
        self._canvas = canvas
        self.outlining, self.detailing = Job(self), Job(self)
        self._traces: Traces | None = None
        self.outlining.progressed.connect(lambda: canvas.update())
        canvas.moved.connect(self.supply)

    def stop(self) -> None:
        self._traces = None
        self.outlining.stop()
        self.detailing.stop()

    def supply(self) -> None:
        """One stretch at a time: scrolling would otherwise start a thread for every step."""
        scene = self._canvas.scene
        if scene is None or scene.traces is None or not self._canvas.isVisible():
            self.stop()
            return
        if (traces := scene.traces) is not self._traces:
            self.stop()
            self._traces = traces
            if not traces.is_outlined:
                self.outlining.start(or_problem(traces.outline_task()), "Reading", self._take)
        times = scene.times(self._canvas.devicePixelRatioF())
        if not self.detailing.busy and traces.lacks_detail(times, scene.rows):
            task = or_problem(traces.detail_task(times, scene.rows))
            self.detailing.start(task, then=self._take_detail)

    def _take(self, problem: str | None) -> None:
        if problem:
            self.stop()
            self.failed.emit(problem)
        self._canvas.update()

    def _take_detail(self, problem: str | None) -> None:
        self.detailing.stop()
        self._take(problem)
        if not problem:
            self.supply()
