"""The three forms that a recording takes once the role of each of its parts is known."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from string import ascii_uppercase
from typing import TypeAlias

import numpy as np
import pandas as pd

from neuroweft.arrays import Array
from neuroweft.chunks import slices
from neuroweft.data.trials import Kind
from neuroweft.io.readers.limits import VALUES_PER_STEP, check_trials
from neuroweft.tasks import Progress, Task

Stretch: TypeAlias = Callable[[int, int], Array]
"""Reads the samples from one index up to another, as (channel, time)."""
ACQUIRED = "acquired sample"
"""A column of events that counts samples from the amplifier's start, not from the file's."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Channels:
    """``quality`` is the verdict by which channels are kept; ``named`` is False for mere numbers.

    ``channel_table`` has a row for each channel, unless it has no columns. ``invalid`` holds the
    (stretch, 2) times, in seconds on the recording's clock, that the file marks as bad. One of no
    length is a seam, where the recording was cut and joined. No trial may reach across either.
    """

    channels: Sequence[str]
    named: bool = True
    channel_table: pd.DataFrame = field(default_factory=pd.DataFrame)
    quality: Sequence[str] = ()
    kind: Kind = "other"
    unit: str = ""
    invalid: Array | None = None


@dataclass(frozen=True, kw_only=True, eq=False)
class Continuous(Channels):
    """Evenly sampled signals, which may stay on disk until a stretch of them is read.

    ``start`` is the time of the first sample, and ``clock`` that of every sample where the file
    gives it, in seconds. ``marker`` has a row for each sample; its first column marks events.
    ``first_sample`` is the number that the amplifier gave the first sample; see ``ACQUIRED``.
    """

    read: Stretch
    length: int
    rate: float | None = None
    start: float = 0.0
    clock: Array | None = None
    marker: pd.DataFrame | None = None
    neuropil: Stretch | None = None
    first_sample: int = 0

    def __str__(self) -> str:
        return f"{len(self.channels):,} channels × {self.length:,} samples"


@dataclass(frozen=True, kw_only=True, eq=False)
class Epochs(Channels):
    """Signals in trials: ``values`` is (trial, channel, time), and NaN past ``lengths``.

    Each signal of ``behaviour`` is (trial, time), and may run on past the last bin of ``values``.
    """

    values: Array
    table: pd.DataFrame
    times: Array | None = None
    time_unit: str = "s"
    lengths: Array | None = None
    behaviour: Mapping[str, Array] = field(default_factory=dict)
    origins: pd.DataFrame = field(default_factory=pd.DataFrame)

    def __str__(self) -> str:
        n_trials, n_channels, n_samples = self.values.shape
        channels = f" × {n_channels:,} channels" * (n_channels > 1)
        return f"{n_trials:,} trials{channels} × {n_samples:,} samples"


@dataclass(frozen=True, kw_only=True, eq=False)
class Spikes(Channels):
    """Each unit's spike times.

    In a continuous recording each train is sorted. In one that comes in trials, ``owners`` gives
    each spike's row of ``table``. ``seconds`` is the length of the times' unit, where known.
    ``observed`` holds each unit's (interval, 2) stretches of recording, where known.
    """

    trains: Sequence[Array]
    owners: Sequence[Array] | None = None
    table: pd.DataFrame = field(default_factory=pd.DataFrame)
    seconds: float | None = None
    observed: Sequence[Array] | None = None
    kind: Kind = "spikes"

    def __str__(self) -> str:
        return f"{sum(map(len, self.trains)):,} spike times of {len(self.trains):,} units"

    def span(self) -> tuple[float, float]:
        ends = [end(train) for train in self.trains if len(train) for end in (np.min, np.max)]
        return float(min(ends, default=0.0)), float(max(ends, default=0.0))


Recording: TypeAlias = Continuous | Epochs | Spikes


def numbered(count: int) -> list[str]:
    return [str(number) for number in range(1, count + 1)]


def distinct(names: Sequence[object]) -> list[str]:
    """The names as text, with a number after each repeat: "EMG", "EMG (2)"."""
    seen: dict[str, None] = {}
    for name in (str(name).strip() for name in names):
        candidate, count = name, 1
        while candidate in seen:
            count += 1
            candidate = f"{name} ({count})"
        seen[candidate] = None
    return list(seen)


def unalike(names: Sequence[str]) -> list[str]:
    """Names for a file's streams. Any that differ only in digits would pass for one series."""
    plain = [re.sub(r"[/*]", " ", name) for name in names]
    forms = [re.sub(r"\d+", "0", name) for name in plain]
    letters = ("".join(each) for size in (1, 3) for each in product(ascii_uppercase, repeat=size))
    pairs = zip(plain, forms, strict=True)
    return [f"{name} ({next(letters)})" if forms.count(form) > 1 else name for name, form in pairs]


def no_columns(n_trials: int) -> pd.DataFrame:
    return pd.DataFrame(index=pd.RangeIndex(n_trials))


def float_type(*types: np.dtype) -> np.dtype:
    return np.result_type(np.float32, *types)


def padded(trials: Sequence[Array]) -> tuple[Array, Array | None]:
    """(channel, time) arrays as one array, and their lengths if those differ."""
    lengths = np.array([trial.shape[1] for trial in trials])
    shape = len(trials), len(trials[0]), int(lengths.max())
    check_trials(shape)
    values = np.empty(shape, float_type(*{trial.dtype for trial in trials}))
    for row, trial in zip(values, trials, strict=True):
        row[:, : trial.shape[1]], row[:, trial.shape[1] :] = trial, np.nan
    return values, lengths if np.ptp(lengths) else None


def by_unit(units: Array, count: int, *columns: Array) -> Task[list[list[Array]]]:
    """Split each column of a list of spikes into one array for each unit number, in order."""
    pieces: list[list[list[Array]]] = [[] for _ in columns]
    for part in slices(len(units), VALUES_PER_STEP):
        numbers = units[part].astype(np.min_scalar_type(count))  # small integers sort fastest
        order = np.argsort(numbers, kind="stable")
        ends = np.cumsum(np.bincount(numbers, minlength=count))[:-1]
        for found, column in zip(pieces, columns, strict=True):
            found.append(np.split(column[part][order], ends))
        yield Progress(part.start / len(units))
    return [[np.concatenate(unit) for unit in zip(*found, strict=True)] for found in pieces]


def in_order(train: Array) -> Array:
    """A train's times, sorted and without the NaN that pads some files."""
    if (train[1:] >= train[:-1]).all() and np.isfinite(train[:1]).all():
        return train
    return np.sort(train[np.isfinite(train)])
