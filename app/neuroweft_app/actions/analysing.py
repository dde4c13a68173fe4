"""Making runs: analyses, comparisons of runs, and studies."""

import re
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from neuroweft.analyses.registry import analysis_task
from neuroweft.data.trials import Trials
from neuroweft.findings import Result
from neuroweft.project.saving import Origin, Run, record_run
from neuroweft.recipe import Recipe
from neuroweft.tasks import Progress, Task
from neuroweft_app.actions import Actions
from neuroweft_app.dialogs.waiting import end_run
from neuroweft_app.job import Job
from neuroweft_app.offered import offered_analysis
from neuroweft_app.session import Session

if TYPE_CHECKING:
    from neuroweft.io.importing import Imported


class AnalysisActions(Actions):
    def __init__(self, window: QWidget, session: Session) -> None:
        super().__init__(window, session)
        self.job = Job(self)
        self.commit_settings: Callable[[], bool] = lambda: True
        self.run = self.action("&Run", self._run, "Ctrl+R", "Run the analysis (Ctrl+R)")
        self.study = self.action(
            "Run on &Many Files…",
            self._ask_for_study,
            tip="Import and analyse each file with the current settings, and summarise them all",
        )
        session.trials_changed.connect(self.job.stop)
        for signal in (session.trials_changed, self.job.began, self.job.ended):
            signal.connect(self._enable)
        self._enable()

    def compare(self, runs: list[Run]) -> None:
        self._start(_comparison_task(runs), "Comparison", runs[-1].recipe, None, "comparison")

    def apply(self, run: Run, imported: "Imported") -> None:
        from neuroweft.study.transfer import transfer_task

        task, recipe = (
            transfer_task(run, imported.trials),
            run.recipe.changed(data=imported.settings),
        )
        self._start(task, f"{run.name}, applied", recipe, imported.trials, "transfer")

    def _run(self) -> None:
        trials = self.session.trials
        if trials is not None and not self.job.busy and self.commit_settings():
            recipe = self.session.recipe
            title = offered_analysis(recipe.analysis).title
            self._start(analysis_task(trials, recipe), title, recipe, trials, "analysis")

    def _ask_for_study(self) -> None:
        from neuroweft.study.batch import batch_task
        from neuroweft_app.dialogs.study import StudyDialog

        def start(dialog: StudyDialog, recipe: Recipe) -> None:
            task = batch_task(recipe, dialog.files, dialog.folder, overwrite=dialog.overwrite)
            recipe = recipe.changed(data=recipe.data.changed(files=tuple(map(str, dialog.files))))
            self._start(task, "Study", recipe, None, "study")

        if self.commit_settings():
            dialog = StudyDialog(self.window)
            dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            dialog.accepted.connect(partial(start, dialog, self.session.recipe))
            dialog.open()

    def _start(
        self, task: Task[Result], title: str, recipe: Recipe, trials: Trials | None, origin: Origin
    ) -> None:
        if not end_run(self.window, self.job):
            return
        numbers = [re.match(r"\d{1,9}", run.name) for run in self.session.runs]
        number = 1 + max([len(numbers), *(int(found[0]) for found in numbers if found)])
        name = f"{number}. {title}"

        def recorded() -> Task[Run]:
            result = yield from task
            return record_run(name, recipe, result.findings(), trials, origin)

        self.job.start(recorded(), name, self.session.add_run)

    def _enable(self) -> None:
        for action in (self.run, self.study):
            action.setEnabled(self.session.trials is not None and not self.job.busy)


def _comparison_task(runs: list[Run]) -> Task[Result]:
    yield Progress(0.0, "Comparing")
    from neuroweft.study.compare import compare_runs

    return compare_runs(runs)
