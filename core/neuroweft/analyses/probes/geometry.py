"""How held-out trials lie among the training trials, with features scaled to unit length."""

from functools import partial

import numpy as np

from neuroweft.arrays import Array
from neuroweft.chunks import by_rows
from neuroweft.decoding.features import spaced
from neuroweft.models.matching import unit_length
from neuroweft.tasks import Task

BATCH = 6
_MOST_NEIGHBOURS = 2000


def directions(features: Array, n_train: int) -> Array:
    """Unit vectors from the mean of the first ``n_train`` trials."""
    return unit_length(features - features[:n_train].mean(axis=0))


def neighbourhoods(points: Array, classes: Array, n_train: int, k: int) -> Task[Array]:
    """(held-out trial, 3): a hit among its ``k`` nearest, and its distance within and between."""
    known = spaced(n_train, _MOST_NEIGHBOURS)
    measure = partial(_measure, points[known], classes[known], min(k, len(known)))
    return by_rows(measure, np.c_[classes, points][n_train:], effort=200 * len(known))


def _measure(known: Array, classes: Array, k: int, rows: Array) -> Array:
    distances = np.sqrt(np.maximum(2 - 2 * rows[:, 1:] @ known.T, 0))
    same = rows[:, :1] == classes
    nearest = np.argpartition(distances, k - 1, axis=1)[:, :k]
    means = [(distances * at).sum(axis=1) / np.maximum(at.sum(axis=1), 1) for at in (same, ~same)]
    return np.transpose([np.take_along_axis(same, nearest, 1).any(axis=1), *means])


def unevenness(points: Array, subgroups: Array, rng: np.random.Generator) -> Array:
    """For one trial in each batch of a subgroup, how far its singular values are from flat.

    The divergence depends on the number of trials, so batches are equally large. The rest is NaN.
    """
    divergences = np.full(len(points), np.nan)
    for subgroup in np.unique(subgroups):
        rows = rng.permutation(np.flatnonzero(subgroups == subgroup))
        batches = rows[: len(rows) // BATCH * BATCH].reshape(-1, BATCH)
        values = np.maximum(np.linalg.svdvals(points[batches]), 1e-6)
        divergences[batches[:, 0]] = np.log(values.mean(axis=1)) - np.log(values).mean(axis=1)
    return divergences


def without_subgroups(features: Array, subgroups: Array, n_train: int) -> Array:
    """Project out the directions in which the training trials' subgroup means differ.

    No linear decoder can then tell the subgroups of those trials apart.
    """
    known, centred = subgroups[:n_train], features - features[:n_train].mean(axis=0)
    means = np.array([centred[:n_train][known == each].mean(axis=0) for each in np.unique(known)])
    differences = means[1:] - means[0]
    return centred - centred @ np.linalg.pinv(differences, 1e-5) @ differences
