"""Give trials the columns of a sheet."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from neuroweft.data.trials import class_name
from neuroweft.errors import InputError
from neuroweft.io.choices import Choices
from neuroweft.io.mapping.cache import Cache, cached
from neuroweft.io.mapping.columns import TRIAL, named
from neuroweft.io.mapping.labels import extended, trial_columns
from neuroweft.io.notes import Notes
from neuroweft.io.readers.contents import Table
from neuroweft.tasks import Task
from neuroweft.wording import listed


def added_tables(recording: Path, choices: Choices, cache: Cache) -> Task[list[Table]]:
    if not (second := choices.pick("table_file")):
        return []
    other = Path(second.replace("{name}", recording.stem))
    contents = yield from cached(other, cache)
    if not contents.tables:
        reasons = " ".join(list(contents.unreadable.values())[:3])
        raise InputError(f"{other.name} holds no labels or events. {reasons}".strip())
    return contents.tables


def with_added_labels(
    table: pd.DataFrame, added: Sequence[Table], notes: Notes
) -> pd.DataFrame | None:
    """Add a second file's columns, by trial number or else row by row; None if they do not fit."""
    key = named(table, TRIAL)
    for other in added:
        theirs = named(other.frame, TRIAL)
        if key and theirs and other.frame[theirs].is_unique:
            rows = other.frame.set_index(other.frame[theirs].map(class_name).astype(str))
            wanted = table[key].map(class_name).astype(str)
            if len(lacking := wanted[~wanted.isin(rows.index)]):
                raise InputError(
                    f"The second file has no row for trial {listed(lacking, most=5)}. Add it."
                )
            return extended(table, dict(rows.drop(columns=theirs).loc[wanted].items()))
    fitting = {name: c for name, c in trial_columns(added).items() if len(c) == len(table)}
    if not fitting:
        return None
    numbers = fitting.get(named(pd.DataFrame(columns=list(fitting)), TRIAL) or "")
    if numbers is not None and numbers.is_unique and not numbers.is_monotonic_increasing:
        notes.add(
            "The second file's trial numbers are out of order, and the data has none to match them"
            " to, so its rows were taken in their order."
        )
    return extended(table, fitting)
