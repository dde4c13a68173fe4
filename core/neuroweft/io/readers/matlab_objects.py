"""MATLAB's tables, timetables, strings, categoricals, datetimes and durations.

Our own readers take a file apart, within the limits. Only then does mat-io's Python code put its
objects together, so its compiled reader never sees a byte.
"""

import warnings
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from neuroweft.arrays import Array
from neuroweft.io.readers.limits import check_variable
from neuroweft.io.readers.nodes import Unreadable, cell, table_of
from neuroweft.io.readers.recording import distinct
from neuroweft.tasks import Progress, Task

_KNOWN = ("table", "timetable", "string", "categorical", "datetime", "duration", "containers.Map")
_REPORT_SECONDS = 0.05


def unknown_object(kind: str) -> Unreadable:
    cure = "table2struct" if kind.endswith("table") else "struct"
    return Unreadable(
        f"is a MATLAB {kind} that only MATLAB can read. Convert it with {cure} and save again."
    )


class Objects:
    """The objects of one file, from the cell in which MATLAB keeps the insides of them all."""

    def __init__(self, insides: Array, order: str) -> None:
        self.insides, self.order = insides, order

    def node(self, kind: str, pointer: Any) -> Task[Any]:
        if kind not in _KNOWN or not isinstance(pointer, np.ndarray):
            return unknown_object(kind)
        if kind.endswith("table") or "_library" not in vars(self):
            return (yield from _aside(lambda: self._node(kind, pointer)))
        return self._node(kind, pointer)

    def _node(self, kind: str, pointer: Array) -> Any:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about formats for display; failures come as objects
            found = self._library.load_opaque_object(pointer.reshape(-1, 1), "MCOS", kind)
            return _node(found)

    @cached_property
    def _library(self) -> Any:
        option = "future.infer_string"  # which mat-io sets for the whole program
        with pd.option_context(option, pd.get_option(option)):
            from matio.subsystem import MatSubsystem

        library = MatSubsystem(self.order)
        library.load_mcos_data(_as_scipy_has_it(self.insides))
        return library


def _aside(work: Callable[[], Any]) -> Task[Any]:
    """Report progress during one long call."""
    pool = ThreadPoolExecutor(1, "neuroweft-read")
    future = pool.submit(work)
    pool.shutdown(wait=False)
    while not wait([future], _REPORT_SECONDS).done:
        yield Progress(0.0)
    return future.result()


def _as_scipy_has_it(node: Any) -> Any:
    if isinstance(node, Mapping):
        if "numRows" in node:  # a regular timetable's times are made, not stored
            check_variable("A timetable", np.ravel(node["numRows"]).tolist())
        struct = np.empty((1, 1), [(name, object) for name in node] or object)
        for name, field in node.items():
            struct[name][0, 0] = _as_scipy_has_it(field)
        return struct
    if isinstance(node, np.ndarray) and node.dtype == object:
        return cell([_as_scipy_has_it(item) for item in node.flat], node.shape)
    return node


def _node(value: Any) -> Any:
    """What mat-io gives, as a node of a tree."""
    if isinstance(value, pd.DataFrame):
        return _table(value)
    if isinstance(value, pd.Categorical):
        return _words(cell([*value.categories, None])[value.codes])
    if isinstance(value, Mapping):
        return {str(key): _node(item) for key, item in value.items()}
    if type(value) is not np.ndarray:
        return _unconverted(value)
    if value.dtype.names:
        return {
            n: _node(value[n].item() if value.size == 1 else value[n]) for n in value.dtype.names
        }
    if value.dtype == object:
        return cell([_node(item) for item in value.flat], value.shape)
    if value.dtype.kind == "T":
        return _words(value.astype(object))
    return _times(value) if value.dtype.kind in "mM" else value


def _unconverted(value: Any) -> Any:
    if value is None or isinstance(value, Unreadable):
        return value
    kind, parts = getattr(value, "classname", "object"), getattr(value, "properties", None)
    if kind == "table" and isinstance(parts, dict):  # a variable has more than two axes
        pairs = zip(parts["varnames"].flat, parts["data"].flat, strict=True)
        return {name.item(): _node(column) for name, column in pairs}
    return unknown_object(kind)


def _words(items: Array) -> Array:
    """A text array; or, if some are missing, a cell in which those are empty."""
    if not pd.isna(items).any():
        return items.astype(str)
    return cell([np.array([] if pd.isna(i) else [i], str) for i in items.flat], items.shape)


def _times(times: Array) -> Array:
    """Seconds, counted from 1970 for datetimes. Mere dates name a day, and stay text."""
    if times.dtype.kind == "M":
        days, known = times.astype("datetime64[D]"), ~np.isnat(times)
        if (days == times)[known].all():
            return _words(np.where(known, days.astype(str).astype(object), np.nan))
        times = times - np.datetime64(0, "s")
    elif times.dtype == "timedelta64[Y]":
        times = times.astype("timedelta64[s]")
    return times / np.timedelta64(1, "s")


def _table(frame: pd.DataFrame) -> Any:
    """Row times and row names come first. A column of times says its unit in its name."""
    series = [column for _, column in frame.items()]
    if not isinstance(frame.index, pd.RangeIndex):
        series.insert(0, frame.index.to_series(name=frame.index.name or "Row"))
    names, columns = [], []
    for column in series:
        is_text = isinstance(column.dtype, pd.StringDtype | pd.CategoricalDtype)
        values = _words(column.to_numpy(object)) if is_text else _node(column.to_numpy())
        timed = column.dtype.kind in "mM" and values.dtype.kind == "f"
        names.append(f"{column.name} (s)" if timed else column.name)
        columns.append(values)
    return table_of(dict(zip(distinct(names), columns, strict=True)))
