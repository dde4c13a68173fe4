"""The average reference of EEG, which must follow when one of its channels is rejected."""

import numpy as np

from neuroweft.arrays import Array

IN_AVERAGE = "in average reference"
"""The column of the channel table that tells which channels made up the reference."""


def mean_of_present(values: Array) -> Array:
    """Over the channels of (..., channel, time), of those that are not missing."""
    mean = values.mean(axis=-2, keepdims=True)
    if not np.isnan(mean).any():
        return mean
    counts = np.sum(~np.isnan(values), axis=-2, keepdims=True)
    return np.nansum(values, axis=-2, keepdims=True) / np.where(counts, counts, np.nan)
