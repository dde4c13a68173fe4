"""Spikes that come in trials, but are timed on the clock of the whole session."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from neuroweft.errors import InputError
from neuroweft.io.choices import Choices, require
from neuroweft.io.mapping.vectors import columns_of
from neuroweft.io.readers.contents import Table
from neuroweft.io.readers.recording import Spikes
from neuroweft.wording import listed

_LEAST_TRIALS, _LEAST_SPIKES = 5, 3
_PROBLEM = "The spikes of each trial come after those of the last, as on a session's clock."


def from_own_zeros(spikes: Spikes, tables: Sequence[Table], choices: Choices) -> Spikes:
    """Count from an event in each trial. Otherwise no two trials would share a bin."""
    if not spikes.owners or spikes.observed or (spans := _spans(spikes)) is None:
        return spikes
    if choices.settings.cut == "whole":
        return spikes
    columns = {name: column for _, name, column in columns_of([Table("", spikes.table), *tables])}
    zeros = {
        name: column.to_numpy(float)
        for name, column in columns.items()
        if len(column) == len(spikes.table) and _lies_within(column, spans)
    }
    if not zeros:
        raise InputError(
            f"{_PROBLEM} Save each trial's start beside them, in the same unit, or set “cut” to"
            " “whole” to keep the times as they are."
        )
    question = f"{_PROBLEM} Time zero could be {listed(zeros, 'or', 5)}."
    name = choices.ask("events", question, next(iter(zeros)), list(zeros))
    require("time in each trial named", [name], zeros)
    choices.notes.add(f"Each trial's spikes were timed from its “{name}”.")
    pairs = zip(spikes.trains, spikes.owners, strict=True)
    return replace(spikes, trains=[train - zeros[name][owners] for train, owners in pairs])


def _spans(spikes: Spikes) -> pd.DataFrame | None:
    """The first and the last spike of each trial, if trials hardly ever overlap."""
    times = pd.Series(np.concatenate(spikes.trains)).groupby(np.concatenate(spikes.owners or ()))
    spans = times.agg(["min", "max", "size"]).sort_values("min")
    if len(spans) < _LEAST_TRIALS or spans["size"].median() < _LEAST_SPIKES:
        return None
    apart = spans["min"].to_numpy()[1:] > spans["max"].to_numpy()[:-1]
    return spans if apart.mean() > 0.9 else None


def _lies_within(column: pd.Series, spans: pd.DataFrame) -> bool:
    """Whether each value is nearer to its trial's spikes than trials usually are to each other."""
    if column.dtype.kind not in "iuf" or column.isna().any():
        return False
    values, period = column.to_numpy(float)[spans.index], spans["min"].diff().median()
    return bool(((values > spans["min"] - period) & (values < spans["max"] + period)).mean() > 0.9)
