"""Trials: what every import produces and every analysis takes."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from neuroweft.arrays import Array
from neuroweft.data import checks, mne_objects
from neuroweft.data.display import as_html, as_line
from neuroweft.errors import InputError

if TYPE_CHECKING:
    import pandas as pd
    import xarray

Kind = Literal["spikes", "emg", "eeg", "calcium", "other"]
CYCLE = "% of cycle"
"""The ``time_unit`` of trials whose end joins their start."""
_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")


class Trials:
    """Equally long trials of the same channels, and what is known of both.

    Parameters
    ----------
    data : (trial, channel, time), NaN where missing; or MNE's epochs, which bring the rest along
    times : bin centres in ``time_unit``; without them, time is counted in bins
    channels : a distinct name for each channel
    table : columns with one value per trial, such as labels and groups
    channel_table : columns with one value per channel, such as its area or position
    behaviour : by name, signals of (trial, time) on the bins of the data
    origins : each trial's ``source``, and its ``start`` and ``stop`` there, in seconds or else in
        samples; NaN where unknown. They are apart from ``table``, since they are no labels.
    name : what to call the recording, such as its file's name
    kind : what was recorded
    unit : of the values, such as "spikes per bin"
    time_unit : "s", unless time was normalised ("% of cycle") or is unknown ("bins")
    lookahead : how far a two-way filter has carried information backwards, in ``time_unit``
    notes : sentences on what the import found and did, for the user and the methods paragraph
    peaks : (trial, channel), what each was divided by, if that differs between trials
    phases : where time was normalised phase by phase, the event that starts each and its mean
        place, in percent of the trial. ``times`` give each phase an equal share; figures do not.

    ``signed`` tells whether any value is negative.

    Examples
    --------
    >>> side, area = ["left", "right"] * 10, ["V1", "V1", "M1"]
    >>> trials = Trials(np.ones((20, 3, 50)), table={"side": side}, channel_table={"area": area})
    >>> trials[trials.table["side"] == "left"]
    <Trials: 10 trials × 3 channels × 50 bins; table: side; channel_table: area>
    """

    # ``signed`` is a slot so that ``vars(trials)`` holds the arguments and nothing else.
    __slots__ = ("__dict__", "__weakref__", "signed")

    def __init__(
        self,
        data: ArrayLike,
        times: ArrayLike | None = None,
        channels: Sequence[str] | None = None,
        table: checks.Columns = None,
        *,
        channel_table: checks.Columns = None,
        behaviour: Mapping[str, ArrayLike] | None = None,
        origins: checks.Columns = None,
        name: str = "",
        kind: Kind = "other",
        unit: str = "",
        time_unit: str = "s",
        lookahead: float = 0.0,
        notes: Sequence[str] = (),
        peaks: Array | None = None,
        phases: Sequence[tuple[str, float]] = (),
    ) -> None:
        if mne_objects.are_epochs(data):
            epochs: Any = data
            picks, known = mne_objects.signal_channels(epochs)
            data = epochs.get_data(picks)  # first, since it may drop bad epochs
            times = epochs.times if times is None else times
            channels = known["channels"] if channels is None else channels
            table = mne_objects.event_columns(epochs) if table is None else table
            channel_table = known["channel_table"] if channel_table is None else channel_table
            kind, unit = known["kind"] if kind == "other" else kind, unit or known["unit"]
            notes = (*notes, *mne_objects.doubtful_channels(known))
        elif hasattr(data, "dims"):
            raise InputError(
                "An xarray’s names and coordinates would be lost. Pass its values as (trial, "
                "channel, time), with its times, channels and table."
            )
        self.data, self.signed = checks.checked_data(data)
        n_trials, n_channels, n_bins = self.data.shape
        self.times = checks.checked_times(times, n_bins)
        self.channels = checks.checked_channels(channels, n_channels)
        self.table = checks.checked_table(table, n_trials, "trial")
        self.channel_table = checks.checked_table(channel_table, n_channels, "channel")
        self.behaviour = checks.checked_behaviour(behaviour, (n_trials, n_bins))
        self.origins = checks.checked_origins(origins, n_trials)
        self.name = name
        self.kind = kind
        self.unit = unit
        self.time_unit = "bins" if times is None else time_unit
        self.lookahead = lookahead
        self.notes = tuple(notes)
        self.peaks = peaks
        self.phases = checks.checked_phases(phases)

    def __len__(self) -> int:
        return len(self.data)

    def __getitem__(self, rows: ArrayLike | slice) -> Trials:
        return self.take(rows)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        return np.array(self.data, dtype, copy=copy)

    def __repr__(self) -> str:
        return as_line(vars(self))

    def _repr_html_(self) -> str:
        return as_html(vars(self))

    @property
    def cyclic(self) -> bool:
        """Whether the last bin is followed by the first, as in a gait cycle."""
        return self.time_unit == CYCLE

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
        names = tuple(class_name(value) for value in values)
        if values.dtype != "category" and all(map(_NUMBER.fullmatch, names)):  # "45" before "135"
            order = np.argsort([float(name) for name in names], kind="stable")
            codes, names = np.append(order.argsort(), -1)[codes], tuple(names[n] for n in order)
        return codes, names

    def replace(self, **changes: Any) -> Trials:
        """The same trials with some arguments changed. Arrays are shared, not copied.

        With other ``data``, the channel table follows the channels' names and behaviour the times.
        What no longer fits is dropped, and data with a ``table`` of their own are other trials.
        """
        fitting = self._fitting(changes) if "data" in changes else {}
        return Trials(**{**vars(self), **fitting, **changes})

    def _fitting(self, changes: Mapping[str, Any]) -> dict[str, Any]:
        fitting: dict[str, Any] = {"peaks": None}
        if "channels" in changes and "channel_table" not in changes:
            rows = _places(changes["channels"], self.channels)
            fitting["channel_table"] = None if rows is None else self.channel_table.iloc[rows]
        if "times" in changes:
            bins = _places(changes["times"], self.times)
            signals = self.behaviour.items()
            fitting["behaviour"] = None if bins is None else {n: s[:, bins] for n, s in signals}
        if changes.get("time_unit", self.time_unit) != self.time_unit:
            fitting["phases"] = ()
        if "table" in changes or len(changes["data"]) != len(self):
            fitting |= {"behaviour": None, "origins": None}
        return fitting

    def take(self, rows: ArrayLike | slice) -> Trials:
        """The trials at this index, slice or list of indices, or where this mask is true."""
        rows = _indices(rows, len(self))
        return self.replace(
            data=self.data[rows],
            table=self.table.iloc[rows],
            behaviour={name: signal[rows] for name, signal in self.behaviour.items()},
            origins=self.origins.iloc[rows],
            peaks=None if self.peaks is None else self.peaks[rows],
        )

    def take_channels(self, rows: ArrayLike | slice) -> Trials:
        """The channels at this index, slice or list of indices, or where this mask is true."""
        rows = _indices(rows, len(self.channels))
        return self.replace(
            data=self.data.take(rows, axis=1),
            channels=[self.channels[row] for row in rows.tolist()],
            channel_table=self.channel_table.iloc[rows],
            peaks=None if self.peaks is None else self.peaks[:, rows],
        )

    def to_xarray(self) -> xarray.DataArray:
        """The data as (trial, channel, time), with the tables and behaviour as coordinates.

        A name that is taken gets its part's name before it, as in "table_trial".
        """
        import xarray

        axes = "trial", "channel", "time"
        coords: dict[str, Any] = {
            "trial": np.arange(len(self)),
            "channel": self.channels,
            "time": ("time", self.times, {"units": self.time_unit}),
        }
        along = {"table": "trial", "channel_table": "channel", "behaviour": ("trial", "time")}
        for part, dims in {**along, "origins": "trial"}.items():
            for name, values in getattr(self, part).items():
                coords[f"{part}_{name}" if name in coords else name] = dims, np.asarray(values)
        attrs = {"kind": self.kind, "units": self.unit}
        return xarray.DataArray(self.data, coords, axes, self.name or None, attrs)


def _indices(rows: ArrayLike | slice, count: int) -> Array:
    if not isinstance(rows, slice):
        checks.check_unsorted(rows)
        rows = np.asarray(None if isinstance(rows, tuple) else rows)
        if not rows.size:
            rows = rows.astype(int)
        if rows.ndim > 1 or rows.dtype.kind not in "biu":
            raise InputError(
                "Choose by an index, a slice, a list of indices or a mask. Columns are in"
                " trials.table, and values in trials.data."
            )
    return np.arange(count)[rows].ravel()


def _places(wanted: ArrayLike | None, present: ArrayLike) -> list[int] | None:
    """Where each is among those present, if all are."""
    places = {item: place for place, item in enumerate(np.ravel(present).tolist())}
    items = np.ravel(np.asarray(wanted)).tolist()
    return [places[item] for item in items] if places.keys() >= set(items) else None


def class_name(value: object) -> str:
    """A label as the user would write it: MATLAB's 3.0 is class "3"."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value)


def as_trial_array(data: ArrayLike) -> Array:
    """Check that ``data`` is (trial, channel, time), and give it a wide enough float type."""
    return checks.checked_data(data)[0]
