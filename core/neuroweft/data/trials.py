"""Trials: what every import produces and every analysis takes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from neuroweft.arrays import Array
from neuroweft.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

Kind = Literal["spikes", "emg", "eeg", "calcium", "other"]


class Trials:
    """Equally long trials of the same channels, and a table that describes them.

    Parameters
    ----------
    data : (trial, channel, time), NaN where missing
    times : bin centres in ``time_unit``; without them, time is counted in bins
    channels : a distinct name for each channel
    table : columns with one value per trial, such as labels and groups
    name : what to call the recording, such as its file's name
    kind : what was recorded
    unit : of the values, such as "spikes per bin"
    time_unit : "s", unless time was normalised ("% of cycle") or is unknown ("bins")
    lookahead : how far a two-way filter has carried information backwards, in ``time_unit``
    notes : sentences on what the import found and did, for the user and the methods paragraph
    peaks : (trial, channel), what each was divided by, if that differs between trials

    ``signed`` tells whether any value is negative.
    """

    # ``signed`` is a slot so that ``vars(trials)`` holds the arguments and nothing else.
    __slots__ = ("__dict__", "__weakref__", "signed")

    def __init__(
        self,
        data: ArrayLike,
        times: ArrayLike | None = None,
        channels: Sequence[str] | None = None,
        table: Mapping[str, ArrayLike] | pd.DataFrame | None = None,
        *,
        name: str = "",
        kind: Kind = "other",
        unit: str = "",
        time_unit: str = "s",
        lookahead: float = 0.0,
        notes: Sequence[str] = (),
        peaks: Array | None = None,
    ) -> None:
        self.data, self.signed = _checked_data(data)
        n_trials, n_channels, n_bins = self.data.shape
        self.times = _checked_times(times, n_bins)
        self.channels = _checked_channels(channels, n_channels)
        self.table = _checked_table({} if table is None else table, n_trials)
        self.name = name
        self.kind = kind
        self.unit = unit
        self.time_unit = "bins" if times is None else time_unit
        self.lookahead = lookahead
        self.notes = tuple(notes)
        self.peaks = peaks

    def __len__(self) -> int:
        return len(self.data)

    def __repr__(self) -> str:
        return "<Trials: {} trials × {} channels × {} bins>".format(*self.data.shape)

    @property
    def bin_width(self) -> float:
        """The usual spacing of ``times``; 1 if there is a single bin."""
        return float(np.median(np.diff(self.times))) if len(self.times) > 1 else 1.0

    def column(self, name: str) -> pd.Series:
        """A column of the table, or an error that lists those there are."""
        if name not in self.table:
            present = ", ".join(f"“{column}”" for column in self.table) or "none"
            raise InputError(f"The trials have no column “{name}”. Their columns: {present}.")
        return self.table[name]

    def classes(self, name: str) -> tuple[Array, tuple[str, ...]]:
        """Each trial's class number (-1 where the label is missing), and the sorted class names."""
        codes, values = self.column(name).factorize(sort=True)
        return codes, tuple(class_name(value) for value in values)

    def replace(self, **changes: Any) -> Trials:
        """The same trials with some arguments changed. Arrays are shared, not copied."""
        if "data" in changes:
            changes.setdefault("peaks", None)
        return Trials(**{**vars(self), **changes})

    def take(self, rows: ArrayLike) -> Trials:
        """The trials at these indices, or where this mask is true."""
        rows = np.asarray(rows)
        peaks = None if self.peaks is None else self.peaks[rows]
        return self.replace(data=self.data[rows], table=self.table.iloc[rows], peaks=peaks)


def class_name(value: object) -> str:
    """A label as the user would write it: MATLAB's 3.0 is class "3"."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value)


def as_trial_array(data: ArrayLike) -> Array:
    """Check that ``data`` is (trial, channel, time), and give it a wide enough float type."""
    return _checked_data(data)[0]


def _checked_data(data: ArrayLike) -> tuple[Array, bool]:
    try:
        array = np.asarray(data)
    except ValueError as error:
        raise InputError("The trials differ in size. Pad the shorter ones with NaN.") from error
    if array.dtype.kind not in "biuf":
        raise InputError(f"The data must be real numbers, but its type is {array.dtype}.")
    if array.ndim != 3:
        raise InputError(
            f"The data must have three axes (trial, channel, time), but its shape is {array.shape}."
        )
    if array.size == 0:
        raise InputError(f"The data is empty: its shape is {array.shape}.")
    if isinstance(data, np.ma.MaskedArray):
        array = np.where(np.ma.getmaskarray(data), np.nan, array)
    array = np.ascontiguousarray(array, np.result_type(array.dtype, np.float32))
    extremes = np.fmin.reduce(array, axis=None), np.fmax.reduce(array, axis=None)
    if np.isnan(extremes).all():
        raise InputError("Every value of the data is missing (NaN).")
    if np.isinf(extremes).any():
        raise InputError("The data has infinite values. Mark values that are missing with NaN.")
    return array, bool(extremes[0] < 0)


def _checked_times(times: ArrayLike | None, n_bins: int) -> Array:
    if times is None:
        return np.arange(n_bins, dtype=float)
    centres = np.asarray(times, dtype=float).ravel()
    if len(centres) != n_bins:
        raise InputError(f"There are {len(centres)} times for {n_bins} time bins.")
    if not (np.isfinite(centres).all() and (np.diff(centres) > 0).all()):
        raise InputError("The times must be numbers that increase from each bin to the next.")
    return centres


def _checked_channels(channels: Sequence[str] | None, n_channels: int) -> list[str]:
    if channels is None:
        return [str(number) for number in range(1, n_channels + 1)]
    names = [str(name) for name in channels]
    if len(names) != n_channels:
        raise InputError(f"There are {len(names)} channel names for {n_channels} channels.")
    if len(set(names)) < n_channels:
        repeated = next(name for name in names if names.count(name) > 1)
        raise InputError(f"Several channels are named “{repeated}”. Give each its own name.")
    return names


def _checked_table(table: Mapping[str, ArrayLike] | pd.DataFrame, n_trials: int) -> pd.DataFrame:
    import pandas as pd  # slow to import, and the window opens without it

    columns = {}
    for name, values in table.items():
        shape = np.shape(values)
        if len(shape) != 1:
            raise InputError(f"“{name}” needs one value per trial, but its shape is {shape}.")
        if shape[0] != n_trials:
            raise InputError(f"“{name}” has {shape[0]} values, but there are {n_trials} trials.")
        columns[str(name)] = pd.Series(values).reset_index(drop=True)
    return pd.DataFrame(columns, index=pd.RangeIndex(n_trials))
