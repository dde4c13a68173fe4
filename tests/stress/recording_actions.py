"""Random actions on the Recording tab, for the random-action test."""

import numpy as np
import pandas as pd
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QComboBox, QToolButton

from neuroweft.io.selection.editing import rejections
from tests.app.viewer import Viewer

KEYS = "Left", "Right", "PageDown", "Down", "Plus", "Minus", "Home", "N", "P", "X", "Delete"


def continuous_file(folder):
    """Twelve marked events, of two kinds, in a file that imports without a question."""
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(3000, 3)), columns=list("abc"))
    table.insert(0, "time", np.arange(3000) / 100)
    table["marker"] = 0
    table.loc[200:2400:200, "marker"] = [1, 2] * 6
    table.to_csv(path := folder / "continuous.csv", index=False)
    return path


def act_on_recording(user, rng):
    """One action, without waiting for what it starts."""
    viewer = Viewer(user)
    user.tab("Recording")
    if (scene := viewer.scene) is None:
        return
    canvas, time = viewer.canvas, scene.start + rng.random() * scene.span
    near = [t for e in scene.track.events for t in e.times[scene.visible(e)]] or [time]
    point = QPoint(rng.randrange(canvas.width()), rng.randrange(canvas.height()))
    rng.choice(
        [
            lambda: viewer.click(point),
            lambda: viewer.click_name(rng.randrange(scene.n_rows)),
            lambda: viewer.click(QPoint(point.x(), 8)),
            lambda: viewer.drag(rng.choice(near), time),
            lambda: viewer.double_click(time),
            lambda: viewer.right_click(rng.choice([time, rng.choice(near)])),
            lambda: QTest.keyClick(canvas, getattr(Qt.Key, f"Key_{rng.choice(KEYS)}")),
            lambda: rng.choice(viewer.panel.findChildren(QToolButton)).click(),
            lambda: _choose(rng.choice(viewer.panel.findChildren(QComboBox)), rng),
            lambda: _turn_wheel(canvas, point, rng),
        ]
    )()
    if menu := viewer.menu:
        viewer.choose(rng.choice(menu.actions()).text())
        menu.close()
    canvas.repaint()
    check_recording(user)


def _choose(box, rng):
    box.setCurrentIndex(index := rng.randrange(box.count()))
    box.activated.emit(index)


def _turn_wheel(canvas, point, rng):
    keys = Qt.KeyboardModifier
    event = QWheelEvent(
        QPointF(point),
        QPointF(point),
        QPoint(),
        QPoint(0, 120 * rng.randint(-9, 9)),
        Qt.MouseButton.NoButton,
        rng.choice([keys.NoModifier, keys.ShiftModifier, keys.ControlModifier]),
        Qt.ScrollPhase.NoScrollPhase,
        False,
    )
    QApplication.sendEvent(canvas, event)


def check_recording(user):
    """The marks on show are those of the open trials."""
    panel, trials = user.window.recording, user.session.trials
    if (scene := panel.canvas.scene) is None or not panel.source.is_current:
        return
    first, last = scene.track.extent
    assert first <= scene.start <= scene.start + scene.span <= last + 1e-6
    kept = scene.track.trials >= 0
    rows = scene.track.trials[kept]
    if user.session.recipe.data.sampling_rate == "auto":  # origins keep to the file's own stamps
        starts = trials.origins["start"].iloc[rows]
        assert np.allclose(starts, scene.track.windows[kept, 0], 0, 0.05)
    assert (
        scene.rejected[kept] == rejections(trials, user.session.recipe.selection)[0][rows]
    ).all()
