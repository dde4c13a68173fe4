"""The null hypothesis: which labels could have been each other's."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import gammaln

from neuroweft.arrays import Array
from neuroweft.decoding.splits import first_rows, renumbered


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
        """(labelling, trial)"""
        rows = first_rows(self.units)
        strata = self.strata[rows]
        keys = rng.random((count, len(rows)))
        if self.slide:
            keys = (np.arange(len(rows)) + keys[:, strata] * np.bincount(strata)[strata]).round()
            keys = keys % np.bincount(strata)[strata] / len(rows)
        donors = np.empty(keys.shape, np.intp)
        donors[:, np.argsort(strata, kind="stable")] = np.argsort(strata + keys, axis=1)
        return values[rows][donors][:, self.units]

    def smallest_p(self, codes: Array) -> float:
        """The share of labellings that are the observed one, with its classes perhaps renamed."""
        rows = first_rows(self.units)
        strata, codes = self.strata[rows], codes[rows]
        if self.slide:
            return float(np.exp(-np.log(np.bincount(strata)).sum()))
        cells = renumbered(strata, codes)
        log_count = gammaln(np.bincount(strata) + 1).sum() - gammaln(np.bincount(cells) + 1).sum()
        if log_count > 1000:
            return 0.0
        by_class = np.zeros((codes.max() + 1, strata.max() + 1), int)
        np.add.at(by_class, (codes, strata), 1)
        twins = np.unique(by_class[by_class.any(axis=1)], axis=0, return_counts=True)[1]
        return float(np.exp(min(0.0, gammaln(twins + 1).sum() - log_count)))
