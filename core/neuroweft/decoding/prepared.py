"""The trials smoothed and cut into windows. That learns nothing, so all folds share it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from neuroweft.arrays import Array
from neuroweft.decoding.candidates import Smoothing
from neuroweft.decoding.windows import Windows, magnitude, whole_trial_weights, windowed
from neuroweft.tasks import Task


@dataclass(frozen=True)
class Prepared:
    """``values`` are (trial, window, part, channel); ``weights`` and ``factor`` made them."""

    values: Mapping[Smoothing, Array]
    weights: Mapping[Smoothing, Array | None]
    factor: float

    @cached_property
    def has_gaps(self) -> bool:
        return any(np.isnan(values.min()) for values in self.values.values())


def prepare(
    data: Array, smoothings: Iterable[Smoothing], windows: Windows | None
) -> Task[Prepared]:
    n_bins, factor = data.shape[2], magnitude(data)
    weights, values = {}, {}
    for smoothing in dict.fromkeys(smoothings):
        weights[smoothing] = (
            whole_trial_weights(n_bins, smoothing.bins, smoothing.step)
            if windows is None
            else windows.weights(n_bins, smoothing.bins)
        )
        values[smoothing] = yield from windowed(data, weights[smoothing], factor)
    return Prepared(values, weights, factor)
