"""Sparseness over channels and smoothness over time.

Each module's penalty is weighted by the energy of what it multiplies, so it cannot be dodged by
moving scale between factors, and its strength does not depend on the data's unit or size.
"""

from dataclasses import dataclass

import numpy as np
from scipy.fft import dct, idct

from neuroweft.arrays import Array

_THRESHOLD_ROUNDS = 8


@dataclass(frozen=True)
class Penalty:
    """For a factor whose rows are patterns of ``shape`` (channel, time); either may be 1.

    sparseness : the weight of the squared sum over channels, divided by their number
    smoothness : the weight of the squared steps in time is the square of this many bins
    """

    shape: tuple[int, int]
    sparseness: float
    smoothness: float

    def cost(self, factor: Array) -> Array:
        """(start, module) from (start, module, entry)."""
        patterns = factor.reshape(*factor.shape[:2], -1, *self.shape)
        spread = np.square(np.abs(patterns).sum(axis=3)).sum(axis=(2, 3)) / self.shape[0]
        roughness = np.square(np.diff(patterns)).sum(axis=(2, 3, 4))
        return self.sparseness * spread + self.smoothness**2 * roughness

    def shrink(self, rows: Array, nonnegative: bool) -> Array:
        """The rows that balance nearness to ``rows`` against the penalty."""
        patterns = rows.reshape(-1, *self.shape)
        if self.smoothness:
            # Cosines are the eigenvectors of the squared steps, with free ends.
            steps = 2 - 2 * np.cos(np.pi * np.arange(self.shape[1]) / self.shape[1])
            patterns = idct(dct(patterns) / (1 + self.smoothness**2 * steps).astype(rows.dtype))
        if nonnegative:
            patterns = np.maximum(patterns, 0)
        if self.sparseness:
            sizes = np.abs(patterns)
            patterns = np.copysign(np.maximum(sizes - self._threshold(sizes), 0), patterns)
        return patterns.reshape(rows.shape)

    def _threshold(self, sizes: Array) -> Array:
        """It is the weight times the sum of what remains above it; each round drops channels."""
        weight = self.sparseness / self.shape[0]
        threshold = np.zeros_like(sizes[:, :1])
        for _ in range(_THRESHOLD_ROUNDS):
            above = sizes > threshold
            total = (sizes * above).sum(axis=1, keepdims=True)
            count = above.sum(axis=1, keepdims=True, dtype=sizes.dtype)
            threshold = weight * total / (1 + weight * count)
        return threshold
