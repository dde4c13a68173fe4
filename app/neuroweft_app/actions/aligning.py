"""One recording cut around several events: switching between them, and running each."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from neuroweft.io.alignment import event_of
from neuroweft.io.fields.preparation import PreparationFields
from neuroweft.project.provenance import spelled_out
from neuroweft.project.saving import Project, Run
from neuroweft.tasks import Task, portion
from neuroweft_app.actions import Actions
from neuroweft_app.actions.analysing import AnalysisActions
from neuroweft_app.actions.opening import OpeningActions
from neuroweft_app.actions.projects import ProjectActions
from neuroweft_app.carrying import Carried, carried_task
from neuroweft_app.job import Job
from neuroweft_app.run_queue import Order

if TYPE_CHECKING:
    from neuroweft_app.importing.dialog import ImportDialog

_OWN = {"baseline", "trials", "keep_column", "keep_values"}
_SHARED = "bin_width", *(name for name in PreparationFields.model_fields if name not in _OWN)
"""The import's settings in which the alignments of a recording follow the open one."""


class AlignmentActions(Actions):
    changed = Signal()

    def __init__(
        self,
        window: QWidget,
        opening: OpeningActions,
        analysing: AnalysisActions,
        projects: ProjectActions,
    ) -> None:
        super().__init__(window, opening.session)
        self._opening, self._analysing = opening, analysing
        self.job = Job(self)
        self._visited: dict[str, Project] = {}
        self._awaited: list[Run | Order] = []
        self._choosing = False
        self.another = self.action(
            "Align to Another &Event…",
            self._ask_for_event,
            tip="Cut the same recording around another event, with the same selection and settings",
        )
        self.run_all = self.action(
            "Run Each A&lignment",
            self._run_all,
            tip="Run these settings on every alignment, and show the results side by side",
        )
        self.session.project_changed.connect(self._follow)
        opening.dialog_opened.connect(self._lead_to_event)
        analysing.queue.finished.connect(self._collect)
        projects.left.connect(self._forget)
        self._follow()

    @property
    def alignments(self) -> dict[str, Project]:
        """Those of the open recording by their events, each as it was last left or run."""
        files = self.session.recipe.data.files
        ran = [Project(r.trials, r.recipe) for r in self.session.runs if r.origin == "analysis"]
        return {
            event: each
            for each in (*ran, *self._visited.values())
            if (event := event_of(each.recipe.data)) and each.recipe.data.files == files
        }

    def switch(self, event: str) -> None:
        if event != event_of(self.session.recipe.data):
            self._opening.carry_on(partial(_aligned_task, self.alignments[event]))

    def _follow(self) -> None:
        trials, recipe = self.session.trials, self.session.recipe
        visited = self._visited.items()
        self._visited = {e: p for e, p in visited if p.recipe.data.files == recipe.data.files}
        if event := event_of(recipe.data) if trials is not None and recipe.data.files else "":
            self._visited[event] = Project(trials, recipe)
        self.another.setEnabled(bool(event))
        self.run_all.setEnabled(bool(event) and len(self.alignments) > 1)
        self.changed.emit()

    def _forget(self) -> None:
        self.job.stop()
        self._visited, self._awaited = {}, []

    def _ask_for_event(self) -> None:
        """A window that suits one event may reach into the next trial from another."""
        self._choosing = True
        self._opening.change_import(window="auto")

    def _lead_to_event(self, dialog: "ImportDialog") -> None:
        """Open the list of events, as soon as the dialog has read them."""

        def lead() -> None:
            rows = (dialog.form.rows.get(name) for name in ("events", "event_kinds"))
            if row := next((row for row in rows if row and len(row.options) > 1), None):
                dialog.job.ended.disconnect(lead)
                row.editor.unfold()

        if self._choosing:
            dialog.job.ended.connect(lead)
        self._choosing = False

    def _run_all(self) -> None:
        if self._analysing.commit_settings():
            task = _all_task(self.alignments, self.session.project)
            self.job.start(task, "Preparing the alignments", self._submit)

    def _submit(self, aligned: list[Carried]) -> None:
        if unfit := next((each for each in aligned if each.dropped), None):
            self.failed.emit(
                f"The alignments cannot be run alike. This does not fit the trials around "
                f"“{event_of(unfit.recipe.data)}”: {' '.join(unfit.dropped)}"
            )
            return
        for each in aligned:  # which may have been prepared anew
            self._visited[event_of(each.recipe.data)] = Project(each.trials, each.recipe)
        self._follow()
        self._awaited = [self._run_of(each) for each in aligned]
        self._show_if_whole()

    def _run_of(self, aligned: Carried) -> Run | Order:
        """One that has been made or asked for already, if there is one."""
        queue, wanted = self._analysing.queue, spelled_out(aligned.recipe)
        made: list[Run | Order] = [*self.session.runs, *(o for o in queue.orders if not o.failure)]
        for each in made:
            alike = each.trials is aligned.trials and each.recipe.analysis == wanted.analysis
            if alike and each.origin == "analysis" and spelled_out(each.recipe) == wanted:
                if each in queue.waiting:
                    queue.resume()
                return each
        queue.add(order := self._analysing.analysis_order(aligned.trials, aligned.recipe))
        return order

    def _collect(self, order: Order, run: Run) -> None:
        self._awaited = [run if each is order else each for each in self._awaited]
        self._show_if_whole()

    def _show_if_whole(self) -> None:
        runs = [each for each in self._awaited if isinstance(each, Run)]
        if runs and len(runs) == len(self._awaited):
            self._awaited = []
            self._analysing.set_side_by_side(runs)


def _aligned_task(target: Project, current: Project) -> Task[Carried]:
    """The target's event and window, with the current preparation, selection and settings."""
    from neuroweft.loading import load_task

    trials, own = target.trials, target.recipe.data
    assert trials is not None
    assert current.trials is not None
    data = own.changed(**{name: getattr(current.recipe.data, name) for name in _SHARED})
    if data != own:
        imported = yield from load_task(data)
        return (yield from carried_task(current, imported.trials, imported.settings))
    # Going there and back must not cost what fits only the trials that were left.
    back = yield from carried_task(target, current.trials, current.recipe.data)
    if back.dropped and back.recipe == current.recipe:
        return Carried(trials, target.recipe)
    return (yield from carried_task(current, trials, data))


def _all_task(alignments: dict[str, Project], current: Project) -> Task[list[Carried]]:
    found = []
    spelled_out(current.recipe)  # refuses an analysis or options that are not available
    for index, target in enumerate(alignments.values()):
        share = index / len(alignments), (index + 1) / len(alignments)
        if current.trials is not None and target.trials is current.trials:
            found.append(Carried(current.trials, current.recipe))
        else:
            found.append((yield from portion(_aligned_task(target, current), *share)))
    return found
