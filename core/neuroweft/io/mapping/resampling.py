"""Put signals with uneven time stamps, or with clocks of their own, on one even clock."""

from dataclasses import replace

import numpy as np
import pandas as pd

from neuroweft.arrays import Array
from neuroweft.io.choices import Choices
from neuroweft.io.mapping.clocks import clocked
from neuroweft.io.readers.recording import Continuous

_STRIDE = 50


def evenly(signal: Continuous, clock: Array, choices: Choices) -> Continuous:
    """A signal at the rate of its time stamps. If those are uneven, the user says why."""
    timed = clocked(signal, clock, choices.notes)
    stated = signal.rate and choices.settings.uneven_times == "auto"
    if stated or not _uneven(clock) or keeps_rows(choices, "resample"):
        return timed
    rate = timed.rate or 1.0
    choices.notes.add("The times are uneven, so the signals were interpolated at their mean rate.")
    clock = np.maximum.accumulate(clock)
    grid = clock[0] + np.arange(int((clock[-1] - clock[0]) * rate + 1e-6) + 1) / rate
    longest = longest_step(clock)

    def read(start: int, stop: int) -> Array:
        times = grid[start:stop]
        first, last = np.searchsorted(clock, times[[0, -1]]) if len(times) else (0, 0)
        first, last = max(first - 1, 0), min(last + 1, len(clock))
        rows = signal.read(int(first), int(last))
        return np.array([interpolated(times, clock[first:last], row, longest) for row in rows])

    marker = None if signal.marker is None else _marker_on(grid, clock, signal.marker)
    return replace(timed, read=read, length=len(grid), clock=grid, marker=marker)


def keeps_rows(choices: Choices, suggestion: str) -> bool:
    """Whether rows with uneven times are even samples all the same."""
    question = "The times are uneven. They may say when samples were taken, or when they arrived."
    if kept := choices.ask("uneven_times", question, suggestion) == "keep":
        choices.notes.add("The times are uneven, and the samples were taken to be evenly spaced.")
    return bool(kept)


def _uneven(clock: Array) -> bool:
    """Rounding and jitter even out over many samples, and dropped ones leave the others even."""
    stamps = clock[:100_000]
    steps, stride = np.diff(stamps), max(1, min(_STRIDE, len(stamps) // 10))
    strides = stamps[stride:] - stamps[:-stride]
    usual = np.median(strides) / stride
    multiples = steps / (np.median(steps) or usual)
    scatter = np.percentile(np.abs(multiples - np.maximum(1, multiples.round())), 90)
    return bool(scatter > 0.05 and np.percentile(np.abs(strides / usual - stride), 90) > 1.5)


def longest_step(clock: Array) -> float:
    """The longest step between two stamps that is no gap."""
    steps = np.diff(clock[:100_000])
    usual = np.median(steps)
    return float(1.5 * usual + 10 * np.percentile(np.abs(steps - usual), 90))


def interpolated(times: Array, clock: Array, values: Array, longest: float) -> Array:
    """Straight lines between samples, missing across gaps and well beyond either end."""
    found: Array = np.interp(times, clock, values)
    after = np.searchsorted(clock, times)
    since, until = times - clock[(after - 1).clip(0)], clock[after.clip(0, len(clock) - 1)] - times
    outside = (after == 0) | (after == len(clock))
    apart = np.where(outside, 1.5 * np.abs(since), since + until)
    found[(apart > longest) & (np.minimum(np.abs(since), np.abs(until)) > longest / 1000)] = np.nan
    return found


def _marker_on(grid: Array, clock: Array, marker: pd.DataFrame) -> pd.DataFrame:
    """Each run of the marker starts at the nearest sample, and keeps at least one."""
    starts = np.flatnonzero(np.diff(marker.iloc[:, 0].factorize()[0], prepend=-2))
    order = np.arange(len(starts))
    places = np.interp(clock[starts], grid, np.arange(len(grid))).round() - order
    runs = np.searchsorted(np.maximum.accumulate(places) + order, np.arange(len(grid)), "right")
    return marker.iloc[starts[runs - 1]].reset_index(drop=True)
