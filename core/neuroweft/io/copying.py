"""Bring a large array into the order and type of trials, quickly and in short steps."""

import math
from itertools import product

import numpy as np
from numpy.typing import DTypeLike

from neuroweft.arrays import Array
from neuroweft.chunks import slices
from neuroweft.io.readers.limits import VALUES_PER_STEP, check_trials
from neuroweft.io.readers.recording import float_type
from neuroweft.parallel import side_by_side
from neuroweft.tasks import Progress, Task, portion

_TILE_VALUES = 1 << 16


def all_missing(*shape: int, dtype: DTypeLike = float) -> Task[Array]:
    """Room for trials. Fresh memory is slow to claim, so all cores do that, in short steps."""
    check_trials(shape)
    values = np.empty(math.prod(map(int, shape)), dtype)
    filling = side_by_side(
        lambda part: values[part].fill(np.nan), slices(len(values), VALUES_PER_STEP)
    )
    yield from portion(filling, 0, 0, "Arranging")
    return values.reshape(shape)


def copied(values: Array) -> Task[Array]:
    """(trial, channel, time) as floats in C order.

    MATLAB and R store the trial as the fastest axis. Tiles that are long there, and fit the
    processor's cache, are several times faster than NumPy's own order.
    """
    copy = yield from all_missing(*values.shape, dtype=float_type(values.dtype))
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
        yield Progress(index / len(places))
    return copy
