"""Find what is likely a fault of the recording. Most data is cleared by a glance at a part."""

import hashlib
from collections import defaultdict

import numpy as np

from neuroweft.arrays import Array
from neuroweft.tasks import Progress, Task

_GLANCE = 256


def dead_channels(data: Array) -> Task[Array]:
    """The indices of channels that hold one value throughout, or none."""
    flat = np.arange(data.shape[1])
    low, high = np.full((2, data.shape[1]), np.nan)
    for index, trial in enumerate(data):
        low[flat] = np.fmin(low[flat], np.fmin.reduce(trial[flat], axis=1))
        high[flat] = np.fmax(high[flat], np.fmax.reduce(trial[flat], axis=1))
        if not len(flat := flat[~(high[flat] > low[flat])]):
            break
        if index % 20 == 0:
            yield Progress(index / len(data))
    return flat if data[:, 0].size > 1 else flat[:0]


def odd_trials(data: Array) -> Task[tuple[list[int], list[int]]]:
    """The indices of trials that are all zero or missing, and of copies of an earlier trial."""
    rows = data.reshape(len(data), -1)
    glances = np.ascontiguousarray(rows[:, :: max(1, rows.shape[1] // _GLANCE)])
    alike = defaultdict(list)
    for index, glance in enumerate(glances):
        alike[glance.tobytes()].append(index)
    empty, repeated = [], []
    for indices in alike.values():
        if len(indices) == 1 and (np.abs(glances[indices[0]]) > 0).any():
            continue
        seen = set()
        for index in indices:
            active = np.count_nonzero(np.abs(rows[index]) > 0)
            digest = hashlib.sha1(rows[index].data, usedforsecurity=False).digest()
            if not active:
                empty.append(index)
            elif digest in seen and active >= 10:  # a few spikes may coincide by chance
                repeated.append(index)
            seen.add(digest)
            if index % 20 == 0:
                yield Progress(index / len(data))
    return sorted(empty), sorted(repeated)
