"""What readers build their trees of variables from."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from neuroweft.arrays import Array
from neuroweft.io.readers.limits import check_variable

_CURES = {"table": "table2struct", "timetable": "timetable2table and table2struct"}


@dataclass(frozen=True)
class Unreadable:
    """``reason`` finishes a sentence that starts with the variable's name."""

    reason: str


def matlab_object(kind: str) -> Unreadable:
    cure = _CURES.get(kind, "cellstr" if kind in ("string", "categorical") else "struct")
    return Unreadable(
        f"is a MATLAB {kind}, which only MATLAB can read. Convert it with {cure} and save again."
    )


def cell(items: list[Any], shape: tuple[int, ...] | None = None) -> Array:
    """An object array of exactly these items, which NumPy would otherwise try to merge."""
    return np.fromiter(items, object, len(items)).reshape(shape or len(items))


def dense(shape: tuple[int, ...], rows: Array, starts: Array, values: Array) -> Array:
    """One of MATLAB's sparse matrices, which are stored column by column."""
    check_variable("A sparse matrix", shape)
    count = int(starts[-1])
    sizes: Array = np.diff(starts.astype(np.int64))
    if count > len(values) or starts[0] or (sizes < 0).any():
        raise ValueError("a sparse matrix does not fit its index")
    matrix = np.zeros(shape, values.dtype)
    matrix[rows[:count].astype(np.intp), np.repeat(np.arange(shape[1]), sizes)] = values[:count]
    return matrix
