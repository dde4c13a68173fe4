"""A form with one row for each setting that says how it is shown."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, Generic, TypeVar

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFormLayout, QLabel, QWidget

from neuroweft.data.trials import Trials
from neuroweft.settings import Settings, Shown, shown
from neuroweft_app.field_types import field_type
from neuroweft_app.form.editors import Editor, editor_for
from neuroweft_app.stale import choices_in
from neuroweft_app.widgets import Fold, column, plain_label, tooltip

S = TypeVar("S", bound=Settings)
LABEL_CHARACTERS = 17


class SettingsForm(QWidget, Generic[S]):
    """Edits ``fields`` of a settings class, or all of them. ``edited`` names the user's change.

    Advanced rows go into ``fold``, which several forms may share, or else into a fold of its own.
    """

    edited = Signal(str)

    def __init__(
        self, kind: type[S], fields: Collection[str] | None = None, fold: Fold | None = None
    ) -> None:
        super().__init__()
        self.editors: dict[str, Editor] = {}
        self._kind = kind
        self._values = {
            name: info.get_default(call_default_factory=True)
            for name, info in kind.model_fields.items()
        }
        self._labels: dict[str, QLabel] = {}
        self._untouched: dict[str, Any] = {}
        self._relevant: Collection[str] | None = None
        self._basic, self.advanced = QWidget(), QWidget()
        self._rows = {False: _rows(self._basic), True: _rows(self.advanced)}
        layout = column(self._basic, parent=self)
        self._advanced_part = self.advanced
        if fold is None:
            self._advanced_part = fold = Fold()
            layout.addWidget(fold)
        fold.content.addWidget(self.advanced)
        for name, info in kind.model_fields.items():
            if (how := shown(info)) and (fields is None or name in fields):
                self._add_row(name, editor_for(field_type(info.annotation), how))
        self.set_values(self._values)

    def values(self) -> dict[str, Any]:
        """What is entered, unchecked. Hidden rows keep the values that they were last given."""
        entered = {name: self.editors[name].value() for name in self._visible_rows}
        # What the user has not touched does not go through text, which could alter it.
        return self._values | {n: v for n, v in entered.items() if v != self._untouched[n]}

    def settings(self) -> S:
        """The entered settings, or an ``InputError``."""
        return self._kind.checked(self.values())

    def set_settings(self, settings: S) -> None:
        self.set_values(dict(settings))

    def set_values(self, values: Mapping[str, Any]) -> None:
        self._values = {**self._values, **values}
        for name, editor in self.editors.items():
            if name in values:
                editor.set_value(values[name])
                self._untouched[name] = editor.value()
        self._update_rows()

    def offer(
        self, name: str, choices: Sequence[str] | None, reasons: Mapping[Any, str] | None = None
    ) -> None:
        """List ``choices`` for a field, and disable the values for which there is a reason."""
        self.editors[name].offer(choices, reasons or {})

    def offer_from(self, trials: Trials, label: str | None) -> None:
        """List the columns, channels and classes of these trials, and disable what cannot work."""
        ruled_out = self._kind.model_construct(**self._values).ruled_out(trials)
        values = self.values()
        for name, editor in self.editors.items():
            choices = choices_in(trials, editor.shown.choices, label, values)
            self.offer(name, choices, ruled_out.get(name))

    def show_only(self, names: Collection[str] | None) -> None:
        """Hide the rows that do not matter at present; ``None`` shows all again."""
        self._relevant = names
        self._update_rows()

    def mark(self, names: Collection[str]) -> None:
        """Draw attention to the rows that need an answer."""
        for name, label in self._labels.items():
            label.setProperty("role", "asked" if name in names else "")
            label.style().polish(label)

    def _add_row(self, name: str, editor: Editor) -> None:
        how = editor.shown
        label = plain_label(how.title)
        label.setFixedWidth(label.fontMetrics().averageCharWidth() * LABEL_CHARACTERS)
        label.setBuddy(editor)
        if how.unit:
            editor.row.addWidget(plain_label(how.unit, role="hint", wrap=False))
        for widget in (label, editor):
            widget.setToolTip(tooltip(how.help))
        editor.setObjectName(name)
        editor.edited.connect(self._note_edit)
        self._rows[how.advanced].addRow(label, editor)
        self.editors[name], self._labels[name] = editor, label

    def _note_edit(self) -> None:
        name = self.sender().objectName()
        self._update_rows()
        self.edited.emit(name)

    def _update_rows(self) -> None:
        now = {**self._values, **{name: editor.value() for name, editor in self.editors.items()}}
        self._visible_rows = [
            name
            for name, editor in self.editors.items()
            if (self._relevant is None or name in self._relevant) and _applies(editor.shown, now)
        ]
        for name, editor in self.editors.items():
            self._rows[editor.shown.advanced].setRowVisible(editor, name in self._visible_rows)
        depths = {self.editors[name].shown.advanced for name in self._visible_rows}
        self._basic.setVisible(False in depths)
        self._advanced_part.setVisible(True in depths)
        if self._advanced_part is self.advanced and self.parent() is not None:
            self.setVisible(False in depths)  # or an empty form leaves a gap among the others


def _applies(how: Shown, values: Mapping[str, Any]) -> bool:
    if how.choices.startswith("values:") and not values[how.choices.removeprefix("values:")]:
        return False
    return all(values[sibling] in wanted for sibling, wanted in how.when.items())


def _rows(parent: QWidget) -> QFormLayout:
    layout = QFormLayout(parent)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    return layout
