"""What the vectors and numbers beside an array are: its times, channel names, labels or rate."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from neuroweft.arrays import Array
from neuroweft.data.trials import class_name
from neuroweft.io.choices import Choices
from neuroweft.io.mapping.clocks import in_seconds, words
from neuroweft.io.readers.contents import Table
from neuroweft.io.readers.recording import distinct, numbered

TIME_NAMES = {"t", "time", "times", "timestamps", "timevec", "taxis", "tvec", "tt", "bin", "bins"}
CHANNEL_WORDS = {
    *("channel", "channels", "chan", "chans", "ch", "muscle", "muscles", "electrodes"),
    *("neurons", "units", "cells", "cluster", "chanlocs"),
}


def role_of(name: object, column: pd.Series) -> str:
    """The axis that a vector seems to run along: "time", "channel" or "trial"."""
    parts = words(name)
    if parts and parts[0] in TIME_NAMES and column.dtype.kind in "iuf" and _rises(column):
        return "time"
    return "channel" if CHANNEL_WORDS.intersection(parts) and column.is_unique else "trial"


def _rises(column: pd.Series) -> bool:
    return bool(column.is_monotonic_increasing and column.iloc[0] < column.iloc[-1])


def vectors(tables: Sequence[Table], role: str) -> list[pd.Series]:
    return [
        column
        for table in tables
        for name, column in table.frame.items()
        if role_of(_telling_name(str(name), column, table), column) == role
    ]


def _telling_name(name: str, column: pd.Series, table: Table) -> str:
    """EEG toolboxes call channel names "labels". Unlike classes, those never repeat."""
    if name.lower() not in ("label", "labels"):
        return name
    return f"{name} {table.name}" if column.dtype.kind in "biuf" else "channels"


def column_name(table: Table, name: str) -> str:
    """A matrix's columns are only numbered, so they take its name too."""
    return f"{table.name or 'column'} {name}" if name.isdigit() else name


def is_label(column: pd.Series) -> bool:
    return column.dtype.kind not in "f" or column.iloc[:5000].nunique() <= len(column[:5000]) / 2


def channels_from(
    count: int, tables: Sequence[Table], given: Sequence[str] | None = None
) -> dict[str, Any]:
    found = (list(v) for v in vectors(tables, "channel") if len(v) == count)
    names = given or next(found, None)
    if names is None:
        return {"channels": numbered(count), "named": False}
    return {"channels": distinct([class_name(name) for name in names])}


def times_from(count: int, tables: Sequence[Table], choices: Choices) -> Array | None:
    for column in vectors(tables, "time"):
        if len(column) == count:
            said = [word for word in words(column.name) if word not in ("bin", "bins")]  # no unit
            return in_seconds(column.to_numpy(float), " ".join(said), choices)
    return None


def stated_rate(scalars: dict[str, float]) -> float | None:
    """The sampling rate in a variable with a name such as "fs"."""
    names = {"fs", "sr", "srate", "sfreq", "fsample", "samplingrate", "samplerate", "framerate"}
    names |= {"samplingfrequency", "samplingfreq"}
    rates = {
        value
        for name, value in scalars.items()
        if "".join(words(name.rpartition("/")[2])).removesuffix("hz") in names
    }
    return rates.pop() if len(rates) == 1 and 0 < min(rates) < np.inf else None
