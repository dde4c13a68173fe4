"""New points like given ones, through a kernel transfer operator from a simple prior."""

import numpy as np
from sklearn.metrics.pairwise import euclidean_distances

from neuroweft.arrays import Array
from neuroweft.chunks import MOST_VALUES, TICK, slices
from neuroweft.models.matching import unit_length
from neuroweft.tasks import Task

_PRIOR_DIMENSIONS = 16
_SHARPNESS = 20
_RIDGE = 1e-4
_NEIGHBOURS = 6
_LOCAL_SHARES = (0.2, 1.0)
"""Bounds on the noise, in squared distances between neighbours, so that clusters stay apart."""


def transfer(points: Array, count: int, rng: np.random.Generator) -> Task[Array]:
    """(count, feature). The prior is uniform on a sphere; both kernels are narrow Gaussians."""
    n_points, n_near = len(points), min(_NEIGHBOURS, len(points))
    prior = _on_sphere(n_points, rng)
    squares = euclidean_distances(points - points.mean(axis=0), squared=True)
    nearest = np.argsort(squares, axis=1)[:, :n_near]
    # Each point has a width of its own, so that outlying ones get their share of the draws.
    widths = np.take_along_axis(squares, nearest[:, -1:], 1)
    alike = np.exp(-_SHARPNESS / 4 * squares / np.where(widths > 0, widths, 1))
    gram = _kernel(prior, prior) + _RIDGE * n_points * np.eye(n_points)
    operator = np.linalg.solve(gram, alike / alike.sum(axis=0))
    drawn = np.empty((count, points.shape[1]))
    for part in slices(count, MOST_VALUES / max(n_points, n_near * points.shape[1])):
        similarity = _kernel(_on_sphere(part.stop - part.start, rng), prior) @ operator
        # Far-apart trials can be equally similar, and their mean would fall between clusters.
        near = nearest[similarity.argmax(axis=1)]
        weights = np.maximum(np.take_along_axis(similarity, near, 1), 0)
        # Half the weight is spread evenly, so that no draw is a copy of one trial.
        weights = (weights / weights.sum(axis=1, keepdims=True) + 1 / n_near) / 2
        mean = np.einsum("dn,dnf->df", weights, points[near])
        # Averaging takes variance away. Noise shaped like the neighbourhood gives it back.
        around = points[near] - points[near[:, :1]]
        noise = np.einsum("dn,dnf->df", rng.standard_normal(weights.shape), around)
        lost = points[near[:, 0]].var(axis=0).sum() - mean.var(axis=0).sum()
        share = lost * len(noise) / ((noise**2).sum() or 1)
        drawn[part] = mean + np.sqrt(np.clip(share * n_near, *_LOCAL_SHARES) / n_near) * noise
        yield TICK
    return drawn


def _on_sphere(count: int, rng: np.random.Generator) -> Array:
    return unit_length(rng.standard_normal((count, _PRIOR_DIMENSIONS)))


def _kernel(some: Array, others: Array) -> Array:
    return np.exp(_SHARPNESS * (some @ others.T - 1))
