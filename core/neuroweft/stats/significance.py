"""p-values from permuted scores."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from neuroweft.arrays import Array

LEVEL = 0.05
_TIE = 1e-9


def p_value(observed: float, null: Array) -> float:
    return float((1 + np.count_nonzero(null >= observed - _TIE)) / (1 + len(null)))


def holm(p_values: Array) -> Array:
    """Corrected so that the chance of any false finding among them stays at the level."""
    order = np.argsort(p_values)
    raised = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(raised, 1)[np.argsort(order)]


@dataclass(frozen=True)
class Clusters:
    """``numbers`` gives each point its cluster, from 1, or 0; ``p_values`` is by cluster."""

    numbers: Array
    p_values: Array

    @property
    def p_of_points(self) -> Array:
        return np.concatenate([[1.0], self.p_values])[self.numbers]

    @property
    def significant(self) -> Array:
        return self.p_of_points <= LEVEL

    @property
    def smallest_p(self) -> float:
        return float(self.p_values.min(initial=1.0))


def find_clusters(observed: Array, null: Array) -> Clusters:
    """Test a curve or a matrix as a whole, by cluster mass; ``null`` is (permutation, …).

    A cluster is a connected set of points above their own 95th percentile, and its mass is their
    summed excess over it. The observed scores count as one more permutation in that percentile,
    which keeps the test exact.
    """
    maps = np.concatenate([observed[None], null])
    excess = maps - np.quantile(maps, 1 - LEVEL, axis=0)
    touching = np.zeros((3,) * maps.ndim, bool)
    touching[1] = ndimage.generate_binary_structure(observed.ndim, 1)
    numbers, count = ndimage.label(excess > _TIE, touching)
    masses = np.bincount(numbers.ravel(), excess.ravel(), count + 1)
    masses[0] = 0
    heaviest = masses[numbers[1:]].reshape(len(null), -1).max(axis=1)
    found = masses[1 : numbers[0].max() + 1]
    return Clusters(numbers[0], np.array([p_value(mass, heaviest) for mass in found]))


def sign_flips(count: int, most: int, rng: np.random.Generator) -> Array:
    """(flip, count) of ±1: every flip but the empty one if ``most`` allows, else at random."""
    if count < 30 and 2**count <= most + 1:
        return 1 - 2 * (np.arange(1, 2**count)[:, None] >> np.arange(count) & 1)
    return 1 - 2 * rng.integers(2, size=(most, count), dtype=np.int8)
