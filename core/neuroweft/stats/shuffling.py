"""The null hypothesis: which labels could have been each other's."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import gammaln

from neuroweft.arrays import Array
from neuroweft.stats.splits import first_rows, renumbered

_MOST_DRAWS = 30_000


@dataclass(frozen=True)
class Shuffling:
    """Whole ``units`` swap labels within a stratum; both are numbered for each trial.

    Folds are dealt with an eye on the labels, so only labellings that keep each fold's mix of
    classes are as likely under the null as the observed one. Hence strata lie within folds.

    words : what is permuted, for the methods paragraph
    """

    units: Array
    strata: Array
    words: str

    def within(self, parts: Array) -> Self:
        return replace(self, strata=renumbered(self.strata, parts))

    def draw(self, values: Array, count: int, rng: np.random.Generator) -> Array:
        """(labelling, trial). Where labellings are few, none repeats, and there may be fewer."""
        values = values[first_rows(self.units)]
        if self._log_count(np.unique(values, return_inverse=True)[1]) > np.log(20 * count):
            return self._drawn(values, count, rng)[:, self.units]
        drawn = np.vstack([values, self._drawn(values, min(30 * count, _MOST_DRAWS), rng)])
        others = np.sort(np.unique(drawn, axis=0, return_index=True)[1])[1 : count + 1]
        return drawn[others if len(others) else [0]][:, self.units]

    def smallest_p(self, values: Array) -> float:
        """The share of labellings that are the observed one, with its classes perhaps renamed.

        Whole numbers are classes, and others a quantity.
        """
        codes = np.unique(values[first_rows(self.units)], return_inverse=True)[1]
        if (log_count := self._log_count(codes)) < 1000 and values.dtype.kind != "f":
            log_count -= self._log_twins(codes)
        return float(np.exp(-np.clip(log_count, 0, 700)))

    @cached_property
    def _unit_strata(self) -> Array:
        return renumbered(self.strata[first_rows(self.units)])

    @cached_property
    def _members(self) -> list[Array]:
        """The units of each stratum."""
        ends = np.bincount(self._unit_strata).cumsum()
        return np.split(np.argsort(self._unit_strata, kind="stable"), ends[:-1])

    def _log_count(self, unit_codes: Array) -> float:
        """Of the distinct labellings."""
        alike = np.bincount(renumbered(self._unit_strata, unit_codes))
        return float(gammaln(np.bincount(self._unit_strata) + 1).sum() - gammaln(alike + 1).sum())

    def _log_twins(self, unit_codes: Array) -> float:
        by_class = np.zeros((unit_codes.max() + 1, len(self._members)), int)
        np.add.at(by_class, (unit_codes, self._unit_strata), 1)
        twins = np.unique(by_class[by_class.any(axis=1)], axis=0, return_counts=True)[1]
        return float(gammaln(twins + 1).sum())

    def _drawn(self, values: Array, count: int, rng: np.random.Generator) -> Array:
        """(labelling, unit)"""
        drawn = np.tile(values, (count, 1))
        for members in self._members:
            drawn[:, members] = self._rearranged(values[members], count, rng)
        return drawn

    def _rearranged(self, values: Array, count: int, rng: np.random.Generator) -> Array:
        return rng.permuted(np.tile(values, (count, 1)), axis=1)


class Rotation(Shuffling):
    """Each stratum's labels are shifted round, which keeps their slow course."""

    def _log_count(self, unit_codes: Array) -> float:
        sizes = [len(each) for each in self._members if np.ptp(unit_codes[each])]
        return float(np.log(sizes).sum())

    def _log_twins(self, unit_codes: Array) -> float:
        return 0.0

    def _rearranged(self, values: Array, count: int, rng: np.random.Generator) -> Array:
        shifts = rng.integers(len(values), size=(count, 1))
        return values[(np.arange(len(values)) + shifts) % len(values)]


class Renaming(Shuffling):
    """Each stratum, a subject, has its class names permuted as a whole.

    A code that every subject has, but each in their own way, then counts for nothing.
    """

    def _drawn(self, values: Array, count: int, rng: np.random.Generator) -> Array:
        drawn = super()._drawn(values, count, rng)
        # To rename the classes of all alike changes no score, so one subject keeps its names.
        kept = max(self._members, key=lambda members: len(np.unique(values[members])))
        drawn[:, kept] = values[kept]
        return drawn

    def _log_count(self, unit_codes: Array) -> float:
        logs = [self._log_ways(len(np.unique(unit_codes[each]))) for each in self._members]
        return sum(logs) - max(logs)

    def _log_ways(self, n_values: int) -> float:
        return float(gammaln(n_values + 1))

    def _log_twins(self, unit_codes: Array) -> float:
        return 0.0

    def _rearranged(self, values: Array, count: int, rng: np.random.Generator) -> Array:
        names, places = np.unique(values, return_inverse=True)
        return super()._rearranged(names, count, rng)[:, places]


class Mirroring(Renaming):
    """The same for a quantity: each subject's is mirrored about its mean, or not."""

    def _log_ways(self, n_values: int) -> float:
        return float(np.log(min(2, n_values)))

    def _rearranged(self, values: Array, count: int, rng: np.random.Generator) -> Array:
        return np.where(rng.random((count, 1)) < 0.5, values, 2 * values.mean() - values)
