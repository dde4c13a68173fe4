"""The dialog between dropping a file and having trials. Its preview is the import itself."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QHBoxLayout, QProgressBar, QPushButton, QWidget

from neuroweft.analyses.shared import trial_plots
from neuroweft.errors import InputError
from neuroweft.figures.spec import Figure
from neuroweft.io.choices import Choices, Offer
from neuroweft.io.importing import Imported
from neuroweft.io.mapping.cache import Cache
from neuroweft.io.readers.formats import readable_in, recordings_in
from neuroweft.io.settings import ImportSettings
from neuroweft.io.summary import columns_in_words, size_in_words
from neuroweft.loading import import_task
from neuroweft.tasks import Progress, Task, portion
from neuroweft_app.form.editors import SteadyComboBox
from neuroweft_app.importing.form import ImportForm
from neuroweft_app.job import Job
from neuroweft_app.plots.grid import FigureGrid
from neuroweft_app.widgets import column, plain_label, row, scrolling

_FORM_WIDTH = 430
_MOST_LISTED = 500


@dataclass(frozen=True)
class _Preview:
    imported: Imported
    figures: tuple[Figure, ...]
    columns: str


def _preview(choices: Choices, cache: Cache) -> Task[_Preview]:
    from neuroweft.stats.columns import suggest_label

    imported = yield from portion(import_task(choices, cache), 0, 0.9)
    trials = imported.trials
    label = suggest_label(trials)
    averages = yield from portion(trial_plots.class_averages(trials, label), 0.9, 1)
    figures = trial_plots.trial_figure(trials, 0), trial_plots.time_course_figure(trials, averages)
    return _Preview(imported, (*figures, *imported.comparison), columns_in_words(trials))


def _listing(paths: Sequence[str]) -> Task[dict[str, tuple[str, ...]]]:
    """The files together, and then each on its own."""
    yield Progress(0.0, "Looking for files")
    together = recordings_in(paths)
    each = dict.fromkeys(
        [*together, *(f for path in paths for f in readable_in(Path(path).resolve()))]
    )
    options = {f"All {len(together):,} files together": tuple(paths)} if together[1:] else {}
    for file in list(each)[:_MOST_LISTED]:
        options[f"Only {file.parent.name}/{file.name}"] = (str(file),)
    return options


class ImportDialog(QDialog):
    """Once accepted, ``imported`` holds the trials and the settings that reproduce them."""

    def __init__(
        self, paths: Sequence[str], parent: QWidget | None, settings: ImportSettings | None = None
    ) -> None:
        super().__init__(parent)
        self.imported: Imported | None = None
        self._paths = tuple(paths)
        self._chosen: dict[str, Any] = dict(settings or ImportSettings()) | {"files": self._paths}
        self._choices = Choices(ImportSettings())
        self._offers: dict[str, Offer] = {}
        self._cache: Cache = {}
        self._ready: Imported | None = None
        self._wanted = self._edited = False
        self.job = Job(self)
        self._build()
        self.job.began.connect(self._show_state)
        self.job.ended.connect(self._show_state)
        self.job.progressed.connect(self._show_progress)
        self.job.failed.connect(self._show_failure)
        self.job.start(_listing(self._paths), then=self._offer_files)

    def _build(self) -> None:
        first = Path(self._paths[0]).name if self._paths else ""
        self.setWindowTitle(f"Import {first}" + " and more" * (len(self._paths) > 1))
        self.files = SteadyComboBox()
        self.files.setAccessibleName("Files")
        self.files.activated.connect(lambda: self._edit("files", self.files.currentData()))
        self.form = ImportForm()
        self.form.edited.connect(self._edit)
        choices = QWidget()
        choices.setFixedWidth(_FORM_WIDTH)
        self.files_hint = plain_label("These files do not fit together. Choose one.", role="asked")
        column(self.files, self.files_hint, scrolling(self.form), parent=choices)
        self.files.hide()
        self.files_hint.hide()

        self.summary, self.columns = plain_label(role="sentence"), plain_label(role="hint")
        self.error, self.notes = plain_label(role="error"), plain_label()
        self.error.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.notes.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.grid = FigureGrid()
        notes = scrolling(self.notes)
        notes.setFixedHeight(5 * self.fontMetrics().lineSpacing() + 4)
        preview = column(self.error, self.summary, self.columns)
        preview.setSpacing(6)
        preview.addWidget(self.grid, 1)
        preview.addWidget(notes)
        self.error.hide()

        self.bar = QProgressBar(maximum=1000, textVisible=False)
        self.bar.setFixedWidth(200)
        self.status = plain_label(role="hint", wrap=False)
        self.stop_button = QPushButton("Stop", autoDefault=False)
        self.stop_button.clicked.connect(self._stop_or_resume)
        cancel = QPushButton("Cancel", autoDefault=False)
        cancel.clicked.connect(self.reject)
        self.import_button = QPushButton("Import", autoDefault=False)
        self.import_button.setProperty("role", "main")
        self.import_button.setShortcut("Ctrl+Return")
        self.import_button.clicked.connect(self.accept)

        halves = QHBoxLayout()
        halves.setSpacing(14)
        halves.addWidget(choices)
        halves.addLayout(preview, 1)
        layout = column(parent=self, margin=12)
        layout.addLayout(halves, 1)
        layout.addLayout(
            row(self.bar, self.stop_button, self.status, None, cancel, self.import_button)
        )
        room = self.screen().availableSize()
        self.resize(min(1280, room.width() - 40), min(760, room.height() - 80))

    def accept(self) -> None:
        """Import what the preview shows, or is about to show."""
        self.import_button.setFocus()  # which ends any typing, and may start a new preview
        self._wanted = self.job.busy and self._ready is None
        if self._ready is not None:
            self.imported = self._ready
            super().accept()

    def done(self, result: int) -> None:
        self.form.blockSignals(True)  # a field that loses the focus must not start a preview
        self.job.stop(wait=True)
        self._cache = {}
        super().done(result)

    def _offer_files(self, options: dict[str, tuple[str, ...]]) -> None:
        for text, files in options.items():
            self.files.addItem(text, files)
        self.files.setVisible(len(options) > 1)
        self._refresh()

    def _edit(self, name: str, value: Any) -> None:
        self._edited = True
        offer = self._offers.get(name)
        if self._ready and offer and offer.value == value and not offer.doubt:
            return
        self._chosen[name], self._wanted = value, False
        self._refresh()

    def _refresh(self) -> None:
        self._ready = None
        try:
            settings = ImportSettings.checked(self._chosen).located_from(Path.cwd())
        except InputError as error:
            self.job.stop()
            self._show_error(str(error))
            return
        self._choices = Choices(settings, suggesting=True)
        self.job.start(_preview(self._choices, self._cache), then=self._show_preview)

    def _stop_or_resume(self) -> None:
        if self.job.busy:
            self.job.stop()
            self._wanted = False
            self._clear()
        else:
            self._refresh()

    def _show_preview(self, preview: _Preview) -> None:
        self._ready = preview.imported
        if self._wanted:
            self.accept()
            return
        trials = preview.imported.trials
        self._offers = dict(self._choices.offers)
        self.form.show_offers(self._offers)
        self.error.hide()
        self.summary.setText(size_in_words(trials))
        self.columns.setText(preview.columns)
        self.notes.setText(" ".join(trials.notes))
        self.grid.set_figures(preview.figures)

    def _show_failure(self, message: str) -> None:
        """Choices past the one that failed stay, since one of them may be the cure."""
        if self._choices.files_differ and not self._edited and self.files.count() > 1:
            self.files.setCurrentIndex(1)
            self.files_hint.show()
            self._edit("files", self.files.currentData())
            return
        self._offers |= self._choices.offers
        self.form.show_offers(self._offers)
        self._show_error(message)

    def _show_error(self, message: str) -> None:
        self._wanted = False
        self._clear()
        self.error.setText(message)
        self.error.show()
        self._show_state()

    def _clear(self) -> None:
        self.grid.clear()
        for label in (self.summary, self.columns, self.notes):
            label.clear()

    def _show_state(self) -> None:
        busy = self.job.busy
        stopped = not busy and self._ready is None and self.error.isHidden()
        self.bar.setVisible(busy)
        self.bar.reset()
        self.stop_button.setText("Stop" if busy else "Resume")
        self.stop_button.setVisible(busy or stopped)
        self.import_button.setEnabled(busy or self._ready is not None)
        asked = self._ready is not None and any(offer.doubt for offer in self._offers.values())
        hint = "Check the marked choices: the file leaves them open." if asked else ""
        self.status.setText("Stopped." if stopped else hint)

    def _show_progress(self, fraction: float, message: str) -> None:
        self.bar.setValue(round(1000 * fraction))
        self.status.setText(message)
