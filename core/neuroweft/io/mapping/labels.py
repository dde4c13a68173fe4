"""Give trials the columns that lie beside their data."""

from collections.abc import Iterator, Sequence

import pandas as pd

from neuroweft.errors import InputError
from neuroweft.io.choices import Choices, require
from neuroweft.io.mapping.vectors import column_name, columns_of, is_label, role_of
from neuroweft.io.readers.contents import Table
from neuroweft.io.readers.recording import distinct
from neuroweft.io.roles import IGNORE, LABEL


def trial_columns(tables: Sequence[Table]) -> dict[str, pd.Series]:
    """The columns that have the role of labels, or could have it."""
    found = [
        (column_name(table, name), column)
        for table, name, column in columns_of(tables)
        if (role := table.roles.get(name, IGNORE)) == LABEL
        or (role == IGNORE and role_of(name, column) == "trial")
    ]
    found = [*(each for table in tables for each in _one_hot(table)), *found]
    return dict(zip(distinct([name for name, _ in found]), (c for _, c in found), strict=True))


def _one_hot(table: Table) -> Iterator[tuple[str, pd.Series]]:
    """A matrix with a single 1 in each row gives the number of that column."""
    frame = table.frame
    matrix = frame.shape[1] > 2 and all(map(str.isdigit, frame))
    if matrix and frame.isin((0, 1)).all(axis=None) and (frame.sum(axis=1) == 1).all():
        yield table.name or "label", pd.Series(frame.to_numpy().argmax(axis=1) + 1)


def with_own_labels(
    table: pd.DataFrame, tables: Sequence[Table], others: Sequence[int], choices: Choices
) -> pd.DataFrame:
    """Add the vectors that have a value per trial. ``others`` are the lengths of other axes."""
    columns = trial_columns(tables)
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
        require("variable", wanted, [*columns, *table])
        near = [name for name in wanted if name not in (*fitting, *table)]
    problem = (
        near
        and f"“{near[0]}” has {len(columns[near[0]]):,} values, but there are"
        f" {len(table):,} trials."
    )
    if problem and (wanted != "auto" or not choices.suggesting):
        raise InputError(f"{problem} Correct it, check the axes, or set “labels” to those to use.")
    if problem:
        wanted = choices.pick("labels", fitting, fitting, problem)
    elif wanted != "auto":
        choices.show("labels", wanted, dict.fromkeys([*wanted, *fitting], ""))
    return extended(table, {n: columns[n] for n in fitting if wanted == "auto" or n in wanted})


def extended(table: pd.DataFrame, columns: dict[str, pd.Series]) -> pd.DataFrame:
    """The new columns come first, since the likeliest label is among them."""
    names = distinct([*columns, *table])
    values = [*columns.values(), *(column for _, column in table.items())]
    return pd.DataFrame(
        {name: column.reset_index(drop=True) for name, column in zip(names, values, strict=True)},
        index=pd.RangeIndex(len(table)),
    )
