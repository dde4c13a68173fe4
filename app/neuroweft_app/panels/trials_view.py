"""The Data tab: single trials and class averages."""

from collections.abc import Callable

from PySide6.QtWidgets import QSpinBox, QWidget

from neuroweft.analyses.shared import trial_plots
from neuroweft.data.trials import Trials
from neuroweft.figures.spec import Figure
from neuroweft_app.form.editors import SteadyComboBox
from neuroweft_app.job import Job
from neuroweft_app.plots.grid import FigureGrid
from neuroweft_app.widgets import column, plain_label, row


class TrialsView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.trials: Trials | None = None
        self._label: str | None = None
        self._averages: trial_plots.Averages | None = None
        self._figures: list[Figure] = []
        self.job = Job(self)
        self.grid = FigureGrid()
        self.trial_box = QSpinBox(minimum=1)
        self.class_box, self.channel_box = SteadyComboBox(), SteadyComboBox()
        controls = row()
        controls.setSpacing(6)
        controls.setContentsMargins(8, 6, 8, 6)
        boxes = {"Trial": self.trial_box, "Class": self.class_box, "Channel": self.channel_box}
        for name, box in boxes.items():
            box.setAccessibleName(name)
            box.setMinimumWidth(90 if box is self.trial_box else 170)
            controls.addWidget(plain_label(name, wrap=False))
            controls.addWidget(box)
            controls.addSpacing(14)
        controls.addStretch()
        layout = column(self.grid, parent=self)
        layout.setSpacing(0)
        layout.addLayout(controls)
        self.trial_box.valueChanged.connect(lambda: self._draw(0))
        self.class_box.activated.connect(lambda: self._draw(2))
        self.channel_box.activated.connect(lambda: self._draw(1, 3))

    def show_trials(self, trials: Trials | None, label: str | None) -> None:
        label = label if trials is not None and label in trials.table else None
        if trials is self.trials and label == self._label:
            return
        other_trials = trials is not self.trials
        self.trials, self._label, self._averages = trials, label, None
        self.job.stop()
        self.grid.clear()
        self.setEnabled(trials is not None)
        if trials is None:
            return
        if other_trials:
            self.trial_box.setRange(1, len(trials))
            self.trial_box.setValue(trial_plots.first_trial(trials) + 1)
            self.channel_box.clear()
            self.channel_box.addItems(["Average of all", *trials.channels])
            self.channel_box.setCurrentIndex(-1)
        self.job.start(trial_plots.class_averages(trials, label), then=self._take_averages)

    def _take_averages(self, averages: trial_plots.Averages) -> None:
        self._averages = averages
        self.class_box.clear()
        self.class_box.addItems(averages.names)
        if self.channel_box.currentIndex() < 0:
            self.channel_box.setCurrentIndex(trial_plots.first_channel(averages) + 1)
        self._draw()

    def _draw(self, *only: int) -> None:
        trials, averages = self.trials, self._averages
        if trials is None or averages is None:
            return
        channel = index - 1 if (index := self.channel_box.currentIndex()) > 0 else None
        makers: tuple[Callable[[], Figure], ...] = (
            lambda: trial_plots.trial_figure(trials, self.trial_box.value() - 1, self._label),
            lambda: trial_plots.channel_figure(trials, self._label, channel),
            lambda: trial_plots.class_figure(trials, averages, self.class_box.currentIndex()),
            lambda: trial_plots.time_course_figure(trials, averages, channel),
        )
        self._figures = [
            make() if not only or place in only else self._figures[place]
            for place, make in enumerate(makers)
        ]
        self.grid.set_figures(self._figures)
