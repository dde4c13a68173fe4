"""EEGLAB's .set files: a MAT file of any version, with the samples in it or in a .fdt file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from neuroweft.arrays import Array
from neuroweft.errors import InputError
from neuroweft.io.readers.contents import Block, Contents, event_table
from neuroweft.io.readers.limits import check_trials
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
    described: dict[str, Any] = {
        "channels": distinct(list(places["labels"])) if "labels" in places else numbered(count),
        "quality": [
            kind.lower() if isinstance(kind, str) else "eeg" for kind in places.get("type", ())
        ],
        "channel_table": places.drop(columns="labels", errors="ignore"),
        "kind": "eeg",
        "unit": "V",
    }
    if n_trials <= 1:
        signal = Continuous(
            read=lambda first, last: samples[:, first:last].astype(float) * _VOLTS,
            length=points,
            rate=rate,
            **described,
        )
        if events.empty:
            return Contents({"signal": signal})
        events.insert(0, "onset", (events.pop("latency") - 1) / rate)
        return Contents({"signal": signal}, [event_table("", events, "type")])
    if not events.empty:  # of the events in an epoch, its own is the one at time zero
        epoch = events.pop("epoch").astype(int) - 1
        lag = (events.pop("latency") - 1 - epoch * points + start * rate).abs()
        events = events.loc[lag.groupby(epoch).idxmin()].set_index(np.unique(epoch))
    check_trials((n_trials, count, points))
    values = np.asarray(samples).T.reshape(n_trials, points, count).transpose(0, 2, 1)
    times = (round(start * rate) + np.arange(points)) / rate
    table = events.reindex(range(n_trials))
    epochs = Epochs(values=values * np.float64(_VOLTS), table=table, times=times, **described)
    return Contents({"epochs": epochs})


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
