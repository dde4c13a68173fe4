"""The Data tab: single trials, class averages and tuning."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent, QValidator
from PySide6.QtWidgets import QComboBox, QSpinBox, QWidget

from neuroweft.analyses.shared import trial_plots
from neuroweft.analyses.shared.tuning import tuning_figure
from neuroweft.arrays import Array
from neuroweft.data.trials import Trials
from neuroweft.figures.spec import Figure, Subject
from neuroweft.io.selection.rules import plain_columns
from neuroweft_app.form.editors import SteadyComboBox
from neuroweft_app.job import Job
from neuroweft_app.plots.grid import FigureGrid
from neuroweft_app.plots.marks import Marks
from neuroweft_app.widgets import column, plain_label, row


class TrialsView(QWidget):
    chosen = Signal(object)
    """The trial, class or channel that the user has turned to, as a `Subject`."""

    def __init__(self) -> None:
        super().__init__()
        self.trials: Trials | None = None
        self._label: str | None = None
        self._averages: trial_plots.Averages | None = None
        self._drawn: dict[tuple[object, ...], Figure] = {}
        self._followed, self._outdated = Marks(), False
        self.job = Job(self)
        self.grid = FigureGrid()
        self.trial_box = _TrialBox()
        self.by_box, self.class_box = SteadyComboBox(), SteadyComboBox()
        self.channel_box, self.sort_box = SteadyComboBox(), SteadyComboBox()
        controls = row()
        controls.setSpacing(6)
        controls.setContentsMargins(8, 6, 0, 6)
        for name, box in {
            "Trial": self.trial_box,
            "Channel": self.channel_box,
            "Group by": self.by_box,
            "Class": self.class_box,
            "Sort trials": self.sort_box,
        }.items():
            box.setAccessibleName(name)
            controls.addWidget(plain_label(name, wrap=False))
            controls.addWidget(box, {self.trial_box: 2, self.class_box: 3}.get(box, 5))
            controls.addSpacing(8)
        layout = column(self.grid, parent=self)
        layout.setSpacing(0)
        layout.addLayout(controls)
        self.trial_box.valueChanged.connect(
            lambda number: self._choose(Subject("trial", f"{number}"))
        )
        self.class_box.activated.connect(self._choose_class)
        self.channel_box.activated.connect(self._choose_channel)
        self.by_box.activated.connect(self._average)
        self.sort_box.activated.connect(self._draw)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if self._outdated:
            self._draw()

    def show_trials(self, trials: Trials | None, label: str | None, numbers: Array) -> None:
        """``numbers`` are those that the trials were imported with."""
        label = label if trials is not None and label in trials.table else None
        if trials is self.trials and label == self._label:
            return
        by = self.by_box.currentData() if label == self._label else label
        other_trials, self.trials, self._label = trials is not self.trials, trials, label
        self.setEnabled(trials is not None)
        if trials is not None:
            names = plain_columns(trials.table)
            _offer(self.by_box, {"Nothing": None} | {name: name for name in names}, by, label)
            orders = {"As recorded": None, "By their activity": trial_plots.BY_ACTIVITY}
            orders |= {f"By {name}": name for name in names}
            _offer(self.sort_box, orders, self.sort_box.currentData())
        if trials is not None and other_trials:
            self.trial_box.show_numbers(numbers, trial_plots.first_trial(trials) + 1)
            self.channel_box.clear()
            self.channel_box.addItems(["Average of all", *trials.channels])
            self.channel_box.setCurrentIndex(-1)
        self._followed = Marks()
        self._average()

    def follow(self, marks: Marks) -> None:
        """Highlight what is picked, and turn to whatever of it is new."""
        self.grid.set_marks(marks)
        if self.trials is None or self._averages is None:
            return
        old, self._followed, channels = self._followed, marks, self.trials.channels
        if marks.trials not in ((), old.trials) and self.trial_box.value() not in marks.trials:
            self.trial_box.turn_to(marks.trials[0])
        if marks.channels != old.channels and self.channel_box.currentText() not in marks.channels:
            found = (n for n, name in enumerate(channels, 1) if name in marks.channels)
            self.channel_box.setCurrentIndex(next(found, self.channel_box.currentIndex()))
        subjects = list(map(self._averages.subject, range(self.class_box.count())))
        if marks.group is not None and marks.group in subjects:
            self.class_box.setCurrentIndex(subjects.index(marks.group))
        self._outdated = True
        if self.isVisible():
            self._draw()

    def _choose(self, subject: Subject | None) -> None:
        if subject is not None:
            self.chosen.emit(subject)
        self._draw()

    def _choose_class(self, index: int) -> None:
        self._choose(self._averages.subject(index) if self._averages else None)

    def _choose_channel(self, index: int) -> None:
        self._choose(Subject("channel", self.channel_box.currentText()) if index else None)

    def _average(self) -> None:
        self._averages, self._drawn = None, {}
        self.job.stop()
        self.grid.clear()
        if self.trials is not None:
            task = trial_plots.class_averages(self.trials, self.by_box.currentData())
            self.job.start(task, then=self._take_averages)

    def _take_averages(self, averages: trial_plots.Averages) -> None:
        self._averages = averages
        self.class_box.clear()
        self.class_box.addItems(averages.names)
        if self.channel_box.currentIndex() < 0:
            self.channel_box.setCurrentIndex(trial_plots.first_channel(averages) + 1)
        self.follow(self.grid.marks)
        self._draw()

    def _draw(self) -> None:
        """Each figure is kept for as long as what it shows stays the same."""
        trials, averages, self._outdated = self.trials, self._averages, False
        if trials is None or averages is None:
            return
        channel = index - 1 if (index := self.channel_box.currentIndex()) > 0 else None
        trial, group = self.trial_box.value() - 1, self.class_box.currentIndex()
        by, order = self.by_box.currentData(), self.sort_box.currentData()
        number = int(self.trial_box.numbers[trial])
        makers: dict[tuple[object, ...], Callable[[], Figure]] = {
            ("trial", trial): lambda: trial_plots.trial_figure(trials, trial, by, number),
            ("trials", channel, order): lambda: trial_plots.channel_figure(
                trials, by, channel, order
            ),
            ("class", group): lambda: trial_plots.class_figure(trials, averages, group),
            ("course", channel): lambda: trial_plots.time_course_figure(trials, averages, channel),
        }
        if by is not None and (averages.label or trials.table[by].dtype.kind in "iuf"):
            makers["tuning", channel] = lambda: tuning_figure(trials, averages, by, channel)
            for key in ("trials", channel, order), ("course", channel):  # to the wider row below
                makers[key] = makers.pop(key)
        self._drawn = {key: self._drawn.get(key) or make() for key, make in makers.items()}
        self.grid.set_figures(list(self._drawn.values()))


def _offer(box: QComboBox, choices: dict[str, str | None], *preferred: object) -> None:
    values = list(choices.values())
    box.clear()
    for words, value in choices.items():
        box.addItem(words, value)
    box.setCurrentIndex(next((values.index(each) for each in preferred if each in values), 0))


class _TrialBox(QSpinBox):
    """Steps through the trials that are used, and shows the numbers of the Trials table."""

    numbers: Array = np.ones(1, int)

    def show_numbers(self, numbers: Array, first: int) -> None:
        self.blockSignals(True)
        self.setRange(1, 1)
        self.numbers = numbers
        self.setRange(1, len(numbers))
        self.setKeyboardTracking(False)
        self.turn_to(first)

    def turn_to(self, value: int) -> None:
        self.blockSignals(True)
        self.setValue(value)
        self.blockSignals(False)

    def textFromValue(self, value: int) -> str:
        return str(self.numbers[max(value, 1) - 1 if value <= len(self.numbers) else -1])

    def valueFromText(self, text: str) -> int:
        return min(int(np.searchsorted(self.numbers, int(text or 0))) + 1, len(self.numbers))

    def validate(self, text: str, place: int) -> tuple[QValidator.State, str, int]:
        if text.isdecimal() and len(text) < 10:
            return QValidator.State.Acceptable, text, place
        return QValidator.State.Invalid if text else QValidator.State.Intermediate, text, place
