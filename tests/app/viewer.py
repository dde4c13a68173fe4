"""Works the Recording tab with the mouse, by times and rows."""

import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMenu

from neuroweft_app.panels.recording.scene import LANE_HEIGHT

LEFT = Qt.MouseButton.LeftButton


class Viewer:
    def __init__(self, user):
        self.user, self.panel = user, user.window.recording
        self.canvas = self.panel.canvas

    def look(self):
        self.user.tab("Recording")
        self.user.settle()
        return self

    @property
    def scene(self):
        return self.canvas.scene

    @property
    def events(self):
        return self.scene.track.events[0].times

    @property
    def pixel(self):
        return self.scene.span / self.scene.plot.width()

    def at(self, time, row=0):
        y = self.scene.plot.top() + (row + 0.5) * self.scene.row_height
        return QPoint(round(self.scene.x(np.array(time)).item()), int(y))

    def click(self, point):
        QTest.mouseClick(self.canvas, LEFT, pos=point)

    def click_trial(self, window):
        x = self.at(self.scene.track.windows[window].mean()).x()
        self.click(QPoint(x, int((window % self.scene.n_lanes + 0.5) * LANE_HEIGHT)))

    def click_name(self, row):
        self.click(QPoint(self.scene.plot.left() - 10, self.at(0, row).y()))

    def drag(self, time, to):
        start, end = self.at(time), self.at(to)
        QTest.mousePress(self.canvas, LEFT, pos=start)
        QTest.mouseMove(self.canvas, end)
        QTest.mouseRelease(self.canvas, LEFT, pos=end)

    def double_click(self, time):
        QTest.mouseDClick(self.canvas, LEFT, pos=self.at(time))

    def right_click(self, time):
        event = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, self.at(time), QPoint(300, 300))
        QApplication.sendEvent(self.canvas, event)

    @property
    def menu(self):
        return next((each for each in self.canvas.findChildren(QMenu) if each.isVisible()), None)

    def choose(self, text):
        menu = self.menu
        action = next(each for each in menu.actions() if each.text().startswith(text))
        QTest.mouseClick(menu, LEFT, pos=menu.actionGeometry(action).center())
