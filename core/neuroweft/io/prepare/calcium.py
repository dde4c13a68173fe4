"""Neuropil subtraction and ΔF/F."""

import math
from dataclasses import replace

import numpy as np

from neuroweft.arrays import Array
from neuroweft.errors import InputError
from neuroweft.io.readers.limits import VALUES_PER_STEP
from neuroweft.io.readers.recording import Continuous, Epochs
from neuroweft.tasks import Progress, Task

PERCENTILE = 20
_MOST_FRAMES = 5000


def without_neuropil(signal: Continuous, factor: float) -> Continuous:
    neuropil = signal.neuropil
    assert neuropil is not None
    return replace(signal, read=lambda a, b: signal.read(a, b) - factor * neuropil(a, b))


def resting_levels(recording: Continuous | Epochs) -> Task[Array]:
    """Each cell's resting fluorescence as (cell, 1), from frames all over the recording."""
    if isinstance(recording, Epochs):
        frames = np.hstack(list(recording.values[:: math.ceil(len(recording.values) / 200)]))
    else:
        stride = math.ceil(recording.length / _MOST_FRAMES)
        step = stride * max(1, VALUES_PER_STEP // len(recording.channels) // stride)
        pieces = []
        for start in range(0, recording.length, step):
            pieces.append(
                recording.read(start, min(start + step, recording.length))[:, ::stride].copy()
            )
            yield Progress(0.0, "Finding resting levels")
        frames = np.hstack(pieces)
    levels = np.full((len(frames), 1), np.nan, np.float32)
    for cell, row in enumerate(frames):
        if len(present := row[~np.isnan(row)]):
            levels[cell] = np.percentile(present, PERCENTILE)
        yield Progress(0.0)
    return levels


def relative_change(
    recording: Continuous | Epochs, raw: Continuous | Epochs
) -> Task[Continuous | Epochs]:
    """(F − F₀) / F₀, with the divisor from before neuropil subtraction, which can leave none."""
    rest = yield from resting_levels(recording)
    divisor = rest if raw is recording else (yield from resting_levels(raw))
    if not (divisor > 0).any():
        raise InputError(
            "The resting values are not positive, so they are no raw fluorescence. Turn ΔF/F off."
        )
    divisor = np.where(divisor > 0, divisor, np.nan)
    if isinstance(recording, Epochs):
        return replace(recording, values=(recording.values - rest) / divisor, unit="ΔF/F")
    read = recording.read
    return replace(recording, read=lambda a, b: (read(a, b) - rest) / divisor, unit="ΔF/F")
