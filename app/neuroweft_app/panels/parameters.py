"""The settings of the next run."""

from typing import Any

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from neuroweft.analyses.registry import ANALYSES, Analysis
from neuroweft.errors import InputError
from neuroweft.models.settings import ModelSettings
from neuroweft.recipe import Recipe
from neuroweft.settings import Settings
from neuroweft.stats.settings import DecodingSettings
from neuroweft_app.form import SettingsForm
from neuroweft_app.form.editors import SteadyComboBox
from neuroweft_app.offered import offered_analysis
from neuroweft_app.panels.design_check import DesignCheck
from neuroweft_app.session import Session
from neuroweft_app.widgets import ActionButton, Fold, column, plain_label, row, scrolling


class ParametersPanel(QWidget):
    def __init__(self, session: Session, run: QAction, stop: QAction) -> None:
        super().__init__()
        self._session = session
        self.analysis_box = SteadyComboBox()
        self.analysis_box.setAccessibleName("Analysis")
        self.analysis_box.activated.connect(self._choose_analysis)
        self._question = plain_label(role="hint")
        self.problem = plain_label(role="error")
        self.problem.hide()
        self.fold = Fold()
        self.forms: dict[str, SettingsForm[Any]] = {}
        self._option_forms: dict[str, SettingsForm[Any]] = {}
        self._form_layout = column()
        content = QWidget()
        inside = column(self.analysis_box, self._question, parent=content, margin=8)
        inside.addLayout(self._form_layout)
        self.design_check = DesignCheck(session)
        inside.addWidget(self.design_check)
        inside.addWidget(self.fold)
        inside.addStretch()
        self.run_button = ActionButton(run, role="main")
        self.stop_button = ActionButton(stop)
        foot = column(self.problem, margin=8)
        foot.addLayout(row(self.run_button, self.stop_button))
        column(scrolling(content), parent=self).addLayout(foot)
        self.setEnabled(False)
        session.inputs_changed.connect(self._show)
        session.obstacles_changed.connect(self._show_obstacles)

    def commit(self) -> bool:
        """Put what is entered into the recipe, or say what is wrong with it."""
        recipe = self._session.recipe
        try:
            recipe = recipe.changed(
                decoding=self.forms["decoding"].settings(),
                model=self.forms["model"].settings(),
                options=self.forms["options"].settings().to_plain(),
                random_state=self.forms["recipe"].values()["random_state"],
            )
        except InputError as error:
            self._show_problem(str(error))
            return False
        if recipe == self._session.recipe:
            self._show()
        self._session.edit_recipe(recipe)
        return True

    def choose(self, name: str) -> None:
        """Switch to another analysis, with the options that it last had."""
        if name == self._session.recipe.analysis:
            return
        try:
            options = self._options_form(name).settings().to_plain()
        except InputError:
            options = {}
        self._session.edit_recipe(self._session.recipe.changed(analysis=name, options=options))

    def _choose_analysis(self) -> None:
        self.choose(self.analysis_box.currentData())

    def _show(self) -> None:
        trials, recipe = self._session.analysed, self._session.recipe
        self.setEnabled(trials is not None)
        if trials is None:
            return
        self.build()
        analysis = offered_analysis(recipe.analysis)
        self._question.setText(analysis.question)
        if self.analysis_box.findData(recipe.analysis) < 0:  # a plug-in that is not installed
            self.analysis_box.addItem(analysis.title, recipe.analysis)
        self.analysis_box.setCurrentIndex(self.analysis_box.findData(recipe.analysis))
        for form in self._option_forms.values():
            form.show_only(())
        self.forms["options"] = self._options_form(recipe.analysis)
        for section, settings in {
            "decoding": recipe.decoding,
            "model": recipe.model,
            "options": _options_of(analysis, recipe),
            "recipe": recipe,
        }.items():
            form = self.forms[section]
            form.set_settings(settings)
            form.show_only(_fields_used(analysis, section))
            form.offer_from(trials, recipe.decoding.label)
        self._show_problem("")

    def build(self) -> None:
        """Not at the start, since the analyses' modules are slow to import."""
        if self.forms:
            return
        kinds = {"decoding": DecodingSettings, "model": ModelSettings, "recipe": Recipe}
        self.forms = {section: self._add_form(kind) for section, kind in kinds.items()}
        by_tab: dict[str, list[str]] = {}
        for name in ANALYSES:
            by_tab.setdefault(offered_analysis(name).tab, []).append(name)
        for names in by_tab.values():
            if self.analysis_box.count():
                self.analysis_box.insertSeparator(self.analysis_box.count())
            for name in names:
                self.analysis_box.addItem(offered_analysis(name).title, name)

    def _add_form(self, kind: type[Any]) -> SettingsForm[Any]:
        form = SettingsForm(kind, fold=self.fold)
        form.edited.connect(self.commit)
        self._form_layout.addWidget(form)
        return form

    def _options_form(self, name: str) -> SettingsForm[Any]:
        if name not in self._option_forms:
            form = self._option_forms[name] = self._add_form(offered_analysis(name).options)
            self.fold.content.insertWidget(0, form.advanced)
        return self._option_forms[name]

    def _show_obstacles(self) -> None:
        obstacles = self._session.obstacles
        for name, reason in obstacles.items():
            self.analysis_box.disable_item(self.analysis_box.findData(name), reason)
        if reason := obstacles[self._session.recipe.analysis]:
            self._show_problem(reason)

    def _show_problem(self, text: str) -> None:
        self.problem.setText(text)
        self.problem.setVisible(bool(text))


def _options_of(analysis: Analysis, recipe: Recipe) -> Settings:
    """A project's options may need a plug-in that is not installed; the form then starts afresh."""
    try:
        return analysis.options.checked(recipe.options)
    except InputError:
        return analysis.options()


def _fields_used(analysis: Analysis, section: str) -> list[str] | None:
    if section in ("options", "recipe", *analysis.uses):
        return None
    return [use.partition(".")[2] for use in analysis.uses if use.startswith(f"{section}.")]
