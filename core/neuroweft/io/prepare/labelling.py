"""Give trials the labels that lie elsewhere: in vectors beside the signal, or in a second file."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from neuroweft.errors import InputError
from neuroweft.io.choices import Choices, require
from neuroweft.io.fields.cutting import is_pattern
from neuroweft.io.mapping.keys import Unlabelled, has_keys, recording_name, with_sheet
from neuroweft.io.mapping.labels import extended, trial_columns
from neuroweft.io.mapping.recordings import Part
from neuroweft.io.mapping.second_file import second_path
from neuroweft.io.mapping.vectors import is_label
from neuroweft.io.prepare.steps import Shaped
from neuroweft.io.prepare.trial_bounds import Spans


def with_vectors(spans: Spans, part: Part, choices: Choices) -> Spans:
    """Add the vectors with a value per trial, and if they are chosen, those that repeat."""
    table, count, given = spans.table, spans.offered, choices.settings.labels
    columns = {n: c for n, c in trial_columns(part.tables).items() if n not in table}
    fitting = [n for n, c in columns.items() if 1 < len(c) <= count and not count % len(c)]
    if count < 2 or (given == "auto" and not fitting):
        return spans
    wanted = given
    if given == "auto":
        exact = count != len(part.recording.channels)
        wanted = tuple(n for n in fitting if exact and len(columns[n]) == count)
        wanted = tuple(name for name in wanted if is_label(columns[name]))
    choices.show("labels", wanted, [*(name for name in table if name in wanted), *fitting])
    require("variable", wanted, [*table, *columns])
    added = {}
    for name in wanted:
        if name in table:
            added[name] = table[name]
        elif name in fitting:
            added[name] = (
                _repeated(columns[name], name, count, choices)
                .reset_index(drop=True)
                .reindex(table.index)
            )
        else:
            raise InputError(
                f"“{name}” has {len(columns[name]):,} values, but there are {count:,} trials."
                " Check how the recording is cut."
            )
    rest = table.drop(columns=list(added), errors="ignore")
    return replace(spans, table=extended(rest, added).set_axis(table.index))


def _repeated(column: pd.Series, name: str, count: int, choices: Choices) -> pd.Series:
    if len(column) == count:
        return column
    question = f"How do the {len(column):,} values of “{name}” repeat over {count:,} trials?"
    order = choices.ask("label_order", question, "in turn")
    choices.notes.add(f"The values of “{name}” were repeated {order}.")
    trials = np.arange(count)
    return column.iloc[
        trials % len(column) if order == "in turn" else trials * len(column) // count
    ]


def labels_each_alone(done: Sequence[tuple[Part, Shaped]], choices: Choices) -> bool:
    """Whether the second file must be matched before joining, as pseudo-trials need its labels."""
    if is_pattern(choices.settings.table_file or "") or choices.settings.combine == "channels":
        return True
    return choices.is_open("combine") and all(
        len(shaped.epochs.channels) == 1
        and not shaped.epochs.named
        and any(len(table.frame) == shaped.offered > 1 for table in part.added)
        for part, shaped in done
    )


def with_second_file(
    table: pd.DataFrame, done: Sequence[tuple[Part, Shaped]], choices: Choices
) -> pd.DataFrame:
    """The table of these recordings' trials, one after another, with the second file's columns."""
    counts = [shaped.offered for _, shaped in done]
    names = pd.Series([recording_name(part.path, part.entry) for part, _ in done]).repeat(counts)
    own = [np.arange(s.offered) if s.numbers is None else s.numbers for _, s in done]
    numbers = np.concatenate(
        [n + before for n, before in zip(own, np.cumsum([0, *counts]), strict=False)]
    )
    listed = np.concatenate(own) >= 0  # the file knows nothing of events that the user added
    trials = Unlabelled(table[listed], names.reset_index(drop=True), numbers[listed])
    part = done[0][0]
    title = getattr(second_path(part.path, choices), "name", "")
    if not part.added:
        raise InputError(f"{title} holds no labels or events. Choose another second file.")
    keyed = (each.frame for each in part.added if has_keys(trials, each.frame))
    sheet = next(keyed, None)
    labelled = with_sheet(
        trials, _fitting(part, counts) if sheet is None else sheet, title, choices
    )
    if listed.all():
        return labelled
    added = labelled.iloc[:, : labelled.shape[1] - table.shape[1]].set_axis(np.flatnonzero(listed))
    return extended(table, dict(added.reindex(range(len(table))).items()))


def _fitting(part: Part, counts: list[int]) -> pd.DataFrame:
    """All columns with a value per trial; without any, the first table, whose misfit is told."""
    count = max({len(table.frame) for table in part.added} & {sum(counts), counts[0]}, default=0)
    columns = {n: c for n, c in trial_columns(part.added).items() if len(c) == count}
    return pd.DataFrame(columns) if columns else part.added[0].frame
