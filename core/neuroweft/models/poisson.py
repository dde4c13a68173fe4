"""The Poisson loss for any model: multiplicative updates, which need only the model's form."""

from collections.abc import Iterator

import numpy as np

from neuroweft.arrays import Array
from neuroweft.models.data import Data, Work
from neuroweft.models.descent import Step
from neuroweft.models.structure import Factors, Structure
from neuroweft.models.updates import Updates

_TINY = np.float32(1e-12)


def lifted(factor: Array) -> Array:
    """Multiplying never moves a zero, so start a little above it."""
    return np.maximum(factor, 0.02 * factor.mean() + _TINY)


def poisson_step(structure: Structure, data: Data, updates: Updates, pull: float) -> Work[Step]:
    """A step for one start. Its loss is the deviance over that of one constant rate."""
    total = entropy = count = 0.0
    for _, counts, present in _weighted(data, 0.0):
        total += counts.sum(dtype=float)
        entropy += (counts * np.log(counts + _TINY)).sum(dtype=float)
        count += present.mean(dtype=float) * counts.size
        yield
    null = max(entropy - total * np.log(total / count + _TINY), 1e-3 * total, float(_TINY))
    names = [n for n in structure.amplitudes + structure.modules if n not in updates.fixed]

    def multiply(name: str, factor: Array, gain: Array, cost: Array) -> None:
        factor *= gain / (cost + _TINY)
        if name in updates.penalties:
            factor[:] = updates.penalties[name].shrink(factor, True)
        np.maximum(factor, 1e-7 * factor.mean() + _TINY, out=factor)

    def step(factors: Factors, first: bool) -> Work[Array]:
        deviance = 0.0
        for name in names:
            gains, costs = np.zeros((2, 1), np.float32)
            for rows, counts, present in _weighted(data, pull):
                part = structure.of_trials(factors, rows, 0)
                rates = structure.reconstruct(part, data.layout) + _TINY
                ratios = counts / rates
                if name == names[-1]:
                    terms = (
                        counts * np.log(ratios / (present + _TINY) + _TINY)
                        + rates * present
                        - counts
                    )
                    deviance += terms.sum(dtype=float)
                gain = structure.back_project(name, ratios, part, data.layout)
                cost = structure.back_project(name, present, part, data.layout)
                if name in structure.modules:
                    gains, costs = gains + gain, costs + cost
                else:
                    multiply(name, part[name], gain, cost)
                yield
            if name in structure.modules:
                multiply(name, factors[name][0], gains, costs)
        return np.array([deviance / null])

    return step


def _weighted(data: Data, pull: float) -> Iterator[tuple[slice, Array, Array]]:
    """Each block's rows, weighted counts and weights. Gaps hold the mean, weighted by ``pull``."""
    for rows, block in data.blocks():
        if (gaps := data.gaps.get(rows.start)) is None:
            yield rows, block, np.ones((1, 1, 1), np.float32)
        else:
            counts, present = block.copy(), np.ones_like(block)
            counts.ravel()[gaps] = pull * data.mean_block.ravel()[gaps]
            present.ravel()[gaps] = pull
            yield rows, counts, present
