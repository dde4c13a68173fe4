"""What the vectors and numbers beside an array are: its times, channel names, labels or rate."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from neuroweft.io import roles
from neuroweft.io.mapping.clocks import words
from neuroweft.io.mapping.names import are_electrodes
from neuroweft.io.readers.contents import Table, child_path

TIME_NAMES = {"t", "time", "times", "timestamps", "timevec", "taxis", "tvec", "tt", "bin", "bins"}
CHANNEL_WORDS = {
    *("channel", "channels", "chan", "chans", "ch", "muscle", "muscles", "electrodes"),
    *("neurons", "units", "cells", "cluster", "chanlocs"),
}
PLACE_WORDS = {"area", "areas", "region", "regions", "depth", "depths", "roi", "rois", "electrode"}
UNIT_WORDS = {"neuron", "unit", "cell", "quality"}
"""These may describe channels, but a "cell type" may also be a condition."""
_RATE_NAMES = {"fs", "sr", "srate", "sfreq", "fsample", "samplingrate", "samplerate", "framerate"}
_RATE_NAMES |= {"samplingfrequency", "samplingfreq", "samplefreq", "sampfreq", "samprate", "fps"}


def role_of(name: object, column: pd.Series) -> str:
    """The axis that a vector seems to run along: "time", "channel" or "trial"."""
    parts = words(name)
    if parts and parts[0] in TIME_NAMES and column.dtype.kind in "iuf" and _rises(column):
        return "time"
    return "channel" if CHANNEL_WORDS.intersection(parts) and column.is_unique else "trial"


def _rises(column: pd.Series) -> bool:
    return bool(column.is_monotonic_increasing and column.iloc[0] < column.iloc[-1])


def role_in(table: Table, name: str) -> str:
    """The role that the user gave a column, or else the one that its name suggests."""
    if name in table.roles:
        return table.roles[name]
    column = table.frame[name]
    if (role := role_of(_telling_name(str(name), column, table), column)) != "trial":
        return role
    said = words(column_name(table, name))
    return roles.CHANNEL_COLUMN if (CHANNEL_WORDS | PLACE_WORDS) & {*said} else roles.LABEL


def columns_of(tables: Sequence[Table]) -> Iterator[tuple[Table, str, pd.Series]]:
    return ((table, name, column) for table in tables for name, column in table.frame.items())


def _telling_name(name: str, column: pd.Series, table: Table) -> str:
    """EEG toolboxes call channel names "labels". Unlike classes, those never repeat."""
    if column.dtype.kind not in "biuf" and len(column) > 2 and are_electrodes(map(str, column)):
        return "channels"
    if name.lower() not in ("label", "labels"):
        return name
    return f"{name} {table.name}" if column.dtype.kind in "biuf" else "channels"


def column_name(table: Table, name: str) -> str:
    """A matrix's columns are only numbered, so they take its name too."""
    return f"{table.name or 'column'} {name}" if name.isdigit() else name


def path_of(table: Table, name: str) -> str:
    return child_path(table.name, name)


def is_label(column: pd.Series) -> bool:
    return column.dtype.kind not in "f" or column.iloc[:5000].nunique() <= len(column[:5000]) / 2


def marks_samples(column: pd.Series) -> bool:
    """Whether a vector rests at 0, and leaves it now and then."""
    if column.dtype.kind not in "biuf" or len(column) < 100:
        return False
    values = column.to_numpy()
    starts = np.flatnonzero(values[1:] != values[:-1]) + 1
    return bool(np.count_nonzero(values[starts] == 0) > 1 and len(starts) < len(values) / 10)


def names_rate(path: str) -> bool:
    return "".join(words(path.rpartition("/")[2])).removesuffix("hz") in _RATE_NAMES


def stated_rate(scalars: Mapping[str, float], variable: str) -> str | None:
    """The number with a name such as "fs" that lies nearest to a variable, if those agree."""
    found = list(filter(names_rate, scalars))
    for home in f"{variable} attributes", variable.rpartition("/")[0]:
        if near := [name for name in found if name.rpartition("/")[0] == home]:
            found = near
            break
    rates = {scalars[name] for name in found}
    return found[0] if len(rates) == 1 and 0 < min(rates) < np.inf else None
