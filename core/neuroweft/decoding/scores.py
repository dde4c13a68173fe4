"""Scores of held-out predictions, and their intervals."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import log_softmax, ndtr, stdtrit
from scipy.stats import rankdata

from neuroweft.arrays import Array
from neuroweft.decoding.splits import first_rows, renumbered

FEWEST_UNITS = 5
_RESAMPLES = 1000
_Z = 1.959964


def predictions(outputs: Array, n_classes: int) -> Array:
    """The class with the highest output, or the quantity."""
    if n_classes == 2:
        return (outputs[..., 1] > outputs[..., 0]).view(np.int8)
    return outputs.argmax(axis=-1) if n_classes else outputs[..., 0]


def gains(actual: Array, predicted: Array, n_classes: int) -> Array:
    """What each prediction earns: a hit, or minus its squared error."""
    return predicted == actual if n_classes else -((predicted - actual) ** 2)


def shares(actual: Array, n_classes: int, counts: Array | None = None) -> Array:
    """(labelling, trial) weights: the weighted sum of gains is balanced accuracy, or R² less 1.

    ``counts`` says how often each trial is drawn.
    """
    counts = np.ones(actual.shape) if counts is None else counts
    actual = np.broadcast_to(actual, counts.shape)
    if not n_classes:
        mean = np.average(actual, axis=1, weights=counts, keepdims=True)
        spread = (counts * (actual - mean) ** 2).sum(axis=1, keepdims=True)
        return counts / np.where(spread > 0, spread, np.inf)
    cells = actual + n_classes * np.arange(len(actual))[:, None]
    sizes = np.bincount(cells.ravel(), counts.ravel(), len(actual) * n_classes)
    present = np.count_nonzero(sizes.reshape(len(actual), -1), axis=1)[:, None]
    return counts / (np.maximum(sizes, 1)[cells] * present)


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
    def score(self) -> Array:
        """Balanced accuracy, or R² for a quantity."""
        return self._scores(None)[0]

    def interval(self) -> tuple[Array, Array] | None:
        """About 95%, from resampling whole units; ``None`` if there are too few for that."""
        return self._interval

    @cached_property
    def _interval(self) -> tuple[Array, Array] | None:
        units = renumbered(self.units)
        count = int(units.max()) + 1
        if count < min(FEWEST_UNITS, len(units)) or count < 2:
            return None
        rng = np.random.default_rng(0)
        resamples = int(np.clip(2_000_000 / len(units), 200, _RESAMPLES))
        drawn = rng.integers(count, size=(resamples, count)) + count * np.arange(resamples)[:, None]
        counts = np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape)[:, units]
        # Plain percentiles of few units are too narrow, so widen them as Student's t would.
        tail = ndtr(stdtrit(count - 1, 0.025) * np.sqrt(count / (count - 1)))
        low, high = np.quantile(self._scores(counts), [tail, 1 - tail], axis=0)
        if not self.n_classes:
            return low, high
        # Resampling sees no doubt in a perfect score, but Wilson's interval does.
        weights = shares(self.actual[None], self.n_classes)
        lowest, highest = _wilson(self.score, 1 / (weights**2).sum())
        return np.minimum(low, lowest), np.maximum(high, highest)

    def by_unit(self) -> Array:
        """(unit, …): the score of each unit, in the order of their numbers."""
        units = renumbered(self.units)
        if self.n_classes:
            return self._scores(np.equal.outer(units[first_rows(units)], units))
        errors = [self.gains[units == unit].mean(axis=0) for unit in range(units.max() + 1)]
        return 1 + np.array(errors) / (self.actual.var() or np.inf)

    @property
    def gains(self) -> Array:
        return gains(self.actual, self.predicted.T, self.n_classes).T

    def _scores(self, counts: Array | None) -> Array:
        weights = shares(self.actual[None], self.n_classes, counts)
        scores = np.tensordot(weights, self.gains.astype(float), 1)
        return np.clip(scores, 0, 1).round(12) if self.n_classes else 1 + scores


def _wilson(share: Array, count: float) -> tuple[Array, Array]:
    middle = share + _Z**2 / (2 * count)
    half = _Z * np.sqrt(share * (1 - share) / count + (_Z / (2 * count)) ** 2)
    low, high = np.clip(np.array([middle - half, middle + half]) / (1 + _Z**2 / count), 0, 1)
    return low, high


def confusion(actual: Array, predicted: Array, n_classes: int) -> Array:
    """Counts, (actual, predicted)."""
    cells = actual.astype(np.intp) * n_classes + predicted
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
