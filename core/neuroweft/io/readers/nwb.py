"""Neurodata Without Borders, version 2: units, series and tables of intervals."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import h5py
import numpy as np
import pandas as pd

from neuroweft.arrays import Array
from neuroweft.data.trials import Kind
from neuroweft.errors import InputError
from neuroweft.io.readers.contents import Contents, Source, Table
from neuroweft.io.readers.hdf5 import Stored, members, read_plain, text, whole
from neuroweft.io.readers.recording import (
    Continuous,
    Spikes,
    distinct,
    float_type,
    in_order,
    numbered,
)
from neuroweft.tasks import Task

_NEURAL: dict[str, Kind] = {"RoiResponseSeries": "calcium", "ElectricalSeries": "other"}


def read_hdf5(path: Path) -> Task[Contents]:
    """NWB files are also saved under the suffixes of their container."""
    with h5py.File(path, "r") as file:
        is_nwb = "nwb_version" in file.attrs
    return (yield from (read_nwb if is_nwb else read_plain)(path))


def read_nwb(path: Path) -> Task[Contents]:
    sources: dict[str, Source] = {}
    tables = []
    with h5py.File(path, "r") as file:
        if "spike_times" in file.get("units", {}):
            sources["units"] = yield from _units(file["units"])
        found = sorted(
            _series_in(file, 0), key=lambda g: (_type(g) not in _NEURAL, -g["data"].size)
        )
        for group in found:
            sources[group.name.lstrip("/")] = yield from _series(path, group)
        intervals = members(file["intervals"]) if "intervals" in file else {}
        for name in sorted(intervals.keys() - {"invalid_times"}, key=lambda n: (n != "trials", n)):
            frame = yield from _columns(intervals[name])
            times = tuple(c for c in frame if "time" in c and frame[c].dtype.kind == "f")
            tables.append(Table(name, frame, times))
        behaviour = [group.name.lstrip("/") for group in found if _is_behaviour(group)]
    return Contents(sources, tables, behaviour=behaviour)


def _is_behaviour(series: h5py.Group) -> bool:
    filed = series.name.startswith("/processing/behavio") or _type(series) == "SpatialSeries"
    return filed and _type(series) not in (*_NEURAL, "IntervalSeries")


def _type(group: h5py.Group) -> str:
    return text(group.attrs.get("neurodata_type", ""))


def _ragged(table: h5py.Group, name: str) -> Task[list[Array]]:
    values = yield from whole(table[name])
    ends = (yield from whole(table[f"{name}_index"])).astype(np.int64)
    if (np.diff(ends) < 0).any() or ends[-1] != len(values):
        raise InputError(f"The index of its “{name}” does not fit them. Export it again.")
    return np.split(values, ends[:-1])


def _columns(table: h5py.Group) -> Task[pd.DataFrame]:
    columns = {}
    for name in map(text, table.attrs["colnames"]):
        dataset = table[name]
        if dataset.ndim != 1 or not (dataset.dtype.kind in "biufS" or _holds_text(dataset)):
            continue
        if f"{name}_index" not in table:
            columns[name] = yield from whole(dataset)
        elif _holds_text(dataset):
            columns[name] = np.array([", ".join(row) for row in (yield from _ragged(table, name))])
    return pd.DataFrame(columns)


def _holds_text(dataset: h5py.Dataset) -> bool:
    return h5py.check_string_dtype(dataset.dtype) is not None


def _units(table: h5py.Group) -> Task[Spikes]:
    trains = yield from _ragged(table, "spike_times")
    observed = (yield from _ragged(table, "obs_intervals")) if "obs_intervals" in table else None
    described = yield from _columns(table)
    sites = yield from _described_rows(table, "electrodes")
    return Spikes(
        trains=[in_order(train) for train in trains],
        seconds=1.0,
        observed=observed if observed and all(map(len, observed)) else None,
        channels=distinct(list((yield from whole(table["id"])))),
        channel_table=pd.concat([described, sites], axis=1).set_axis(
            distinct([*described, *sites]), axis=1
        ),
        quality=[str(verdict) for verdict in described.get("quality", ())],
    )


def _described_rows(owner: h5py.Group, name: str) -> Task[pd.DataFrame]:
    """The rows of another table that ``name`` points to; of several for one unit, the first."""
    with suppress(LookupError, TypeError, ValueError):  # the recording is whole without them
        rows = yield from whole(owner[name])
        if f"{name}_index" in owner:
            rows = np.array([r[0] if len(r) else -1 for r in (yield from _ragged(owner, name))])
        table = yield from _columns(owner.file[owner[name].attrs["table"]])
        return table.reindex(rows).dropna(axis=1, how="all").reset_index(drop=True)
    return pd.DataFrame()


def _series_in(group: h5py.Group, depth: int) -> Iterator[h5py.Group]:
    for name, child in members(group).items():
        if not isinstance(child, h5py.Group) or name in ("specifications", "general") or depth > 6:
            continue
        if "data" in child and ("starting_time" in child or "timestamps" in child):
            data = child["data"]
            if data.ndim in (1, 2) and len(data) > 1 and data.dtype.kind in "iuf":
                yield child
        else:
            yield from _series_in(child, depth + 1)


def _series(path: Path, group: h5py.Group) -> Task[Continuous]:
    data = group["data"]
    stored = Stored(path, data.name, data.shape)
    count = data.shape[1] if data.ndim == 2 else 1
    gains = group["channel_conversion"][()] if "channel_conversion" in group else np.ones(count)
    gains = (gains * data.attrs.get("conversion", 1.0))[:, None].astype(float_type(data.dtype))
    offset = float(data.attrs.get("offset", 0.0))
    link = "electrodes" if "electrodes" in group else "rois"
    channels, described = numbered(count), pd.DataFrame()
    if (rows := group.get(link)) is not None and len(rows) == count:
        described = yield from _described_rows(group, link)
        channels = distinct(list(group.file[rows.attrs["table"]]["id"][()][rows[()]]))
    regular = group.get("starting_time")
    return Continuous(
        read=lambda start, stop: stored[start:stop].reshape(-1, count).T * gains + offset,
        length=len(data),
        rate=None if regular is None else float(regular.attrs["rate"]),
        start=0.0 if regular is None else float(regular[()]),
        clock=(yield from whole(group["timestamps"])) if regular is None else None,
        channels=channels,
        kind=_NEURAL.get(_type(group), "other"),
        channel_table=described,
        unit=text(data.attrs.get("unit", "")).replace("volts", "V"),
    )
