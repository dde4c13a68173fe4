"""FieldTrip's structures: raw data, timelocked averages and trials, and spikes."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from neuroweft.arrays import Array
from neuroweft.errors import InputError
from neuroweft.io.readers.contents import Block
from neuroweft.io.readers.limits import check_trials
from neuroweft.io.readers.nodes import Unreadable, plain_values
from neuroweft.io.readers.recording import (
    Continuous,
    Epochs,
    Recording,
    Spikes,
    distinct,
    in_order,
    no_columns,
    padded,
)

_AXES = {"rpt": 0, "subj": 0, "chan": 1, "time": 2}


def fieldtrip(fields: Mapping[str, Any]) -> tuple[str, Recording] | None:
    """The field that holds the data, and the recording, if this is one of the structures."""
    labels = fields.get("label")
    if not isinstance(labels, np.ndarray) or not labels.size:
        return None
    if _is_cell(labels) and all(map(_is_cell, labels.flat)):
        return _several(fields, labels.size)
    channels = distinct(plain_values(labels))
    times, trials, stamps = (_arrays(fields.get(name)) for name in ("time", "trial", "timestamp"))
    if len(times) == len(trials) == len(channels) and "trialtime" in fields:
        return "time", _spikes_in_trials(fields, times, trials, channels)
    if len(stamps) == len(channels):
        return "timestamp", _spikes(fields, stamps, channels)
    if len(times) == len(trials) > 0 and all(len(trial) == len(channels) for trial in trials):
        return "trial", _raw(fields, times, trials, channels)
    return _timelocked(fields, channels)


def _is_cell(node: Any) -> bool:
    return isinstance(node, np.ndarray) and node.dtype == object


def _arrays(node: Any) -> list[Array]:
    """The items of a cell of real numbers."""
    items = list(node.flat) if _is_cell(node) else []
    numeric = all(isinstance(item, np.ndarray) and item.dtype.kind in "biuf" for item in items)
    return items if numeric else []


def _several(fields: Mapping[str, Any], count: int) -> tuple[str, Recording] | None:
    """A cell or an array of structures, such as one for each condition, as more trials."""
    cells = {n: v.ravel("F") for n, v in fields.items() if _is_cell(v) and v.size == count}
    found = [fieldtrip({name: items[i] for name, items in cells.items()}) for i in range(count)]
    parts = [each[1] for each in found if each and isinstance(each[1], Epochs)]
    if count == 1 or len(parts) < count or not found[0]:
        return found[0] if count == 1 else None
    first = parts[0]
    for part in parts:
        same = part.values.shape[1:] == first.values.shape[1:] and part.channels == first.channels
        if not same or not np.allclose(np.asarray(part.times), np.asarray(first.times)):
            raise InputError(
                "Its FieldTrip structures differ in channels or times. Save each in its own file."
            )
    sizes = [len(part.values) for part in parts]
    check_trials((sum(sizes), *first.values.shape[1:]))
    table = pd.concat([part.table for part in parts], ignore_index=True)
    shape = fields["label"].shape
    places = np.unravel_index(np.repeat(np.arange(count), sizes), shape, "F")
    varied = [place + 1 for place, length in zip(places, shape, strict=True) if length > 1]
    for axis, place in enumerate(varied):
        table.insert(axis, f"index {axis + 1}" if len(varied) > 1 else "index", place)
    full = first.values.shape[2]
    lengths = np.concatenate(
        [[full] * len(p.values) if p.lengths is None else p.lengths for p in parts]
    )
    values = np.concatenate([part.values for part in parts])
    return found[0][0], replace(
        first, values=values, table=table, lengths=lengths if np.ptp(lengths) else None
    )


def _trial_table(fields: Mapping[str, Any], count: int) -> pd.DataFrame:
    info = fields.get("trialinfo")
    if isinstance(info, Unreadable):
        raise InputError(f"Its trialinfo {info.reason}")
    if isinstance(info, Mapping):  # a table with more than a value in some rows
        flat = {n: c for n, c in info.items() if isinstance(c, np.ndarray) and c.size == count}
        info = pd.DataFrame({n: plain_values(c) for n, c in flat.items()}).dropna(axis=1, how="all")
    elif isinstance(info, np.ndarray) and info.size:
        columns = info.reshape(count if info.size == count else len(info), -1).T
        info = pd.DataFrame({f"trialinfo {n}": plain_values(c) for n, c in enumerate(columns, 1)})
    if not isinstance(info, pd.DataFrame) or info.empty:
        return no_columns(count)
    if len(info) != count:
        raise InputError(f"Its trialinfo has {len(info):,} rows for {count:,} trials. Correct it.")
    return info


def _raw(
    fields: Mapping[str, Any], times: list[Array], trials: list[Array], channels: list[str]
) -> Recording:
    """Each trial has its own time axis, and all go on a common one."""
    clocks = [clock.ravel().astype(float) for clock in times]
    if any(len(c) != t.shape[-1] or len(c) < 2 for c, t in zip(clocks, trials, strict=True)):
        raise InputError("Each of its trials needs two or more samples, and a time for each.")
    rates = np.array([(len(clock) - 1) / (clock[-1] - clock[0]) for clock in clocks])
    if not np.ptp(rates) < rates[0] / 1000:
        raise InputError("Its trials differ in their sampling rate. Use ft_resampledata first.")
    rate, start = float(rates[0]), min(float(clock[0]) for clock in clocks)
    if len(trials) == 1:
        return Continuous(
            read=lambda first, last: trials[0][:, first:last],
            length=len(clocks[0]),
            rate=rate,
            start=start,
            channels=channels,
        )
    delays = [round((clock[0] - start) * rate) for clock in clocks]
    pairs = list(zip(trials, delays, strict=True))
    check_trials((len(trials), len(channels), max(late + t.shape[1] for t, late in pairs)))
    values, lengths = padded(
        [
            np.pad(t.astype(float), ((0, 0), (late, 0)), constant_values=np.nan) if late else t
            for t, late in pairs
        ]
    )
    return Epochs(
        values=values,
        table=_trial_table(fields, len(trials)),
        times=start + np.arange(values.shape[2]) / rate,
        lengths=lengths,
        channels=channels,
    )


def _timelocked(fields: Mapping[str, Any], channels: list[str]) -> tuple[str, Recording] | None:
    """``dimord`` names the axes. Old files name those of the average, and keep trials beside it."""
    key = next((name for name in ("trial", "individual", "avg") if name in fields), "")
    order, times = fields.get(f"{key}dimord", fields.get("dimord")), fields.get("time")
    if not (key and isinstance(order, np.ndarray) and isinstance(times, np.ndarray)):
        return None
    axes = [_AXES.get(word, -1) for word in "".join(map(str, order.flat)).split("_")]
    values = np.asarray(node.values if isinstance(node := fields[key], Block) else node)
    if sorted(axes) not in ([1, 2], [0, 1, 2]) or values.dtype.kind not in "biuf":
        return None
    if key == "avg" and values.ndim == 2 and values.size == len(channels) * times.size:
        axes, values = [0, *(axis for axis in axes if axis)], values[None]
    elif 0 not in axes:
        axes = [0, *axes]
    values = np.atleast_3d(values).transpose(np.argsort(axes))
    if values.shape[1:] != (len(channels), times.size):
        raise InputError(f"The size of its “{key}” does not fit its dimord, label and time.")
    table = (
        no_columns(1) if key == "avg" and len(values) == 1 else _trial_table(fields, len(values))
    )
    return key, Epochs(
        values=values, table=table, times=times.ravel().astype(float), channels=channels
    )


def _spikes_in_trials(
    fields: Mapping[str, Any], times: list[Array], trials: list[Array], channels: list[str]
) -> Spikes:
    extents = np.reshape(fields["trialtime"], (-1, 2)).astype(float)
    owners = [trial.ravel().astype(np.intp) - 1 for trial in trials]
    for own, train in zip(owners, times, strict=True):
        if own.size != train.size or ((own < 0) | (own >= len(extents))).any():
            raise InputError("Its spikes' time, trial and trialtime do not fit each other.")
    return Spikes(
        trains=[train.ravel().astype(float) for train in times],
        owners=owners,
        table=_trial_table(fields, len(extents)),
        seconds=1.0,
        observed=[extents] * len(times),
        channels=channels,
    )


def _spikes(fields: Mapping[str, Any], stamps: list[Array], channels: list[str]) -> Spikes:
    """Time stamps count the ticks of the hardware's clock, whose rate only a header can give."""
    ticks = (
        _number(fields, "hdr", "Fs") * _number(fields, "hdr", "TimeStampPerSample")
        or _number(fields, "hdr", "FileHeader", "Frequency")
        or _number(fields, "hdr", "ADFrequency")
        or _number(fields, "cfg", "timestampspersecond")
    )
    return Spikes(
        trains=[in_order(train.ravel().astype(float)) for train in stamps],
        seconds=1 / ticks if ticks > 0 else None,
        channels=channels,
    )


def _number(node: Any, *names: str) -> float:
    for name in names:
        node = node.get(name) if isinstance(node, Mapping) else None
    single = isinstance(node, np.ndarray) and node.size == 1 and node.dtype.kind in "iuf"
    return float(node.item()) if single else 0.0
