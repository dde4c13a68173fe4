"""NWB's tables: of units, of trials and other intervals, and of events in all their forms."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise

import h5py
import numpy as np
import pandas as pd

from neuroweft.arrays import Array
from neuroweft.errors import InputError
from neuroweft.io.readers.contents import Table
from neuroweft.io.readers.hdf5 import text, whole
from neuroweft.io.readers.recording import Spikes, distinct, in_order, numbered
from neuroweft.tasks import Task

_WIDEST = 4
"""A column with up to this many values in a row, such as a position, becomes that many columns."""
_ALWAYS = np.array([[-np.inf, np.inf]])
_EVENT_SERIES = (
    *("AnnotationSeries", "IntervalSeries", "IndexSeries", "AbstractFeatureSeries"),
    *("Events", "LabeledEvents", "TTLs"),
)


def type_of(node: h5py.Group) -> str:
    return text(node.attrs.get("neurodata_type", ""))


def _holds_text(dataset: h5py.Dataset) -> bool:
    return h5py.check_string_dtype(dataset.dtype) is not None


def _ragged(table: h5py.Group, name: str) -> Task[list[Array]]:
    values = yield from whole(table[name])
    edges = np.append(0, (yield from whole(table[f"{name}_index"])).astype(np.int64))
    if (np.diff(edges) < 0).any() or edges[-1] != len(values):
        raise InputError(f"The index of its “{name}” does not fit them. Export it again.")
    return [values[start:stop] for start, stop in pairwise(edges)]


def _column_names(table: h5py.Group) -> list[str]:
    return list(map(text, table.attrs["colnames"]))


def columns(table: h5py.Group) -> Task[pd.DataFrame]:
    """The columns that have numbers or words in each row."""
    found = {}
    for name in _column_names(table):
        dataset = table[name]
        if dataset.dtype.kind not in "biuf" and not _holds_text(dataset):
            continue
        if f"{name}_index" in table:
            if _holds_text(dataset) and dataset.ndim == 1:
                rows = yield from _ragged(table, name)
                found[name] = np.array([", ".join(row) for row in rows])
        elif dataset.ndim == 1:
            found[name] = yield from _named(dataset)
        elif dataset.ndim == 2 and dataset.shape[1] <= _WIDEST:
            parts = (yield from whole(dataset)).T
            found |= {f"{name} {n}" if len(parts) > 1 else name: p for n, p in enumerate(parts, 1)}
    return pd.DataFrame(found)


def _named(dataset: h5py.Dataset) -> Task[Array]:
    """A column's values, or the names for which they stand."""
    values, names = (yield from whole(dataset)), None
    if "elements" in dataset.attrs:
        names = dataset.file[dataset.attrs["elements"]]
    elif "table" in dataset.attrs:
        names = dataset.file[dataset.attrs["table"]].get("event_name")
    return values if names is None else (yield from whole(names))[values]


def described_rows(owner: h5py.Group, name: str) -> Task[pd.DataFrame]:
    """The rows of another table that ``name`` points to; of several for one unit, the first."""
    with suppress(LookupError, TypeError, ValueError):  # the recording is whole without them
        rows = yield from whole(owner[name])
        if f"{name}_index" in owner:
            rows = np.array([r[0] if len(r) else -1 for r in (yield from _ragged(owner, name))])
        table = yield from columns(owner.file[owner[name].attrs["table"]])
        return table.reindex(rows).dropna(axis=1, how="all").reset_index(drop=True)
    return pd.DataFrame()


def units(table: h5py.Group, prefix: str) -> Task[Spikes]:
    trains = [in_order(train) for train in (yield from _ragged(table, "spike_times"))]
    observed = (yield from _ragged(table, "obs_intervals")) if "obs_intervals" in table else []
    described = yield from columns(table)
    sites = yield from described_rows(table, "electrodes")
    return Spikes(
        trains=trains,
        seconds=1.0,
        observed=_observed(observed, trains),
        channels=distinct([f"{prefix}{number}" for number in (yield from whole(table["id"]))]),
        channel_table=pd.concat([described, sites], axis=1).set_axis(
            distinct([*described, *sites]), axis=1
        ),
        quality=[str(verdict) for verdict in described.get("quality", ())],
    )


def _observed(intervals: Sequence[Array], trains: Sequence[Array]) -> list[Array] | None:
    """A unit with spikes but no interval was observed, and the file does not limit when."""
    if not any(map(len, intervals)):
        return None
    pairs = zip(intervals, trains, strict=True)
    return [own.reshape(-1, 2) if len(own) or not len(train) else _ALWAYS for own, train in pairs]


def is_event_table(group: h5py.Group) -> bool:
    return "colnames" in group.attrs and any(
        name in group for name in ("start_time", "timestamp", "event_times")
    )


def event_tables(name: str, table: h5py.Group) -> Task[list[Table]]:
    """Intervals or events; then a table for each column that has several times in a row."""
    frame = yield from columns(table)
    times = tuple(c for c in frame if "time" in c and frame[c].dtype.kind == "f")
    found = [Table(name, frame, times, "event_type" if "event_type" in frame else "")] * bool(times)
    for column in _column_names(table):
        if _has_several_times(table, column):
            rows = yield from _ragged(table, column)
            owners = np.repeat(np.arange(len(rows)), list(map(len, rows)))
            each = frame.drop(columns=list(times)).reindex(owners).reset_index(drop=True)
            each.insert(0, column, np.concatenate([[], *rows]))
            found.append(Table(name, each, (column,)))
    return found


def _has_several_times(table: h5py.Group, column: str) -> bool:
    timed = "time" in column and table[column].dtype.kind == "f" and table[column].ndim == 1
    return timed and f"{column}_index" in table


def wide_columns(table: h5py.Group) -> list[str]:
    """Those with numbers that none of the event tables holds."""
    return [
        name
        for name in _column_names(table)
        if table[name].dtype.kind in "biuf"
        and not _has_several_times(table, name)
        and (f"{name}_index" in table or table[name].ndim > 2 or table[name].shape[1:] > (_WIDEST,))
    ]


def is_event_series(group: h5py.Group) -> bool:
    data = group.get("data")
    return "timestamps" in group and (
        type_of(group) in _EVENT_SERIES
        or type_of(group.parent) == "BehavioralEvents"
        or (data is not None and text(data.attrs.get("continuity", "")) == "instantaneous")
        or (data is not None and _holds_text(data))
    )


def event_series(name: str, group: h5py.Group) -> Task[Table]:
    frame = pd.DataFrame({"onset": (yield from whole(group["timestamps"])).astype(float)})
    data = group.get("data")
    if data is None or data.ndim not in (1, 2) or len(data) != len(frame):
        return Table(name, frame, ("onset",))
    values = yield from whole(data)
    if type_of(group) == "IntervalSeries":
        return _intervals(name, frame["onset"].to_numpy(), values.astype(np.int64))
    if "labels" in data.attrs:
        labels = dict(enumerate(map(text, data.attrs["labels"])))
        values = np.array([labels.get(code) or str(code) for code in values.tolist()], str)
    elif values.dtype.kind in "iuf" and (scale := scaling(data)) != (1, 0):
        values = values * scale[0] + scale[1]
    if values.ndim == 1:
        column = "label" if values.dtype.kind == "U" else "value"
        return Table(name, frame.assign(**{column: values}), ("onset",), column)
    given = list((yield from whole(group["features"]))) if "features" in group else []
    names = distinct(["onset", *(given or (f"value {n}" for n in numbered(values.shape[1])))])
    return Table(name, frame.join(pd.DataFrame(values, columns=names[1:])), ("onset",))


def scaling(data: h5py.Dataset) -> tuple[float, float]:
    """The factor, and what is then added, to give stored numbers their unit."""
    return float(data.attrs.get("conversion", 1)), float(data.attrs.get("offset", 0))


def _intervals(name: str, times: Array, codes: Array) -> Table:
    """A positive number starts an interval of that type, and its negative ends it."""
    order = np.argsort(times, kind="stable")
    marks = pd.DataFrame({"time": times[order], "code": codes[order]})
    following = marks.groupby(marks["code"].abs()).shift(-1)
    stops = following["time"].where(following["code"] < 0)
    frame = pd.DataFrame({"start_time": marks["time"], "stop_time": stops, "type": marks["code"]})
    begun = frame[frame["type"] > 0].reset_index(drop=True)
    return Table(name, begun, ("start_time", "stop_time"), "type")
