"""What readers build their trees of variables from."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from neuroweft.arrays import Array
from neuroweft.io.readers.decoding import text_of
from neuroweft.io.readers.limits import Room, check_variable


@dataclass(frozen=True)
class Unreadable:
    """``reason`` finishes a sentence that starts with the variable's name."""

    reason: str


def cell(items: list[Any], shape: tuple[int, ...] | None = None) -> Array:
    """An object array of exactly these items, which NumPy would otherwise try to merge."""
    return np.fromiter(items, object, len(items)).reshape(shape or len(items))


def plain_values(column: Array) -> list[Any]:
    """The values of a vector or of a cell of single values; None for what is empty or larger."""
    return [np.asarray(item).item() if np.size(item) == 1 else None for item in column.flat]


def dense(shape: tuple[int, ...], rows: Array, starts: Array, values: Array, room: Room) -> Array:
    """A sparse matrix that is stored column by column."""
    check_variable("A sparse matrix", shape)
    room.take(math.prod(shape) * values.itemsize)
    count = int(starts[-1])
    sizes: Array = np.diff(starts.astype(np.int64))
    if count > len(values) or starts[0] or (sizes < 0).any():
        raise ValueError("a sparse matrix does not fit its index")
    matrix = np.zeros(shape, values.dtype)
    matrix[rows[:count].astype(np.intp), np.repeat(np.arange(shape[1]), sizes)] = values[:count]
    return matrix


def rows_of_text(rows: Iterable[Array]) -> Array | Unreadable:
    """MATLAB's characters, which are units of UTF-16. Other writers also store wider ones."""
    try:
        lines = ("".join(map(chr, row.tolist())).encode("utf-16", "surrogatepass") for row in rows)
        return np.array([line.decode("utf-16").rstrip() for line in lines])
    except UnicodeDecodeError:
        return Unreadable("holds characters that are no text. Save it as numbers.")


def texts(values: Array) -> Array:
    """An array of bytes, or of bytes and text, as text."""
    codes, items = pd.factorize(values.ravel().astype(object), use_na_sentinel=False)
    words = [text_of(item) if isinstance(item, bytes) else str(item) for item in items]
    return np.array(words, str)[codes].reshape(values.shape)


def table_of(columns: Mapping[str, Any]) -> pd.DataFrame | dict[str, Any]:
    """A table; or, if some column has more than a value in each row, its columns side by side."""
    plain = {name: _single_values(column) for name, column in columns.items()}
    if any(column is None for column in plain.values()):
        return dict(columns)
    return pd.DataFrame(plain)


def _single_values(column: Any) -> Any:
    if not isinstance(column, np.ndarray) or column.size != len(column):
        return None
    if column.dtype != object:
        return None if column.dtype.kind == "c" else column.ravel()
    items = column.ravel().tolist()
    if not all(isinstance(i, np.ndarray) and i.size < 2 and i.dtype != object for i in items):
        return None
    values = pd.Series([item.item() if item.size else None for item in items])
    return values.map(str, na_action="ignore") if values.dtype == object else values


def records(array: Array) -> pd.DataFrame | dict[str, Any]:
    """NumPy's and HDF5's rows of named fields."""
    array, columns = array.ravel(), dict[str, Any]()
    for name in array.dtype.names or ():
        field = array[name]
        if field.dtype.names:
            columns |= {f"{name} {inner}": np.asarray(c) for inner, c in records(field).items()}
        elif field.dtype == object and all(isinstance(item, np.ndarray) for item in field.flat):
            columns[name] = field
        else:
            columns[name] = texts(field) if field.dtype.kind in "SO" else field
    return table_of(columns)
