"""The dialog that makes a label from other columns."""

from PySide6.QtWidgets import QCheckBox, QLineEdit, QSpinBox, QWidget

from neuroweft.io.selection.applying import Shaped
from neuroweft.io.selection.settings import Derived, Selection
from neuroweft_app.form.editors import SteadyComboBox
from neuroweft_app.panels.sheets.changes import Changes
from neuroweft_app.panels.sheets.columns import Column
from neuroweft_app.panels.sheets.dialog import (
    ClassNames,
    ColumnBox,
    StepDialog,
    counts_in_words,
    number_in,
)

_WAYS = {
    "above": ("Whether it is above a value", "{0} above {threshold}"),
    "sign": ("Its sign", "sign of {0}"),
    "split": ("A split at the median or at quantiles", "{0} in {parts} parts"),
    "merge": ("Its classes, merged", "{0}, merged"),
    "cross": ("Each combination with another column", "{0} × {1}"),
    "previous": ("The previous trial’s value", "previous {0}"),
    "difference": ("The difference from another, such as two times", "{0} minus {1}"),
}
_OF_NUMBERS = "above", "sign", "split", "difference"


class DeriveDialog(StepDialog):
    """Computed columns are not offered: their classes would be decoded from their own data."""

    def __init__(
        self, parent: QWidget, changes: Changes, columns: list[Column], first: Column | None
    ) -> None:
        super().__init__(parent, changes, "Derive a label", "Derive")
        self._columns = [each for each in columns if each.kind == "table"]
        self._wanted = "above"
        self.source, self.other = ColumnBox(), ColumnBox()
        self.way, self.within = SteadyComboBox(), SteadyComboBox()
        self.threshold, self.name = QLineEdit("0"), QLineEdit()
        self.parts, self.classes = QSpinBox(minimum=2, maximum=100), ClassNames()
        self.as_label = QCheckBox("Use it as the label")
        self.as_label.setChecked(True)
        for how, (words, _) in _WAYS.items():
            self.way.addItem(words, how)
        self.within.addItem("All trials together")
        for each in self._columns:
            self.within.addItem(f"Each {each.name}", each.name)
        self.source.offer(self._columns, first)
        self.add("From", self.source)
        self.add("Take", self.way)
        self.add("Above", self.threshold)
        self.add("Other column", self.other)
        self.add("Parts", self.parts)
        self.add("Within", self.within)
        self.add("Classes", self.classes)
        self.add("Name", self.name)
        self.form.addRow("", self.as_label)
        self.source.activated.connect(self._show_source)
        self.way.activated.connect(self._choose_way)
        edits = self.threshold.textEdited, self.name.textEdited, self.parts.valueChanged
        for signal in (*edits, self.other.activated, self.within.activated, self.classes.edited):
            signal.connect(self.preview)
        if self._columns:
            self._show_source()
        self._show_way()

    def selection(self) -> Selection:
        selection = self.changes.selection
        return selection.changed(derived=[*selection.derived, self._derived()])

    def label(self) -> str | None:
        return self._derived().name if self.as_label.isChecked() else None

    def describe(self, shaped: Shaped) -> str:
        new = Column("", shaped.table[self._derived().name][shaped.trials])
        missing = int(new.series.isna().sum())
        if new.numeric and len(new.classes) not in range(9):
            found = f"numbers from {new.series.min():.4g} to {new.series.max():.4g}"
        else:
            found = counts_in_words(new.classes) or f"{new.series.nunique():,} values"
        return f"Among the trials that are used – {found}" + f"  ·  missing: {missing:,}" * (
            missing > 0
        )

    def _derived(self) -> Derived:
        how, columns = self.way.currentData(), [self.source.column.name]
        given: dict[str, object] = {"how": how}
        if self.form.isRowVisible(self.other):
            columns.append(self.other.column.name)
        if self.form.isRowVisible(self.within) and self.within.currentIndex():
            given["within"] = [self.within.currentData()]
        threshold, parts = self.threshold.text().strip() or "0", self.parts.value()
        self.name.setPlaceholderText(
            _WAYS[how][1].format(*columns, threshold=threshold, parts=parts)
        )
        if how == "above":
            given["threshold"] = number_in(self.threshold) or 0.0
        elif how == "split":
            given["parts"] = parts
        elif how == "merge":
            classes: dict[str, list[str]] = {}
            for old, new in self.classes.renamed().items():
                classes.setdefault(new, []).append(old)
            given["classes"] = classes
        name = self.name.text().strip() or self.name.placeholderText()
        return Derived.checked({**given, "name": name, "columns": columns})

    def _show_source(self) -> None:
        source = self.source.column
        for place, how in enumerate(_WAYS):
            unfit = how in _OF_NUMBERS and not source.numeric
            self.way.disable_item(place, f"“{source.name}” holds no numbers." * unfit)
        fits = source.numeric or self._wanted not in _OF_NUMBERS
        self.way.setCurrentIndex(self.way.findData(self._wanted if fits else "merge"))
        self.classes.show_classes(source.classes)
        self._show_way()

    def _choose_way(self) -> None:
        self._wanted = self.way.currentData()
        self._show_way()

    def _show_way(self) -> None:
        how = self.way.currentData()
        others = (each for each in self._columns if each is not self.source.column)
        self.other.offer([each for each in others if each.numeric or how == "cross"])
        for widget, ways in (
            (self.threshold, ["above"]),
            (self.other, ["cross", "difference"]),
            (self.parts, ["split"]),
            (self.within, ["split", "previous"]),
            (self.classes, ["merge"]),
        ):
            self.form.setRowVisible(widget, how in ways)
        self.preview()
        self.adjustSize()
