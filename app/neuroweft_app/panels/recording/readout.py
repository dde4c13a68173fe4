"""What lies under the pointer, in words."""

import math

import numpy as np
from PySide6.QtCore import QPointF

from neuroweft_app.panels.recording.scene import Scene, event_title
from neuroweft_app.panels.recording.signal_painting import amplitude


def readout(scene: Scene, point: QPointF) -> str:
    """Nothing outside the plot."""
    if not scene.plot.contains(point.toPoint()):
        return ""
    pixel, unit = scene.span / scene.plot.width(), scene.track.time_unit
    digits = max(0, math.ceil(-math.log10(pixel)))

    def when(time: float) -> str:
        return f"{time - scene.origin:,.{digits}f} {unit}"

    if mark := (scene.held if scene.dragged is not None else scene.mark_at(point)):
        title = f"“{event_title(mark.events.name, mark.kind)}” at {when(mark.time)}"
        if scene.dragged is not None:
            return f"{title} goes to {when(scene.dragged)}"
        return f"{title}. Drag to move it, or right-click to delete it."
    time = scene.time(point.x())
    parts = [when(time)]
    if (row := scene.channel_at(point)) is not None:
        parts.append(scene.names[row])
        if scene.traces:
            ends = scene.traces.columns(time + np.array([0, pixel]), slice(row, row + 1))
            values = (amplitude(scene, end.item()) for end in ends if np.isfinite(end).all())
            parts.append(" to ".join(dict.fromkeys(values)))
    if (window := scene.window_at(point)) is not None and scene.track.trials[window] >= 0:
        parts.append(f"trial {scene.track.trials[window] + 1}")
    return "   ".join(filter(None, parts))
