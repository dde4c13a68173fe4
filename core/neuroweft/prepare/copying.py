"""Bring a large array into the order and type of trials, quickly and in short steps."""

from itertools import product

import numpy as np

from neuroweft.arrays import Array
from neuroweft.readers.limits import VALUES_PER_STEP, check_trials
from neuroweft.readers.recording import float_type
from neuroweft.tasks import Progress, Task

_TILE_VALUES = 1 << 16
_PAGE_VALUES = 512


def copied(values: Array) -> Task[Array]:
    """(trial, channel, time) as floats in C order.

    MATLAB and R store the trial as the fastest axis. Tiles that are long there, and fit the
    processor's cache, are several times faster than NumPy's own order.
    """
    check_trials(values.shape)
    copy = np.empty(values.shape, float_type(values.dtype))
    flat = copy.reshape(-1)
    for start in range(0, len(flat), VALUES_PER_STEP):  # or the first tile would claim every page
        flat[start : start + VALUES_PER_STEP : _PAGE_VALUES] = 0
        yield Progress(0.2 * start / len(flat), "Arranging")
    tile = np.minimum(values.shape, [1, 1, 16])
    for axis in np.argsort(np.abs(values.strides), kind="stable"):
        tile[axis] = min(values.shape[axis], _TILE_VALUES * tile[axis] // tile.prod())
    steps = (
        [slice(at, at + size) for at in range(0, length, size)]
        for length, size in zip(values.shape, tile, strict=True)
    )
    places = list(product(*steps))
    for index, place in enumerate(places):
        copy[place] = values[place]
        yield Progress(0.2 + 0.8 * index / len(places))
    return copy
