"""EEGLAB's .set files: a MAT file of any version, with the samples in it or in a .fdt file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from neuroweft.arrays import Array
from neuroweft.errors import InputError
from neuroweft.io.readers.channel_types import channel_types, kind_of, or_eeg, type_in
from neuroweft.io.readers.contents import Block, Contents, Table
from neuroweft.io.readers.limits import check_trials
from neuroweft.io.readers.marks import split_marks
from neuroweft.io.readers.matlab import variables
from neuroweft.io.readers.recording import Continuous, Epochs, distinct, numbered
from neuroweft.io.readers.toolboxes import plain_values
from neuroweft.tasks import Task

_VOLTS = 1e-6


def read_eeglab(path: Path) -> Task[Contents]:
    fields = yield from variables(path)
    fields = fields.get("EEG", fields)
    rate, start = (float(fields[name].item()) for name in ("srate", "xmin"))
    count, points, n_trials = (int(fields[name].item()) for name in ("nbchan", "pnts", "trials"))
    samples = _samples(path, fields["data"], (count, points * max(1, n_trials)))
    events, places = _records(fields.get("event")), _records(fields.get("chanlocs"))
    places = places if len(places) == count else pd.DataFrame()
    if "duration" in events:  # in samples, like the latency
        events["duration"] = pd.to_numeric(events["duration"], errors="coerce") / rate
    known = _described(places, count)
    if n_trials <= 1:
        tables, invalid = _marks(events, rate)
        signal = Continuous(
            read=lambda first, last: samples[:, first:last].astype(float) * _VOLTS,
            length=points,
            rate=rate,
            invalid=invalid,
            **known,
        )
        return Contents({"signal": signal}, tables)
    if not events.empty:  # of the events in an epoch, its own is the one at time zero
        epoch = events.pop("epoch").astype(int) - 1
        lag = (events.pop("latency") - 1 - epoch * points + start * rate).abs()
        events = events.loc[lag.groupby(epoch).idxmin()].set_index(np.unique(epoch))
    check_trials((n_trials, count, points))
    values = np.asarray(samples).T.reshape(n_trials, points, count).transpose(0, 2, 1)
    times = (round(start * rate) + np.arange(points)) / rate
    table = events.reindex(range(n_trials))
    epochs = Epochs(values=values * np.float64(_VOLTS), table=table, times=times, **known)
    return Contents({"epochs": epochs})


def _described(places: pd.DataFrame, count: int) -> dict[str, Any]:
    """Many files leave the types empty, or call every channel EEG."""
    names = distinct(list(places["labels"])) if "labels" in places else numbered(count)
    stated = [kind if isinstance(kind, str) else "" for kind in places.get("type", [""] * count)]
    told = zip(stated, channel_types(names), strict=True)
    types = [
        (named or said.lower()) if said.lower() in ("", "eeg") else type_in(said) or said.lower()
        for said, named in told
    ]
    types = or_eeg(types, names)
    table = places.drop(columns="labels", errors="ignore")
    return {
        "channels": names,
        "quality": types,
        "channel_table": table,
        "kind": "emg" if kind_of(types) == "emg" else "eeg",
        "unit": "V",
    }


def _marks(events: pd.DataFrame, rate: float) -> tuple[list[Table], Array | None]:
    """A boundary lies between two samples. Its duration is of what was cut out, and is gone."""
    if events.empty:
        return [], None
    seams = events["type"].isin(("boundary", -99, "-99")).to_numpy()
    places = events.pop("latency").to_numpy(float) - 1
    events.insert(0, "onset", np.where(seams, np.ceil(places), places) / rate)
    if "duration" in events:
        events["duration"] = events["duration"].mask(seams)
    return split_marks("", events, "type", seams)


def _samples(path: Path, data: Array | Block, shape: tuple[int, int]) -> Any:
    """All samples as (channel, time), with one epoch after another."""
    if isinstance(data, Block):
        return data.values
    if data.dtype.kind == "U":
        named = path.with_name(Path(str(data.item()).replace("\\", "/")).name)
        beside = named if named.is_file() else path.with_suffix(".fdt")  # after renaming both
        if not beside.is_file():
            raise InputError(f"Its samples are in {named.name}. Put that file beside it.")
        data = np.asarray(np.memmap(beside, "<f4", "r"))
    return data.reshape(shape, order="F")


def _records(fields: Any) -> pd.DataFrame:
    """An array of structs as a table of the fields that hold single values."""
    if not isinstance(fields, Mapping):
        return pd.DataFrame()
    columns = {n: plain_values(c) for n, c in fields.items() if isinstance(c, np.ndarray)}
    return pd.DataFrame({n: pd.Series(c) for n, c in columns.items()}).dropna(axis=1, how="all")
