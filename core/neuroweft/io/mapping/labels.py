"""Give trials the columns that lie beside their data, or in a second file."""

from collections.abc import Sequence

import pandas as pd

from neuroweft.data.trials import class_name
from neuroweft.errors import InputError
from neuroweft.io.choices import Choices, require
from neuroweft.io.mapping.columns import TRIAL, named
from neuroweft.io.mapping.vectors import column_name, is_label, role_of
from neuroweft.io.notes import Notes
from neuroweft.io.readers.contents import Table
from neuroweft.io.readers.recording import distinct
from neuroweft.wording import listed


def _columns(tables: Sequence[Table]) -> dict[str, pd.Series]:
    found = [
        (column_name(table, name), column)
        for table in tables
        for name, column in table.frame.items()
        if role_of(name, column) == "trial"
    ]
    return dict(zip(distinct([name for name, _ in found]), (c for _, c in found), strict=True))


def with_own_labels(
    table: pd.DataFrame, tables: Sequence[Table], others: Sequence[int], choices: Choices
) -> pd.DataFrame:
    """Add the vectors that have a value per trial. ``others`` are the lengths of other axes."""
    columns = _columns(tables)
    fitting = tuple(name for name, column in columns.items() if len(column) == len(table))
    # A label is a mistake if it is a little too long or short, or if the trials have no other.
    unlabelled = not (fitting or table.shape[1])
    near = [
        name
        for name, column in columns.items()
        if (unlabelled or len(table) / 2 <= len(column) <= 2 * len(table) > 8)
        and len(column) not in (len(table), *others)
        and is_label(column)
        and column.nunique() < len(column)
    ]
    wanted = choices.settings.labels
    if wanted != "auto":
        require("variable", wanted, columns)
        near = [name for name in wanted if name not in fitting]
    problem = (
        near
        and f"“{near[0]}” has {len(columns[near[0]]):,} values, but there are"
        f" {len(table):,} trials."
    )
    if problem and (wanted != "auto" or not choices.suggesting):
        raise InputError(f"{problem} Correct it, check the axes, or set “labels” to those to use.")
    if problem:
        wanted = choices.pick("labels", fitting, fitting, problem)
    elif fitting:
        wanted = fitting if wanted == "auto" else wanted
        choices.show("labels", wanted, fitting)
    return _extended(table, {name: columns[name] for name in fitting if name in wanted})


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
            return _extended(table, dict(rows.drop(columns=theirs).loc[wanted].items()))
    fitting = {name: c for name, c in _columns(added).items() if len(c) == len(table)}
    if not fitting:
        return None
    numbers = fitting.get(named(pd.DataFrame(columns=list(fitting)), TRIAL) or "")
    if numbers is not None and numbers.is_unique and not numbers.is_monotonic_increasing:
        notes.add(
            "The second file's trial numbers are out of order, and the data has none to match them"
            " to, so its rows were taken in their order."
        )
    return _extended(table, fitting)


def _extended(table: pd.DataFrame, columns: dict[str, pd.Series]) -> pd.DataFrame:
    """The new columns come first, since the likeliest label is among them."""
    names = distinct([*columns, *table])
    values = [*columns.values(), *(column for _, column in table.items())]
    return pd.DataFrame(
        {name: column.reset_index(drop=True) for name, column in zip(names, values, strict=True)},
        index=pd.RangeIndex(len(table)),
    )
