"""The solver's error as a small falling line, while modules form."""

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from neuroweft.arrays import Array

_LINE_WIDTH = 60


class ErrorIndicator(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._errors = np.ones(1)
        self.setAccessibleName("Error of the fit")
        self.setToolTip("The fit’s relative error at each iteration")
        metrics = self.fontMetrics()
        self.setFixedSize(
            _LINE_WIDTH + metrics.horizontalAdvance("  Error 0.000 "), metrics.height()
        )
        self.hide()

    def show_errors(self, errors: Array | None) -> None:
        self.setVisible(errors is not None)
        if errors is not None:
            self._errors = errors
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        errors, painter = self._errors, QPainter(self)
        x = np.arange(_LINE_WIDTH)
        values = np.interp(x, np.linspace(0, _LINE_WIDTH - 1, len(errors)), errors)
        y = 1 + (self.height() - 3) * (values.max() - values) / (np.ptp(values) or 1)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(self.palette().link().color(), 1.5))
        painter.drawPolyline([QPointF(*point) for point in zip(x.tolist(), y, strict=True)])
        painter.setPen(self.palette().placeholderText().color())
        painter.drawText(self.rect(), Qt.AlignmentFlag.AlignRight, f"Error {errors[-1]:.3f} ")
