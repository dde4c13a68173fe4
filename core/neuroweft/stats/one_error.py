"""The one-standard-error rule: of the options that are as good as the best, take the simplest."""

import numpy as np
from numpy.typing import ArrayLike

from neuroweft.arrays import Array


def simplest_within(errors: ArrayLike, scores: Array, sizes: ArrayLike | None = None) -> Array:
    """Along the last axis, the index of the smallest option within ``errors`` of the best score.

    Without ``sizes`` the options go from simple to complex. Of equal sizes the higher score wins.
    """
    good = scores >= scores.max(axis=-1, keepdims=True) - np.asarray(errors)
    size = np.where(good, np.arange(scores.shape[-1]) if sizes is None else sizes, np.inf)
    return np.where(size == size.min(axis=-1, keepdims=True), scores, -np.inf).argmax(axis=-1)


def correlation_error(correlation: Array, count: float) -> Array:
    """The standard error of a correlation over ``count`` pairs."""
    return np.maximum(1 - correlation**2, 0) / np.sqrt(count)
