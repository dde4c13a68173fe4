"""The first or last row of a matrix may hold the times of its samples, and no signal."""

from dataclasses import replace
from typing import Any

import numpy as np

from neuroweft.arrays import Array
from neuroweft.chunks import slices
from neuroweft.io.choices import Choices
from neuroweft.io.mapping.clocks import clocked, in_seconds
from neuroweft.io.readers.limits import VALUES_PER_STEP
from neuroweft.io.readers.recording import Continuous, Epochs, numbered
from neuroweft.io.roles import IGNORE, SIGNAL, TIME

_GLANCE, _LEAST_SAMPLES = 1000, 20


def without_clock(
    recording: Continuous | Epochs, rate: float | None, choices: Choices
) -> Continuous | Epochs:
    if isinstance(recording, Epochs):
        glance = recording.values[0, :, :_GLANCE]
    else:
        glance = recording.read(0, min(recording.length, _GLANCE))
    rows = np.flatnonzero(_are_clocks(glance[:, np.isfinite(glance).all(axis=0)]))
    if len(glance) < 2 or rows.tolist() not in ([0], [len(glance) - 1]):
        return recording
    row, name = int(rows[0]), recording.channels[rows[0]]
    rate = rate if choices.settings.sampling_rate == "auto" else choices.settings.sampling_rate
    step = float(glance[row, 1]) - float(glance[row, 0])
    if rate and not np.isclose(step, [1, 1 / rate, 1000 / rate], rtol=0.1).any():
        return recording  # a ramp
    role = choices.role(
        f"channel {name}",
        TIME,
        (TIME, SIGNAL, IGNORE),
        evidence="It rises in even steps, as a clock does.",
        about="The last" if row else "The first",
    )
    if role == SIGNAL:
        return recording
    choices.notes.add(f"Channel “{name}” is a clock, and was not kept as a signal.")
    signals = _some(recording, slice(0, -1) if row else slice(1, None))
    if role == IGNORE:
        return signals
    if isinstance(recording, Epochs) and isinstance(signals, Epochs):
        if recording.times is not None:
            return signals
        return replace(
            signals, times=in_seconds(_shared(recording.values[:, row]), "", choices, rate=rate)
        )
    assert isinstance(recording, Continuous) and isinstance(signals, Continuous)
    if recording.clock is not None:
        return signals
    pieces = slices(recording.length, VALUES_PER_STEP / len(glance))
    clock = [recording.read(at.start, min(at.stop, recording.length))[row].copy() for at in pieces]
    times = in_seconds(np.concatenate(clock, dtype=float), "", choices, rate=rate)
    return signals if times is None else clocked(signals, times, choices.notes)


def _are_clocks(rows: Array) -> Array:
    if rows.shape[1] < _LEAST_SAMPLES:
        return np.zeros(len(rows), bool)
    steps = np.diff(rows.astype(float))
    return np.asarray((steps.min(axis=1) > 0) & (np.ptp(steps, axis=1) <= steps.min(axis=1) / 10))


def _shared(clocks: Array) -> Array:
    """The times of the longest trial, counted from its start unless all start alike."""
    longest = clocks[np.isfinite(clocks).sum(axis=1).argmax()].astype(float)
    return longest if (clocks[:, 0] == clocks[0, 0]).all() else longest - longest[0]


def _some(recording: Continuous | Epochs, rows: slice) -> Continuous | Epochs:
    names = recording.channels[rows]
    kept: dict[str, Any] = {
        "channels": names if recording.named else numbered(len(names)),
        "channel_table": recording.channel_table.iloc[rows].reset_index(drop=True),
    }
    if isinstance(recording, Epochs):
        return replace(recording, values=recording.values[:, rows], **kept)
    return replace(recording, read=lambda start, stop: recording.read(start, stop)[rows], **kept)
