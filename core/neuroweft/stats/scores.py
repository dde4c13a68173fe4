"""Scores of held-out predictions, and their intervals."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.special import log_softmax, stdtrit
from scipy.stats import rankdata

from neuroweft.arrays import Array
from neuroweft.stats.splits import renumbered

FEWEST_UNITS = 5
SHARED_TRAINING = 1.5
"""Folds share training trials, so a score varies this much more than its predictions suggest."""
_SHARED_GROUPS = 2.0
Z = 1.959964


def absent(n_classes: int) -> float:
    """The prediction for a trial that does not reach a window."""
    return -1 if n_classes else np.nan


def predictions(outputs: Array, n_classes: int) -> Array:
    """The class with the highest output, or the quantity."""
    if n_classes == 2:
        return (outputs[..., 1] > outputs[..., 0]).view(np.int8)
    return outputs.argmax(axis=-1) if n_classes else outputs[..., 0]


def gains(actual: Array, predicted: Array, n_classes: int) -> Array:
    """What each prediction earns: a hit, or minus its squared error."""
    return predicted == actual if n_classes else -((predicted - actual) ** 2)


def shares(actual: Array, n_classes: int, counted: Array | None = None) -> Array:
    """(row, trial) weights: the weighted sum of gains is balanced accuracy, or R² less 1.

    The rows are labellings, or sets of the trials that are ``counted``.
    """
    actual, counts = np.broadcast_arrays(
        actual, np.asarray(1 if counted is None else counted, float)
    )
    if not n_classes:
        mean = (actual * counts).sum(axis=1, keepdims=True)
        mean /= np.maximum(counts.sum(axis=1, keepdims=True), 1)
        spread = (counts * (actual - mean) ** 2).sum(axis=1, keepdims=True)
        return counts / np.where(spread > 0, spread, np.inf)
    cells = actual + n_classes * np.arange(len(actual))[:, None]
    sizes = np.bincount(cells.ravel(), counts.ravel(), len(actual) * n_classes)
    present = np.count_nonzero(sizes.reshape(len(actual), -1), axis=1)[:, None]
    return counts / np.maximum(sizes[cells] * present, 1)


@dataclass(frozen=True)
class Outcome:
    """Held-out predictions, (trial, …): the other axes are windows or conditions.

    units : what was held out whole, numbered
    """

    actual: Array
    predicted: Array
    units: Array
    n_classes: int

    @cached_property
    def present(self) -> Array:
        return self.predicted >= 0 if self.n_classes else ~np.isnan(self.predicted)

    @property
    def gains(self) -> Array:
        earned = gains(self.actual, self.predicted.T, self.n_classes).T
        return earned if self.n_classes else np.nan_to_num(earned)

    @cached_property
    def score(self) -> Array:
        """Balanced accuracy, or R² for a quantity."""
        weights = np.broadcast_to(self._weights, self._columns(self.predicted).shape)
        total = np.einsum("tc,tc->c", weights, self._columns(self.gains))
        total = total.reshape(self.predicted.shape[1:])
        return np.clip(total, 0, 1).round(12) if self.n_classes else 1 + total

    def interval(self) -> tuple[Array, Array] | None:
        """95%, for new units like those held out; ``None`` if these are too few for that."""
        return self._interval

    @cached_property
    def _interval(self) -> tuple[Array, Array] | None:
        units = renumbered(self.units)
        count = int(units.max()) + 1
        if count < min(FEWEST_UNITS, len(units)) or count < 2:
            return None
        ends = self._of_accuracy(units, count) if self.n_classes else self._of_r2(units, count)
        return ends[0].reshape(self.score.shape), ends[1].reshape(self.score.shape)

    def _of_accuracy(self, units: Array, count: int) -> tuple[Array, Array]:
        """Wilson's interval, for as many independent trials as these are worth."""
        weights, score = self._weights, self.score.ravel()
        worth = 1 / np.maximum((weights**2).sum(axis=0), 1e-12) / SHARED_TRAINING
        if count == len(units):
            return _wilson(score, worth)
        hits = self._columns(self.gains)
        recall = _sums(weights * hits, self.actual) / np.maximum(_sums(weights, self.actual), 1e-12)
        variance = _variance(_sums(weights * (hits - recall[self.actual]), units))
        # A perfect score shows no scatter, and is then worth as many trials as it has units.
        doubt = 0.05 / count
        return _wilson(
            score, np.minimum(worth, (score * (1 - score) + doubt) / (variance + doubt / count))
        )

    def _of_r2(self, units: Array, count: int) -> tuple[Array, Array]:
        """Student's interval for the logarithm of the share that is not explained."""
        errors, spread = -self._columns(self.gains), self._shares_of_variance
        left = 1 - self.score.ravel()
        variance = _variance(
            _sums(self._weights * errors / np.maximum(left, 1e-12) - spread, units)
        )
        variance *= SHARED_TRAINING / _SHARED_GROUPS if count == len(units) else 1
        # Where nothing is explained, the errors follow the spread, yet the fit still varies.
        reach = Z * np.sqrt(variance + max(3 / len(units), 0.7 / count) ** 2)
        return 1 - left * np.exp(reach), 1 - left * np.exp(-reach)

    def by_trial(self) -> tuple[Array, Array]:
        """(trial, …): what each adds to the score, and would add if it were predicted perfectly."""
        share = self._weights if self.n_classes else self._shares_of_variance
        earned = self._weights * self._columns(self.gains) + share * (not self.n_classes)
        shape = self.predicted.shape
        return earned.reshape(shape), share.reshape(shape if share.shape[1] > 1 else (-1, 1))

    @property
    def _shares_of_variance(self) -> Array:
        present = self._columns(self.present)
        mean = self.actual @ present / np.maximum(present.sum(axis=0), 1)
        return np.asarray(self._weights * (self.actual[:, None] - mean) ** 2)

    def by_unit(self) -> Array:
        """(unit, …): the score of each unit, in the order of their numbers."""
        found = []
        for rows in np.equal.outer(np.unique(self.units), self.units):
            own = Outcome(self.actual[rows], self.predicted[rows], self.units[rows], self.n_classes)
            count = np.where(own.present.any(axis=0), own.present.sum(axis=0), np.nan)
            errors = own.gains.sum(axis=0) / count / (self.actual.var() or np.inf)
            found.append(own.score + 0 * count if self.n_classes else 1 + errors)
        return np.array(found)

    @cached_property
    def _weights(self) -> Array:
        """(trial, column); a single column if every trial is present in all."""
        counted = None if self.present.all() else self._columns(self.present).T
        return shares(self.actual[None], self.n_classes, counted).T

    def _columns(self, values: Array) -> Array:
        return values.reshape(len(self.actual), -1)


def _sums(values: Array, parts: Array) -> Array:
    rows = np.arange(len(parts))
    return sparse.csr_array((np.ones(len(parts)), (parts, rows))) @ values


def _variance(sums: Array) -> Array:
    """Of a total of what units add to it, widened so that normal quantiles apply."""
    count = len(sums)
    student = (stdtrit(count - 1, 0.975) / Z) ** 2
    return (sums**2).sum(axis=0) * count / (count - 1) * student * _SHARED_GROUPS


def _wilson(share: Array, count: Array) -> tuple[Array, Array]:
    middle = share + Z**2 / (2 * count)
    half = Z * np.sqrt(share * (1 - share) / count + (Z / (2 * count)) ** 2)
    low, high = np.clip(np.array([middle - half, middle + half]) / (1 + Z**2 / count), 0, 1).round(
        12
    )
    return low, high


def confusion(actual: Array, predicted: Array, n_classes: int) -> Array:
    """Counts, (actual, predicted)."""
    cells = (actual.astype(np.intp) * n_classes + predicted)[predicted >= 0]
    return np.bincount(cells, minlength=n_classes**2).reshape(n_classes, n_classes)


def information(counts: Array) -> float:
    """Bits shared by actual and predicted class, corrected for the bias of few trials.

    The bias is what shuffled predictions show. It fades as the predictions get better, so it is
    taken off in full at chance and not at all from a perfect score (adjusted mutual information).
    """
    rows, columns = counts.sum(axis=1), counts.sum(axis=0)
    naive = _entropy(rows) + _entropy(columns) - _entropy(counts)
    rng = np.random.default_rng(0)
    actual, predicted = (np.repeat(np.arange(len(counts)), margin) for margin in (rows, columns))
    shuffled = [
        _entropy(confusion(actual, rng.permutation(predicted), len(counts))) for _ in range(20)
    ]
    by_chance = _entropy(rows) + _entropy(columns) - np.mean(shuffled)
    most = _entropy(rows)
    return (
        float((naive - by_chance) / (most - by_chance) * most) if most > by_chance + 1e-9 else 0.0
    )


def _entropy(counts: Array) -> float:
    parts = counts[counts > 0] / counts.sum()
    return float(-(parts * np.log2(parts)).sum())


def auc(actual: Array, outputs: Array, folds: Array) -> Array:
    """The area under the ROC curve of each class against the rest, averaged over the classes.

    ``outputs`` is (trial, …, class). Trials are compared only within a fold, because each fold's
    decoder has a scale of its own.
    """
    n_classes = outputs.shape[-1]
    wins, pairs = np.zeros(outputs.shape[1:]), np.zeros(n_classes)
    for fold in np.unique(folds):
        marks = actual[folds == fold, None] == np.arange(n_classes)
        logs = log_softmax(outputs[folds == fold].astype(float), axis=-1)
        # The log of a probability near 1 rounds to 0, so rank it by its lead instead.
        second = np.partition(logs, -2, axis=-1)[..., -2:-1]
        ranks = rankdata(np.where(logs > -1e-9, -second, logs), axis=0)
        sizes = marks.sum(axis=0)
        wins += np.einsum("tk,t...k->...k", marks, ranks) - sizes * (sizes + 1) / 2
        pairs += sizes * (len(marks) - sizes)
    if not pairs.any():
        return auc(actual, outputs, np.zeros_like(folds))
    return (wins[..., pairs > 0] / pairs[pairs > 0]).mean(axis=-1)
