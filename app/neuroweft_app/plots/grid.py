"""Several figures in a grid, redrawn one per tick so that the window stays responsive."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QPoint, QTimer, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QGridLayout, QScrollArea, QWidget

from neuroweft.figures.spec import Figure
from neuroweft_app.plots.view import FigureView

_TICK_MS = 12


class FigureGrid(QScrollArea):
    frame_clicked = Signal(int)
    menu_requested = Signal(object, QPoint)

    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.figures: tuple[Figure, ...] = ()
        self.views: list[FigureView] = []
        self._turn = 0
        page = QWidget()
        page.setProperty("role", "page")
        self._grid = QGridLayout(page)
        self._grid.setHorizontalSpacing(12)
        self._grid.setVerticalSpacing(4)
        self._grid.setContentsMargins(8, 6, 8, 2)
        self.setWidget(page)
        self._timer = QTimer(self, interval=_TICK_MS, singleShot=True)
        self._timer.timeout.connect(self._draw_next)

    def set_figures(self, figures: Sequence[Figure]) -> None:
        """Show these figures. A newer set replaces one that is not yet drawn."""
        count, self.figures = len(self.figures), tuple(figures)
        if count != len(self.figures):
            self._arrange()
        self._timer.start(self._timer.remainingTime() if self._timer.isActive() else 0)

    def clear(self) -> None:
        """Hide every figure at once, where old and new ones must not be seen together."""
        self.set_figures(())

    @property
    def is_drawn(self) -> bool:
        return not self._outdated()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._timer.start(0)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange and hasattr(self, "_timer"):
            for view in self.views:
                view.figure = None
            self._timer.start(0)

    def _outdated(self) -> list[int]:
        return [
            index
            for index, figure in enumerate(self.figures)
            if index >= len(self.views) or self.views[index].figure is not figure
        ]

    def _draw_next(self) -> None:
        if not self.isVisible() or not (outdated := self._outdated()):
            return
        # Take turns, or a stream of snapshots would redraw only the first figure.
        index = next((i for i in outdated if self._turn <= i <= len(self.views)), outdated[0])
        if index == len(self.views):
            view = FigureView()
            view.frame_clicked.connect(self.frame_clicked)
            view.menu_requested.connect(self.menu_requested)
            view.hide()
            self.views.append(view)
            self._place(index)
        else:
            self.views[index].draw(self.figures[index])
            self.views[index].show()
            self._turn = index + 1
        self._timer.start(_TICK_MS)

    def _columns(self) -> int:
        return {1: 1, 5: 3, 6: 3}.get(len(self.figures), 2)

    def _place(self, index: int) -> None:
        row, place = divmod(index, self._columns())
        span = self._columns() - place if index == len(self.figures) - 1 else 1
        self._grid.addWidget(self.views[index], row, place, 1, span)

    def _arrange(self) -> None:
        for index, view in enumerate(self.views):
            self._grid.removeWidget(view)
            if index < len(self.figures):
                self._place(index)
            else:
                view.hide()
                view.figure = None
        rows = -(-len(self.figures) // self._columns())
        for row in range(max(rows, self._grid.rowCount())):
            self._grid.setRowStretch(row, int(row < rows))
        for place in range(3):
            self._grid.setColumnStretch(place, int(place < self._columns()))
