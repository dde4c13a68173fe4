"""What the user does in a table, as edits of the recipe. One that cannot apply is an error."""

import csv
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from PySide6.QtGui import QGuiApplication

from neuroweft.data.trials import Trials
from neuroweft.errors import InputError
from neuroweft.io.selection import editing
from neuroweft.io.selection.applying import Shaped, select
from neuroweft.io.selection.settings import Selection, Side, Step
from neuroweft.stats.columns import suggest_label
from neuroweft.wording import counted
from neuroweft_app.panels.sheets.columns import Column
from neuroweft_app.panels.sheets.model import can_edit
from neuroweft_app.session import Session
from neuroweft_app.stale import without_stale

CIRCULAR = (
    "A label that follows a computed column would be decoded from the very data that it was made "
    "of."
)


@dataclass
class Changes:
    """``copied_from_data`` is the last text that was copied out of a computed column."""

    session: Session
    side: Side
    copied_from_data: str = ""

    @property
    def trials(self) -> Trials:
        assert self.session.trials is not None
        return self.session.trials

    @property
    def selection(self) -> Selection:
        return self.session.recipe.selection

    def clipboard(self) -> str:
        text = QGuiApplication.clipboard().text()
        if text and text == self.copied_from_data and self.side == "trial":
            raise InputError(f"{CIRCULAR} Filter by that column instead.")
        return text

    def tried(self, selection: Selection) -> Shaped:
        return self.session.shaped_by(selection)

    def make(self, selection: Selection, label: str | None = None) -> None:
        """Settings go with a column that they name. The label gives way to the likeliest one."""
        shaped, before = self.tried(selection), self.session.shaped
        recipe = self.session.recipe.changed(selection=selection)
        decoding = recipe.decoding.changed(label=label or recipe.decoding.label)
        if before and {*before.table_of(self.side)} - {*shaped.table_of(self.side)}:
            selected = select(self.trials, selection, shaped)
            recipe = recipe.changed(for_each=without_stale(recipe.for_each, selected, None)[0])
            lost = decoding.label is not None and decoding.label not in shaped.table
            decoding = without_stale(decoding, selected, decoding.label)[0]
            decoding = decoding.changed(label=suggest_label(selected)) if lost else decoding
        self.session.edit_recipe(recipe.changed(decoding=decoding))

    def remove(self, step: Step) -> None:
        selection = self.selection.changed(**step.without)
        try:
            self.make(selection)
        except InputError as error:
            if not self.session.selection_problem:
                raise InputError(
                    f"Remove the steps that build on this one first. {error}"
                ) from None
            self.session.edit_recipe(self.session.recipe.changed(selection=selection))

    def reject(self, rows: Sequence[int]) -> None:
        trials, channels = (rows, ()) if self.side == "trial" else ((), rows)
        self.make(editing.with_rejected(self.trials, self.selection, trials, channels, True))

    def keep_only(self, rows: Sequence[int]) -> None:
        self.make(editing.with_only(self.trials, self.selection, self.side, rows))

    def use(self, rows: Sequence[int]) -> None:
        selection = editing.with_used(self.trials, self.selection, self.side, rows)
        self.make(selection)
        if count := int((~self.tried(selection).kept(self.side)[list(rows)]).sum()):
            raise InputError(
                f"A filter still leaves out {counted(count, self.side)} of these. Change or remove "
                "it among the steps."
            )

    def enter(self, cells: Mapping[Column, Mapping[int, str]]) -> None:
        """For each column, the text for some of its rows."""
        selection = self.selection
        for column, texts in cells.items():
            texts = {row: text.strip() for row, text in texts.items()}
            if not can_edit(column):
                raise InputError(f"“{column.name}” cannot be edited. Add a column of your own.")
            if column.kind == "own":
                selection = editing.with_channels_renamed(self.trials, selection, texts)
            else:
                selection = editing.with_values(
                    self.trials, selection, self.side, column.name, texts
                )
        self.make(selection)

    def with_columns(self, columns: Mapping[str, Mapping[int, str]]) -> Selection:
        selection = self.selection
        for name, texts in columns.items():
            if not name or name in self.tried(selection).table_of(self.side):
                raise InputError(
                    f"There already is a column “{name}”. Give the new one another name."
                    if name
                    else "Give the column a name."
                )
            selection = editing.with_values(self.trials, selection, self.side, name, texts)
        return selection

    def with_pasted_columns(self, text: str) -> Selection:
        """Rows are in imported order, unless the first column holds the channels' names."""
        header, *lines = cells_in(text)
        names = self.tried(self.selection).names
        places = {name: row for row, name in enumerate(names)}
        keys = [line[0] for line in lines]
        count = len(self.trials) if self.side == "trial" else len(names)
        if self.side == "channel" and len(header) > 1 and places.keys() >= set(keys) > set():
            if len(set(keys)) < len(keys):
                raise InputError("A channel is named twice in the first column. Keep one row each.")
            found = [places[key] for key in keys]
            header, lines = header[1:], [line[1:] for line in lines]
        elif len(lines) == count:
            found = list(range(count))
        else:
            raise InputError(
                f"The clipboard has {counted(len(lines), 'row')} below its first, but there are "
                f"{counted(count, self.side)}. Copy a row of names and a row for each {self.side}."
            )
        if len(set(header)) < len(header):
            raise InputError("Two of the copied columns have the same name. Rename one.")
        return self.with_columns(
            {
                name: {row: line[place] for row, line in zip(found, lines, strict=True)}
                for place, name in enumerate(header)
            }
        )


def cells_in(text: str) -> list[list[str]]:
    """What a spreadsheet put on the clipboard, as equally long rows."""
    try:
        lines = list(csv.reader(io.StringIO(text, newline=""), csv.excel_tab))
    except csv.Error as error:
        raise InputError(f"The clipboard holds no table: {error}.") from error
    if not lines:
        raise InputError("The clipboard holds no text. Copy some cells first.")
    width = max(1, *map(len, lines))
    return [[cell.strip() for cell in line] + [""] * (width - len(line)) for line in lines]


def as_text(lines: Sequence[Sequence[str]]) -> str:
    text = io.StringIO()
    csv.writer(text, csv.excel_tab, lineterminator="\n").writerows(lines)
    return text.getvalue()
