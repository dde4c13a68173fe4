"""The buttons above a recording, and the bars that scroll it."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QComboBox, QGridLayout, QScrollBar, QToolButton, QWidget

from neuroweft_app.form.editors import SteadyComboBox
from neuroweft_app.panels.recording.canvas import STEP, Canvas
from neuroweft_app.widgets import column, plain_label, row, tooltip

_TICKS = 1_000_000_000


def _button(text: str, name: str, act: Callable[[], object]) -> QToolButton:
    button = QToolButton()
    button.setAutoRepeat(True)
    button.setText(text)
    button.setMinimumWidth(26)
    button.setAccessibleName(name)
    button.setToolTip(tooltip(name))
    button.clicked.connect(lambda: act())
    return button


class Controls(QWidget):
    def __init__(self, canvas: Canvas) -> None:
        super().__init__()
        self._canvas = canvas
        self.recordings, self.stage = SteadyComboBox(), SteadyComboBox()
        self.recordings.setAccessibleName("Recording shown")
        self.recordings.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.recordings.setMinimumContentsLength(24)
        self.stage.setAccessibleName("Signal shown")
        self.stage.addItems(["Prepared", "As recorded"])
        self.stage.setToolTip(tooltip("The signal after its preparation, or before"))
        buttons = row(
            self.recordings,
            self.stage,
            None,
            plain_label("Trial", wrap=False),
            _button("←", "Previous trial (P)", partial(canvas.stepped.emit, -1)),
            _button("→", "Next trial (N)", partial(canvas.stepped.emit, 1)),
            plain_label("  Zoom", wrap=False),
            _button("−", "Zoom out (−)", partial(canvas.zoom, 1 / STEP)),
            _button("+", "Zoom in (+)", partial(canvas.zoom, STEP)),
            _button("All", "Show the whole recording (Home)", canvas.show_all),
            plain_label("  Gain", wrap=False),
            _button("−", "Smaller signals (Ctrl+wheel)", partial(canvas.amplify, 1 / STEP)),
            _button("+", "Larger signals (Ctrl+wheel)", partial(canvas.amplify, STEP)),
        )
        buttons.setSpacing(4)
        self.time_bar, self.row_bar = QScrollBar(Qt.Orientation.Horizontal), QScrollBar()
        self.time_bar.setAccessibleName("Time")
        self.row_bar.setAccessibleName("Channels")
        self.time_bar.valueChanged.connect(self._scroll)
        self.row_bar.valueChanged.connect(canvas.show_rows)
        canvas.moved.connect(self._follow)
        grid = QGridLayout()
        grid.setSpacing(0)
        grid.addWidget(canvas, 0, 0)
        grid.addWidget(self.row_bar, 0, 1)
        grid.addWidget(self.time_bar, 1, 0)
        layout = column(parent=self)
        layout.addLayout(buttons)
        layout.addLayout(grid, 1)

    def _scroll(self, value: int) -> None:
        if scene := self._canvas.scene:
            first, last = scene.track.extent
            self._canvas.show_times(first + (last - first) * value / _TICKS, scene.span)

    def _follow(self) -> None:
        if (scene := self._canvas.scene) is None:
            return
        first, last = scene.track.extent
        page = max(1, round(_TICKS * scene.span / (last - first)))
        with QSignalBlocker(self.time_bar), QSignalBlocker(self.row_bar):
            self.time_bar.setRange(0, _TICKS - page)
            self.time_bar.setPageStep(page)
            self.time_bar.setSingleStep(max(1, page // 10))
            self.time_bar.setValue(round(_TICKS * (scene.start - first) / (last - first)))
            self.row_bar.setRange(0, scene.n_channels - scene.n_rows)
            self.row_bar.setPageStep(scene.n_rows)
            self.row_bar.setValue(scene.rows.start)
        self.row_bar.setVisible(scene.n_channels > scene.n_rows)
