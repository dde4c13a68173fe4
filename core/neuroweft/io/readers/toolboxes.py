"""MATLAB structures whose field names are a toolbox's format."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from neuroweft.errors import InputError
from neuroweft.io.readers.fieldtrip import fieldtrip
from neuroweft.io.readers.nodes import plain_values as plain_values
from neuroweft.io.readers.recording import Epochs, Recording


def recognised(fields: Mapping[str, Any]) -> tuple[str, Recording] | None:
    """The field that holds the data, and the recording, if these fields make a known format."""
    if {"raster_data", "raster_labels"} <= fields.keys():
        return "raster_data", _raster(fields)
    return fieldtrip(fields)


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
