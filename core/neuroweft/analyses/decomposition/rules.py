"""Rules for the number of modules. Each picks an index into models that go from few to many."""

from collections.abc import Sequence

import numpy as np

from neuroweft.arrays import Array
from neuroweft.stats.one_error import simplest_within

KNEE_ERROR = 1e-4


def knee(r2: Array) -> int:
    """The first model from which a straight line fits the rest of the curve."""
    for start in range(len(r2) - 2):
        rest, x = r2[start:], np.arange(len(r2) - start)
        if np.mean((np.polyval(np.polyfit(x, rest, 1), x) - rest) ** 2) <= KNEE_ERROR:
            return start
    return max(len(r2) - 2, 0)


def first_within_one_error(errors: Sequence[Array]) -> int:
    """The first model whose total is within a standard error of the lowest.

    All were scored on the same units, so it is the standard error of the paired differences.
    """
    best = min(errors, key=np.sum)
    gains = (best - each for each in errors)
    totals, spreads = np.transpose([(gain.sum(), gain.std()) for gain in gains])
    # Fits stop short of their optimum by about this much, which is no reason for another module.
    slack = 1e-4
    return int(simplest_within(spreads * len(best) ** 0.5 + slack, totals))


def first_reaching(reached: Array) -> int | None:
    return int(np.argmax(reached)) if reached.any() else None
