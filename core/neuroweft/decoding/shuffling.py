"""The null hypothesis: which labels could have been each other's."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import gammaln

from neuroweft.arrays import Array
from neuroweft.decoding.splits import first_rows, renumbered

_MOST_DRAWS = 30_000


@dataclass(frozen=True)
class Shuffling:
    """Whole ``units`` swap labels within a stratum; both are numbered for each trial.

    No stratum spans two folds. Folds are dealt with an eye on the labels, so only labellings that
    keep each fold's mix of classes are as likely under the null as the observed one.

    words : what is permuted, for the methods paragraph
    slide : rotate each stratum instead, which keeps a quantity's slow course
    """

    units: Array
    strata: Array
    words: str
    slide: bool = False

    def within(self, parts: Array) -> Self:
        return replace(self, strata=renumbered(self.strata, parts))

    def draw(self, values: Array, count: int, rng: np.random.Generator) -> Array:
        """(labelling, trial). Where labellings are few, none repeats, and there may be fewer."""
        rows = first_rows(self.units)
        values = values[rows]
        if self._log_count(np.unique(values, return_inverse=True)[1]) > np.log(20 * count):
            return values[self._donors(count, rng)][:, self.units]
        drawn = np.vstack([values, values[self._donors(min(30 * count, _MOST_DRAWS), rng)]])
        others = np.sort(np.unique(drawn, axis=0, return_index=True)[1])[1 : count + 1]
        return drawn[others if len(others) else [0]][:, self.units]

    def smallest_p(self, codes: Array) -> float:
        """The share of labellings that are the observed one, with its classes perhaps renamed."""
        codes = codes[first_rows(self.units)]
        if (log_count := self._log_count(codes)) > 1000 or self.slide:
            return float(np.exp(-min(log_count, 700)))
        by_class = np.zeros((codes.max() + 1, self.strata.max() + 1), int)
        np.add.at(by_class, (codes, self._unit_strata), 1)
        twins = np.unique(by_class[by_class.any(axis=1)], axis=0, return_counts=True)[1]
        return float(np.exp(np.clip(gammaln(twins + 1).sum() - log_count, -700, 0)))

    @cached_property
    def _unit_strata(self) -> Array:
        return renumbered(self.strata)[first_rows(self.units)]

    def _log_count(self, unit_codes: Array) -> float:
        """Of the distinct labellings."""
        sizes = np.bincount(self._unit_strata)
        if self.slide:
            return float(np.log(sizes).sum())
        alike = np.bincount(renumbered(self._unit_strata, unit_codes))
        return float(gammaln(sizes + 1).sum() - gammaln(alike + 1).sum())

    def _donors(self, count: int, rng: np.random.Generator) -> Array:
        """(labelling, unit): the unit whose label each one takes."""
        donors = np.empty((count, len(self._unit_strata)), np.int32)
        for stratum in range(self._unit_strata.max() + 1):
            members = np.flatnonzero(self._unit_strata == stratum)
            if self.slide:
                shifts = rng.integers(len(members), size=(count, 1))
                donors[:, members] = members[(np.arange(len(members)) + shifts) % len(members)]
            else:
                donors[:, members] = rng.permuted(np.tile(members, (count, 1)), axis=1)
        return donors
