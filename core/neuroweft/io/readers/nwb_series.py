"""NWB's series of samples, as signals in their own unit."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
import pandas as pd

from neuroweft.arrays import Array
from neuroweft.data.trials import Kind
from neuroweft.errors import InputError
from neuroweft.io.readers.hdf5 import Stored, text, whole
from neuroweft.io.readers.nwb_tables import described_rows, scaling, type_of
from neuroweft.io.readers.recording import Continuous, distinct, float_type, numbered
from neuroweft.io.readers.suite2p import PLANE, verdicts
from neuroweft.tasks import Task

_UNITS = {"volts": "V", "millivolts": "mV", "microvolts": "µV", "volt": "V"}
_DERIVED = re.compile("neuropil|deconv|spks|event|chan2", re.IGNORECASE)


def kind_of(group: h5py.Group) -> Kind:
    return "calcium" if "rois" in group else "other"


def is_neural(group: h5py.Group) -> bool:
    return "rois" in group or "electrodes" in group


def is_behaviour(group: h5py.Group) -> bool:
    filed = group.name.startswith("/processing/behavio") or type_of(group) == "SpatialSeries"
    return filed and not is_neural(group)


def likeliest_first(group: h5py.Group) -> tuple[bool, bool, int]:
    derived = "rois" in group and _DERIVED.search(group.name) is not None
    return not is_neural(group), derived, -group["data"].size


def series(path: Path, group: h5py.Group, clock: Array | None) -> Task[Continuous]:
    data, link = group["data"], "electrodes" if "electrodes" in group else "rois"
    stored, rows = Stored(path, f"{group.name}/data", data.shape), group.get(link)
    turned = _is_turned(data.shape, rows, clock)
    length, count = data.shape[::-1] if turned else (*data.shape, 1)[:2]
    if clock is not None and len(clock) != length:
        raise InputError(f"It has {len(clock):,} times for {length:,} samples. Export it again.")
    factor, offset = scaling(data)
    each = group["channel_conversion"][()] if "channel_conversion" in group else np.ones(count)
    gains = (each.astype(float) * factor)[:, None].astype(float_type(data.dtype))
    channels, described = numbered(count), pd.DataFrame()
    if rows is not None and len(rows) == count:
        described = yield from described_rows(group, link)
        numbers = yield from whole(group.file[rows.attrs["table"]]["id"])
        channels = distinct(list(numbers[rows[()]]))
    described = described.rename(columns={"iscell 1": "iscell", "iscell 2": "probability"})
    is_cell = described.get("iscell", described.get("Accepted", ()))

    def read(start: int, stop: int) -> Array:
        values = stored[:, start:stop] if turned else stored[start:stop].reshape(-1, count).T
        return values * gains + offset

    rate = float(group["starting_time"].attrs["rate"]) if clock is None else 0
    unit = text(data.attrs.get("unit", ""))
    return Continuous(
        read=read,
        length=length,
        rate=rate if rate > 0 else None,
        start=float(group["starting_time"][()]) if clock is None else 0.0,
        clock=clock,
        channels=channels,
        kind=kind_of(group),
        channel_table=described,
        quality=verdicts(is_cell),
        unit=_UNITS.get(unit.lower(), unit),
    )


def _is_turned(shape: tuple[int, ...], rows: h5py.Dataset | None, clock: Array | None) -> bool:
    """Time should be the first axis. The count of times or of channels shows where it is not."""
    if len(shape) < 2 or shape[0] == shape[1]:
        return False
    return (
        len(clock) == shape[1] if clock is not None else rows is not None and len(rows) == shape[0]
    )


def imaged(signals: Mapping[str, Continuous]) -> dict[str, Continuous]:
    """As exports from suite2p mean them: planes as more cells, and each with its neuropil."""
    groups: dict[str, list[str]] = {}
    for name, signal in signals.items():
        folder, _, leaf = name.rpartition("/")
        is_plane = signal.kind == "calcium" and PLANE.fullmatch(leaf)
        groups.setdefault(folder if is_plane else name, []).append(name)
    found = {}
    for folder, names in groups.items():
        planes = {name: signals[name] for name in sorted(names, key=lambda n: (len(n), n))}
        if len(names) > 1 and _simultaneous(list(planes.values())):
            found[folder] = _stacked(planes)
        else:
            found |= {name: _apart(name, s) if len(names) > 1 else s for name, s in planes.items()}
    for name, around in list(found.items()):
        for word in ("Fluorescence", "RoiResponseSeries") * ("Neuropil" in name):
            own = found.get(partner := name.replace("Neuropil", word))
            if own and (own.channels, own.length) == (around.channels, around.length):
                found[partner] = replace(own, neuropil=around.read)
    return found


def _simultaneous(planes: Sequence[Continuous]) -> bool:
    first = planes[0]
    return all(p.clock is None and (p.rate, p.start) == (first.rate, first.start) for p in planes)


def _apart(name: str, plane: Continuous) -> Continuous:
    leaf = name.rpartition("/")[2]
    return replace(plane, channels=[f"{leaf}: {channel}" for channel in plane.channels])


def _stacked(planes: Mapping[str, Continuous]) -> Continuous:
    parts = [_apart(name, plane) for name, plane in planes.items()]
    tables = [
        plane.channel_table.reindex(range(len(plane.channels))).assign(
            plane=name.rpartition("/")[2]
        )
        for name, plane in planes.items()
    ]
    return replace(
        parts[0],
        read=lambda start, stop: np.vstack([part.read(start, stop) for part in parts]),
        length=min(part.length for part in parts),
        channels=[channel for part in parts for channel in part.channels],
        channel_table=pd.concat(tables, ignore_index=True),
        quality=[v for part in parts for v in part.quality] * all(p.quality for p in parts),
    )
