"""The part of a linear decoder that needs no labels, and so serves every labelling.

With centred training features Z and a penalty λ, ridge regression on Y has the weights
Y Z (ZᵀZ + λ)⁻¹ = Y (ZZᵀ + λ)⁻¹ Z. Whichever of the two matrices is smaller is factorised once.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.linalg import get_lapack_funcs

from neuroweft.arrays import Array
from neuroweft.decoding.chunks import MOST_PRODUCTS, TICK, by_rows
from neuroweft.tasks import Task

_BLOCK = 96


def penalty(shrinkage: Array | float, mean_scatter: Array) -> Array:
    """λ such that the scatter plus λ is proportional to the scatter shrunk towards its mean."""
    shrinkage = np.clip(shrinkage, 1e-9, 1 - 1e-4)
    return shrinkage / (1 - shrinkage) * np.where(mean_scatter > 0, mean_scatter, 1.0)


def through(features: Array, matrices: tuple[Array, ...]) -> Array:
    """Features (trial, window, feature) times each window's own matrices, one after another."""
    features = features.swapaxes(0, 1)
    for matrix in matrices:
        features = features @ matrix
    return features.swapaxes(0, 1)


@dataclass(frozen=True)
class Whitening:
    """Ridge weights are ``Y @ train``, put through ``inward``, then back through ``outward``.

    train : (trial, window, feature)
    inward, outward : matrices (window, from, to)
    dual : whether ZZᵀ was factorised
    penalty, leverage : (window,); the leverage is the share of noise that the fit takes up
    """

    train: Array
    inward: tuple[Array, ...]
    outward: tuple[Array, ...]
    dual: bool
    penalty: Array
    leverage: Array

    def whitened(self, test: Array) -> Task[tuple[Self, Array]]:
        """Move the trials rather than the weights, which pays when there are many labellings."""
        effort = self.outward[-1].shape[-1]
        train = yield from by_rows(lambda x: through(x, self.inward), self.train, effort=effort)
        test = yield from by_rows(lambda x: through(x, self.outward), test, effort=effort)
        return replace(self, train=np.ascontiguousarray(train), inward=(), outward=()), test

    def enter(self, sums: Array) -> Array:
        """Sums of ``train``, (window, labelling, output, feature), in whitened coordinates."""
        return _times(sums, self.inward)

    def leave(self, weights: Array) -> Array:
        return _times(weights, tuple(matrix.mT for matrix in reversed(self.outward)))


def whiten(centred: Array, shrinkage: float) -> Task[Whitening]:
    """``centred`` is (trial, window, feature)."""
    n_trials, _, n_features = centred.shape
    if shrinkage < max(0.01, 1e-5 * n_features):  # single precision would lose the penalty
        centred = centred.astype(float)
    windows = centred.swapaxes(0, 1)
    scatter = np.einsum("twf,twf->wf", centred, centred).mean(axis=1)
    ridge = penalty(shrinkage, scatter).astype(centred.dtype)
    dual = n_features > n_trials
    factor = yield from _inverse_root(windows.mT if dual else windows, ridge)
    unexplained = ridge * np.einsum("wij,wij->w", factor, factor)
    leverage = np.clip((factor.shape[1] - unexplained) / max(1, n_trials - 1), 0, 0.999)
    if dual:
        return Whitening(factor.swapaxes(0, 1), (), (windows.mT, factor), True, ridge, leverage)
    return Whitening(centred, (factor,), (factor,), False, ridge, leverage)


def _times(rows: Array, matrices: tuple[Array, ...]) -> Array:
    shape = rows.shape[:-1]
    for matrix in matrices:
        rows = (rows.reshape(shape[0], -1, rows.shape[-1]) @ matrix).reshape(*shape, -1)
    return rows


def _inverse_root(tall: Array, ridge: Array) -> Task[Array]:
    """Upper triangular R with R Rᵀ = (tallᵀ tall + ridge)⁻¹, for a stack of matrices.

    Block by block, nearly all the work is matrix products, which are fast in single precision,
    let other threads run, and leave room to stop.
    """
    count, _, size = tall.shape
    root = np.zeros((count, size, size), tall.dtype)
    block = int(np.clip(MOST_PRODUCTS / (tall.size + 2 * root.size), 8, _BLOCK))
    for start in range(0, size, block):
        end = min(start + block, size)
        scatter = tall[..., :end].mT @ tall[..., start:end]
        done = root[:, :start, :start]
        overlap = done.mT @ scatter[:, :start]
        rest = scatter[:, start:] - overlap.mT @ overlap
        rest += ridge[:, None, None] * np.eye(end - start, dtype=tall.dtype)
        corner = _inverse_cholesky(rest)
        root[:, start:end, start:end] = corner
        root[:, :start, start:end] = done @ (overlap @ -corner)
        yield TICK
    return root


def _inverse_cholesky(matrices: Array) -> Array:
    potrf, trtri = get_lapack_funcs(("potrf", "trtri"), (matrices,))
    return np.stack([trtri(potrf(matrix)[0])[0] for matrix in matrices])
