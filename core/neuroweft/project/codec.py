"""Trials, recipes and findings as JSON and plain arrays, and back exactly. Nothing is pickled.

JSON's own values stand for themselves. Any other is an object with one key, the tag of its type.
"""

import base64
import datetime
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from neuroweft.arrays import Array
from neuroweft.project.migrations import FORMAT_VERSION, migrated
from neuroweft.project.records import as_record, from_record

_MOMENTS: dict[str, Any] = {
    "Timestamp": pd.Timestamp,
    "Timedelta": pd.Timedelta,
    "NaTType": pd.Timestamp,
    "datetime": datetime.datetime.fromisoformat,
    "date": datetime.date.fromisoformat,
    "time": datetime.time.fromisoformat,
}
_LARGEST_INLINE = 4096  # bytes; a file for each of a figure's many short lines would be slow


class Encoder:
    """Collects each large array once in ``arrays``, however many values share it."""

    def __init__(self) -> None:
        self.arrays: list[Array] = []
        self._numbers: dict[int, int] = {}

    def encode(self, value: Any) -> Any:
        if isinstance(value, np.ndarray | np.generic):
            return self._numpy(value)
        if value is None or isinstance(value, str | int | float):
            return value
        if isinstance(value, list):
            return [self.encode(item) for item in value]
        if isinstance(value, tuple):
            return {"tuple": self.encode(list(value))}
        if isinstance(value, Mapping):
            return {"dict": [self.encode([key, item]) for key, item in value.items()]}
        if record := as_record(value):
            return {record[0]: {name: self.encode(item) for name, item in record[1].items()}}
        return self._pandas(value)

    def _numpy(self, value: Any) -> Any:
        if isinstance(value, np.generic):
            return {"scalar": self._numpy(np.asarray(value))}
        if value.dtype.hasobject:
            return {"objects": [value.shape, [self._cell(item) for item in value.flat]]}
        if value.nbytes <= _LARGEST_INLINE:
            return {"inline": [value.dtype.str, value.shape, _to_base64(value.tobytes())]}
        if id(value) not in self._numbers:
            self._numbers[id(value)] = len(self.arrays)
            self.arrays.append(value)
        return {"array": self._numbers[id(value)]}

    def _cell(self, value: Any) -> Any:
        try:
            return self.encode(value)
        except TypeError:  # a user's table may hold anything, and must still be saved
            return str(value)

    def _pandas(self, value: Any) -> Any:
        if isinstance(value, pd.DataFrame):
            columns = [column for _, column in value.items()]
            return {"data_frame": self.encode([value.index, value.columns, columns])}
        if isinstance(value, pd.RangeIndex):
            return {"range": self.encode([value.start, value.stop, value.step, value.name])}
        if isinstance(value, pd.Index):
            levels = [value.get_level_values(level).to_series() for level in range(value.nlevels)]
            return {"index": self.encode([levels, list(value.names)])}
        if isinstance(value, pd.Interval):
            return {"interval": self.encode([value.left, value.right, value.closed])}
        return self._column(value) if isinstance(value, pd.Series) else _rare(value)

    def _column(self, column: pd.Series) -> Any:
        if isinstance(column.dtype, pd.CategoricalDtype):
            parts = [column.cat.codes.to_numpy(), column.cat.categories.to_series()]
            return {"categories": self.encode([*parts, bool(column.cat.ordered)])}
        plain = isinstance(column.dtype, np.dtype)
        values = column.to_numpy(None if plain else object)
        return {"column": [str(column.dtype), self.encode(values)]}


def _rare(value: Any) -> Any:
    name = type(value).__name__
    if name in _MOMENTS:
        return {"moment": [name, value.isoformat()]}
    if isinstance(value, bytes):
        return {"bytes": _to_base64(value)}
    if value is pd.NA:
        return {"missing": None}
    raise TypeError(f"A project cannot hold a {name}.")


def _to_base64(content: bytes) -> str:
    return base64.b64encode(content).decode("ascii")


class Decoder:
    """Builds only the types named here and in ``RECORDS``, whatever a file asks for."""

    def __init__(self, arrays: Sequence[Array], version: int = FORMAT_VERSION) -> None:
        self._version, decode = version, self.decode
        self._builders: dict[str, Callable[[Any], Any]] = {
            "tuple": lambda items: tuple(decode(items)),
            "dict": lambda pairs: dict(decode(pairs)),
            "array": lambda number: arrays[number],
            "inline": lambda parts: _inline(*parts),
            "objects": lambda parts: np.fromiter(decode(parts[1]), object).reshape(parts[0]),
            "scalar": lambda array: decode(array)[()],
            "column": lambda parts: pd.Series(decode(parts[1]), dtype=parts[0]),
            "categories": lambda parts: pd.Series(pd.Categorical.from_codes(*decode(parts))),
            "moment": lambda parts: _MOMENTS[parts[0]](parts[1]),
            "bytes": base64.b64decode,
            "missing": lambda _: pd.NA,
            "data_frame": lambda parts: _data_frame(*decode(parts)),
            "range": lambda parts: pd.RangeIndex(*parts[:3], name=decode(parts[3])),
            "index": lambda parts: _index(*decode(parts)),
            "interval": lambda parts: pd.Interval(*decode(parts)),
        }

    def decode(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self.decode(item) for item in value]
        if not isinstance(value, dict):
            return value
        ((tag, content),) = value.items()
        if tag in self._builders:
            return self._builders[tag](content)
        fields = {name: self.decode(item) for name, item in content.items()}
        return from_record(*migrated(tag, fields, self._version))


def _data_frame(index: pd.Index, heads: pd.Index, columns: list[pd.Series]) -> pd.DataFrame:
    frame = pd.DataFrame(dict(enumerate(columns)), pd.RangeIndex(len(index)))
    return frame.set_axis(index).set_axis(heads, axis="columns")


def _index(levels: list[pd.Series], names: list[Any]) -> pd.Index:
    if len(levels) > 1:
        return pd.MultiIndex.from_arrays(levels, names=names)
    return pd.Index(levels[0], levels[0].dtype, name=names[0])


def _inline(dtype: str, shape: list[int], text: str) -> Array:
    return np.frombuffer(base64.b64decode(text), dtype).reshape(shape).copy()
