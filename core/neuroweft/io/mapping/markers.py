"""Events that are marked sample by sample: a column of codes, or a column of ones for each kind."""

from dataclasses import replace

import numpy as np
import pandas as pd

from neuroweft.arrays import Array
from neuroweft.chunks import slices
from neuroweft.io.choices import Choices, require
from neuroweft.io.mapping.columns import is_numeric
from neuroweft.io.readers.cells import NAMES_OR_BLANKS
from neuroweft.io.readers.limits import VALUES_PER_STEP
from neuroweft.io.readers.recording import Continuous
from neuroweft.tasks import Progress, Task

_GLANCE = 100_000
_MOST_SEARCHED = 50_000_000
"""In values. A larger recording is not read whole on the chance that a channel is a marker."""


def runs_of(marker: pd.DataFrame) -> pd.DataFrame:
    """A row for each run of the first column other than 0 or empty, from its start to its stop."""
    codes, values = marker.iloc[:, 0].factorize()
    starts = np.flatnonzero(np.diff(codes, prepend=-2))
    stops = np.append(starts[1:], len(codes))
    idle = [-1, *(code for code, value in enumerate(values) if value in (0, "0"))]
    if not np.isin(codes[starts], idle).any():  # R writes NA between events
        idle += [code for code, value in enumerate(values) if value in NAMES_OR_BLANKS]
    marked = ~np.isin(codes[starts], idle)
    frame = marker.iloc[starts[marked]].reset_index(drop=True)
    if frame.columns[0].isdigit() or frame.columns[0] in ("start", "stop"):
        frame = frame.rename(columns={frame.columns[0]: "label"})
    return frame.assign(start=starts[marked], stop=stops[marked])


def runs_of_ones(columns: pd.DataFrame, *, each_row: bool = False) -> pd.DataFrame:
    """The runs of all these columns, each of which names its kind."""
    found = []
    for name, column in columns.items():
        on = column.to_numpy(float, na_value=0) > 0
        if each_row:
            starts = stops = np.flatnonzero(on)
        else:
            starts, stops = stretches(on)
        found.append(pd.DataFrame({"event": str(name), "start": starts, "stop": stops}))
    return pd.concat(found).sort_values("start", kind="stable", ignore_index=True)


def stretches(on: Array) -> tuple[Array, Array]:
    """Where each run of True starts, and where it has stopped."""
    changes = np.flatnonzero(np.diff(on, prepend=False, append=False))
    return changes[::2], changes[1::2]


def is_switch(column: pd.Series) -> bool:
    """Whether a column holds nothing but zero and one other level, as a TTL line does."""
    if not is_numeric(column) or column.iloc[:1000].nunique() > 2:
        return False
    values = column.to_numpy(float, na_value=0)
    high = values.max(initial=0)
    return bool(high > 0 and (values == 0).any() and ((values == 0) | (values == high)).all())


def is_stepwise(column: pd.Series) -> bool:
    """Whether a column holds a few codes, and mostly stays as it is."""
    glance = column.iloc[:_GLANCE]
    if glance.nunique() > 100 or (is_numeric(glance) and (glance.dropna() % 1).any()):
        return is_switch(column) and _changes(column) <= len(column) / 4
    return 2 <= _changes(column) <= len(column) / 4


def _changes(column: pd.Series) -> int:
    return int(np.count_nonzero(np.diff(column.factorize()[0])))


def channel_values(signal: Continuous, rows: list[int]) -> Task[Array]:
    pieces = []
    for part in slices(signal.length, VALUES_PER_STEP / len(signal.channels)):
        pieces.append(signal.read(part.start, min(part.stop, signal.length))[rows])
        yield Progress(part.start / signal.length, "Finding events")
    return np.hstack(pieces)


def stepwise_channels(signal: Continuous) -> Task[pd.DataFrame]:
    """The channels that hold codes, among others that hold measurements."""
    count = len(signal.channels)
    if count < 2 or signal.length * count > _MOST_SEARCHED:
        return pd.DataFrame()
    glance = np.nan_to_num(signal.read(0, min(signal.length, max(2, VALUES_PER_STEP // count))))
    still = (np.diff(glance) != 0).mean(axis=1) <= 0.25
    whole = (glance % 1 == 0).all(axis=1)
    switched = ((glance == 0) | (glance == glance.max(axis=1, keepdims=True))).all(axis=1)
    switched &= (np.diff(glance) > 0).sum(axis=1) > 1  # one blip may be a quiet cell's
    coded = still & (whole | switched)
    counts = whole.all() and glance.min() >= 0 and (glance == 0).any(axis=1).mean() > 0.5
    if counts or coded.all() or not 0 < coded.sum() <= 16:
        return pd.DataFrame()
    rows = np.flatnonzero(coded).tolist()
    values = yield from channel_values(signal, rows)
    frame = pd.DataFrame(values.T, columns=[signal.channels[row] for row in rows])
    return frame[[name for name in frame if is_stepwise(frame[name])]]


def _with_labels(name: str, beside: dict[str, pd.Series]) -> pd.DataFrame:
    """A marker, and the vectors that change only when it does."""
    held = np.diff(beside[name].factorize()[0]) == 0
    labels = {
        other: column.to_numpy()
        for other, column in beside.items()
        if is_stepwise(column) and not np.diff(column.factorize()[0])[held].any()
    }
    return pd.DataFrame({name: beside[name].to_numpy()} | labels)


def with_marker(
    signal: Continuous, beside: dict[str, pd.Series], choices: Choices
) -> Task[tuple[Continuous, tuple[str, ...]]]:
    """Give a signal the marker that was named, and say which channel that is, if it is one.

    ``beside`` holds the vectors that have a value for each sample.
    """
    name, options = choices.settings.marker_column, [*beside, *signal.channels]
    if name is None or name == "auto":
        return signal, ()
    if signal.marker is not None and "marker_column" in choices.offers and name not in options:
        return signal, ()  # a table has taken it from its own columns
    choices.pick("marker_column", options=options)
    require("channel or vector", [name], options)
    if name in beside:
        return replace(signal, marker=_with_labels(name, beside)), ()
    values = yield from channel_values(signal, [list(signal.channels).index(name)])
    return replace(signal, marker=pd.DataFrame({name: values[0]})), (name,)
