"""Number and compare the rows of tables too long to take in one step."""

import numpy as np
import pandas as pd

from neuroweft.arrays import Array
from neuroweft.chunks import slices
from neuroweft.io.mapping.columns import is_numeric
from neuroweft.io.readers.limits import ROWS_PER_STEP
from neuroweft.parallel import side_by_side
from neuroweft.tasks import Progress, Task, portion


def codes_of(column: pd.Series) -> Task[tuple[Array, pd.Index]]:
    """Number a column's values: numbers in rising order, words as they come, blanks as -1."""
    if (starts := _long_runs(column)) is not None:
        codes, values = yield from codes_of(column.iloc[starts])
        codes = codes.astype(np.int16 if len(values) < 30_000 else np.int32)
        return codes.repeat(np.diff(starts, append=len(column))), values
    codes, parts = np.empty(len(column), np.int32), slices(len(column), ROWS_PER_STEP)

    def number(part: slice) -> pd.Index:
        codes[part], values = column.iloc[part].factorize()
        return pd.Index(np.asarray(values))

    found = yield from portion(side_by_side(number, parts), 0, 0, "Arranging")
    values = found[0].append(found[1:]).unique()
    values = values.sort_values() if is_numeric(column) else values
    for part, own in zip(parts, found, strict=True):
        codes[part] = np.append(values.get_indexer(own), -1)[codes[part]]
        yield Progress(0.0)
    return codes, values


def _long_runs(column: pd.Series) -> Array | None:
    """Where each run of a value starts, if runs are long, as a long table's trials are."""
    values = column.array.codes if column.dtype == "category" else column.to_numpy()
    if values.dtype.kind not in "iuf" or len(values) < 8:
        return None
    changes = values[1:] != values[:-1]
    if np.count_nonzero(changes) > len(values) / 8:
        return None
    return np.append(0, np.flatnonzero(changes) + 1)


def paired(major: Array, minor: Array) -> Array:
    """One number for each pair of numbers, in as few bytes as they need."""
    count = int(minor.max()) + 1
    pairs: Array = major.astype(np.int32 if (int(major.max()) + 1) * count < 2**31 else np.int64)
    pairs *= count
    pairs += minor
    return pairs


def split(groups: Array, column: pd.Series) -> Task[Array]:
    """Number anew, so that rows with different values in a column are in different groups."""
    codes, _ = yield from codes_of(column)
    yield Progress(0.0)
    return pd.factorize(paired(groups, codes + 1))[0]


def first_repeat(keys: Array) -> Task[int | None]:
    """The first row whose key an earlier one has."""
    if (keys[1:] > keys[:-1]).all():
        return None
    if keys.max() < 4 * len(keys):
        seen = np.zeros(keys.max() + 1, bool)
        for part in slices(len(keys), ROWS_PER_STEP):
            seen[keys[part]] = True
            yield Progress(0.0)
        if np.count_nonzero(seen) == len(keys):
            return None
    repeated = pd.Index(keys).duplicated()
    return int(repeated.argmax()) if repeated.any() else None


def first_rows(groups: Array) -> Array:
    changes = np.append(0, np.flatnonzero(groups[1:] != groups[:-1]) + 1)[::-1]
    firsts = np.zeros(groups.max() + 1, np.intp)
    firsts[groups[changes]] = changes
    return firsts


def constant_within(column: pd.Series, groups: Array, firsts: Array) -> bool:
    """Whether a column has one value in each group, given each group's first row."""
    values = (column if is_numeric(column) else column.astype("category").cat.codes).to_numpy()
    expected, floats = values[firsts], values.dtype.kind == "f"
    return all(
        np.array_equal(values[part], expected[groups[part]], equal_nan=floats)
        for part in slices(len(values), ROWS_PER_STEP)
    )
