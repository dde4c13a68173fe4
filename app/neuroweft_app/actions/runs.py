"""What can be done with the highlighted runs."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QWidget

from neuroweft.export.module_names import listed_modules
from neuroweft_app.actions import Actions
from neuroweft_app.actions.analysing import AnalysisActions
from neuroweft_app.actions.opening import OpeningActions
from neuroweft_app.dialogs import ask
from neuroweft_app.dialogs.module_names import ModuleNamesDialog
from neuroweft_app.panels.runs import RunsPanel


class RunActions(Actions):
    def __init__(
        self, window: QWidget, panel: RunsPanel, analysing: AnalysisActions, opening: OpeningActions
    ) -> None:
        super().__init__(window, analysing.session)
        self._panel, self._analysing, self._opening = panel, analysing, opening
        self.rename = self.action("Re&name Run", panel.rename, "F2")
        self.name_modules = self.action(
            "Name and &Order Modules…",
            self._name_modules,
            tip="Give the modules your own names and order, which every export keeps",
        )
        self.restore = self.action(
            "Res&tore Run’s Settings",
            lambda: self.session.restore(panel.chosen()[0]),
            tip="Put this run’s settings back into the form, and its trials",
        )
        self.compare = self.action(
            "&Compare Runs",
            lambda: analysing.compare(panel.chosen()),
            tip="Ctrl-click two or more runs to see them side by side, and test the difference",
        )
        self.side_by_side = self.action(
            "Show Runs Side &by Side",
            lambda: analysing.set_side_by_side(panel.chosen()),
            tip="The same figure of each run, each on a time axis that is named for its event",
        )
        self.apply = self.action(
            "&Apply Run to Another Recording…",
            self._apply,
            tip="Use this run’s modules and decoder on new trials",
        )
        self.delete = self.action(
            "&Delete Run",
            self._delete,
            QKeySequence.StandardKey.Delete,
            "Delete the highlighted runs, or take them out of the queue",
        )
        self.delete.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        self.all = [
            self.rename,
            self.name_modules,
            self.restore,
            self.compare,
            self.side_by_side,
            self.apply,
            self.delete,
        ]
        buttons = {"Remove": self.delete, "Restore": self.restore, "Compare": self.compare}
        panel.add_actions(self.all, buttons)
        panel.choice_changed.connect(self._enable)
        self._enable()

    def _name_modules(self) -> None:
        if (run := self.session.selected) is not None:
            dialog = ModuleNamesDialog(run, self.window)
            dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            dialog.accepted.connect(lambda: self.session.replace_run(run, dialog.named))
            dialog.open()

    def _apply(self) -> None:
        run = self._panel.chosen()[0]
        if paths := ask.files(self.window, "Choose the new recording"):
            settings = run.recipe.data.changed(files=tuple(paths))
            self._opening.ask_for_trials(paths, settings, partial(self._analysing.apply, run))

    def _delete(self) -> None:
        runs, orders = self._panel.chosen(), self._panel.chosen_orders()
        if not runs:
            self._analysing.queue.remove(orders)
            return
        which = f"“{runs[0].name}”" if len(runs) == 1 else f"{len(runs)} runs"
        if ask.confirm(self.window, f"Delete {which}?"):
            self._analysing.queue.remove(orders)
            self.session.delete_runs(runs)

    def _enable(self) -> None:
        chosen, live = self._panel.chosen(), self._analysing.queue.watch.busy
        analyses = bool(chosen) and all(run.origin == "analysis" for run in chosen)
        self.rename.setEnabled(len(chosen) == 1)
        shown = self.session.selected
        self.name_modules.setEnabled(not live and bool(shown and listed_modules(shown.findings)))
        self.delete.setEnabled(bool(chosen or self._panel.chosen_orders()))
        for action in (self.restore, self.apply):
            action.setEnabled(analyses and len(chosen) == 1)
        for action in (self.compare, self.side_by_side):
            action.setEnabled(analyses and len(chosen) > 1)
