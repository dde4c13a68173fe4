"""What lies beside an array and describes its channels, or what the subject did meanwhile."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from neuroweft.arrays import Array
from neuroweft.data.trials import class_name
from neuroweft.io.mapping.clocks import words
from neuroweft.io.mapping.events import names_events
from neuroweft.io.mapping.vectors import CHANNEL_WORDS, TIME_NAMES, column_name
from neuroweft.io.readers.contents import Block, Source, Table
from neuroweft.io.readers.recording import Continuous, Epochs, Recording, distinct

_OF_CHANNELS = CHANNEL_WORDS | {"area", "areas", "region", "regions", "depth", "roi", "rois"}
_OF_CHANNELS |= {"neuron", "unit", "cell", "electrode", "quality"}


def channel_columns(recording: Recording, tables: Sequence[Table]) -> pd.DataFrame:
    """The vectors with a value per channel. Where the length is no proof, the name must say so."""
    count = len(recording.channels)
    others = [recording.length if isinstance(recording, Continuous) else len(recording.table)]
    others += recording.values.shape[2:] if isinstance(recording, Epochs) else ()
    found = [
        (column_name(table, name), column.reset_index(drop=True))
        for table in tables
        if len(table.frame) == count
        for name, column in table.frame.items()
        if not (count in others or names_events(table))
        or _OF_CHANNELS.intersection(words(f"{table.name} {name}"))
        if distinct([class_name(value) for value in column]) != list(recording.channels)
    ]
    names = distinct([name for name, _ in found])
    return pd.DataFrame(dict(zip(names, (column for _, column in found), strict=True)))


def behaviour_arrays(epochs: Epochs, name: str, sources: Mapping[str, Source]) -> dict[str, Array]:
    """The matrices of trial × time, either way round, beside the variable of this name."""
    n_trials, n_channels, n_samples = epochs.values.shape
    if n_channels in (1, n_trials, n_samples):  # they could be other channels, or averages
        return {}
    found = {}
    for other, source in sources.items():
        leaf = other.rpartition("/")[2]
        if not isinstance(source, Block) or owner_of(other) != owner_of(name):
            continue
        shape, clock = source.values.shape, TIME_NAMES.intersection(words(leaf)[:1])
        if shape in ((n_trials, n_samples), (n_samples, n_trials)) and not clock:
            values = np.asarray(source.values).astype(float)
            values[np.isinf(values)] = np.nan
            found[other if leaf in found else leaf] = values if shape[0] == n_trials else values.T
    return found


def owner_of(name: str) -> str:
    """The start of a variable's name that numbers its person or session, if any does."""
    found = re.match(r".*\d[^/]*(?=/)", name)
    return found[0] if found else ""
