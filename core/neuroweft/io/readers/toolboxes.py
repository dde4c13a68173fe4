"""MATLAB structures whose field names are a toolbox's format."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from neuroweft.arrays import Array
from neuroweft.errors import InputError
from neuroweft.io.readers.recording import (
    Continuous,
    Epochs,
    Recording,
    distinct,
    no_columns,
    padded,
)


def recognised(fields: Mapping[str, Any]) -> tuple[str, Recording] | None:
    """The field that holds the data, and the recording, if these fields make a known format."""
    if {"raster_data", "raster_labels"} <= fields.keys():
        return "raster_data", _raster(fields)
    names = "trial", "time", "label"
    if all(getattr(fields.get(name), "dtype", None) == np.dtype(object) for name in names):
        return "trial", _fieldtrip(fields)
    return None


def plain_values(column: Array) -> list[Any]:
    """The values of a vector or of a cell of single values; None for what is empty or larger."""
    return [np.asarray(item).item() if np.size(item) == 1 else None for item in column.flat]


def _raster(fields: Mapping[str, Any]) -> Epochs:
    """The Neural Decoding Toolbox's raster: one neuron's trials × milliseconds."""
    values, labels = fields["raster_data"], fields["raster_labels"]
    site = fields.get("raster_site_info", {})
    onset = np.ravel(site.get("alignment_event_time", 1))[0]
    single = {n: v for n, v in site.items() if isinstance(v, np.ndarray) and v.size == 1}
    table = pd.DataFrame({name: plain_values(column) for name, column in labels.items()})
    if len(table) != len(values):
        raise InputError(f"It has {len(table)} labels for {len(values)} trials.")
    return Epochs(
        values=values[:, None],
        table=table,
        times=(np.arange(values.shape[1]) + 1.5 - float(onset)) / 1000,
        channels=["1"],
        named=False,
        channel_table=pd.DataFrame({n: v.ravel() for n, v in single.items() if v.dtype != object}),
        kind="spikes" if (values == values.round()).all() and values.min() >= 0 else "other",
    )


def _fieldtrip(fields: Mapping[str, Any]) -> Recording:
    """FieldTrip's raw data: each trial has its own time axis, and all go on a common one."""
    trials, clocks = list(fields["trial"].flat), [clock.ravel() for clock in fields["time"].flat]
    channels = distinct(plain_values(fields["label"]))
    rate = (len(clocks[0]) - 1) / float(clocks[0][-1] - clocks[0][0])
    start = min(float(clock[0]) for clock in clocks)
    if len(trials) == 1:
        return Continuous(
            read=lambda first, last: trials[0][:, first:last],
            length=len(clocks[0]),
            rate=rate,
            start=start,
            channels=channels,
        )
    values, _ = padded(
        [
            np.pad(trial.astype(float), ((0, 0), (late, 0)), constant_values=np.nan)
            if (late := round((clock[0] - start) * rate))
            else trial
            for trial, clock in zip(trials, clocks, strict=True)
        ]
    )
    lengths = np.array([round((clock[-1] - start) * rate) + 1 for clock in clocks])
    table = no_columns(len(trials))
    info = fields.get("trialinfo")
    if isinstance(info, np.ndarray) and len(info) == len(trials) and info.dtype != object:
        table = pd.DataFrame(info).rename(columns=lambda index: f"trialinfo {index + 1}")
    return Epochs(
        values=values,
        table=table,
        times=start + np.arange(values.shape[2]) / rate,
        lengths=lengths if np.ptp(lengths) else None,
        channels=channels,
    )
