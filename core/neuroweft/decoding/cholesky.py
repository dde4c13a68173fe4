"""The Cholesky factor of a stack of scatter matrices, block by block.

Nearly all the work is then matrix products, which are fast in single precision, let other threads
run, and leave room to stop. LAPACK's own routines do neither of the last two.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import get_blas_funcs, get_lapack_funcs

from neuroweft.arrays import Array
from neuroweft.chunks import MOST_PRODUCTS, TICK, slices
from neuroweft.tasks import Task

_BLOCK = 64
_SMALL = 40


@dataclass(frozen=True)
class Cholesky:
    """An upper triangular U for each window. Its diagonal ``blocks`` are stored inverted."""

    upper: Array
    blocks: list[slice]

    def divide(self, rows: Array) -> Array:
        """(window, row, size) times the inverse of U."""
        out = np.empty(rows.shape, np.result_type(rows, self.upper))
        for block in self.blocks:
            rest, done = rows[..., block], block.start
            if done:
                rest = rest - out[..., :done] @ self.upper[:, :done, block]
            np.matmul(rest, self.upper[:, block, block], out=out[..., block])
        return out

    def divide_back(self, rows: Array) -> Array:
        """(window, row, size) times the inverse of Uᵀ."""
        out = np.empty(rows.shape, np.result_type(rows, self.upper))
        for block in reversed(self.blocks):
            rest, done = rows[..., block], block.stop
            if done < rows.shape[-1]:
                rest = rest - out[..., done:] @ self.upper[:, block, done:].mT
            np.matmul(rest, self.upper[:, block, block].mT, out=out[..., block])
        return out

    def inverse(self) -> Task[Array]:
        inverse = np.zeros_like(self.upper)
        for block in self.blocks:
            corner, done = self.upper[:, block, block], block.start
            inverse[:, block, block] = corner
            if done:
                above = inverse[:, :done, :done]
                inverse[:, :done, block] = above @ (self.upper[:, :done, block] @ -corner)
                yield TICK
        return inverse


def scatter_of(tall: Array) -> Task[Array]:
    """tallᵀ tall, for (window, row, size)."""
    count, length, size = tall.shape
    first, *others = slices(length, 2 * MOST_PRODUCTS / (count * size * size))
    scatter = tall[:, first].mT @ tall[:, first]
    for part in others:
        yield TICK
        scatter += tall[:, part].mT @ tall[:, part]
    yield TICK
    return scatter


def factorised(matrices: Array) -> Task[Cholesky]:
    """The factor takes the place of ``matrices``."""
    potrf, trsm = get_lapack_funcs("potrf", (matrices,)), get_blas_funcs("trsm", (matrices,))
    blocks = slices(matrices.shape[-1], _BLOCK)
    unit = np.eye(blocks[0].stop, dtype=matrices.dtype)
    for block in blocks:
        rows, done, size = matrices[:, block, block.start :], block.start, block.stop - block.start
        if done:
            rows = rows - matrices[:, :done, block].mT @ matrices[:, :done, done:]
            yield TICK
        corner = np.array(
            [trsm(1, potrf(each)[0], unit[:size, :size]) for each in rows[..., :size]]
        )
        np.matmul(corner.mT, rows[..., size:], out=matrices[:, block, block.stop :])
        matrices[:, block, block] = corner
    return Cholesky(matrices, blocks)


def inverted(matrices: Array) -> Task[Array]:
    """Of positive definite matrices, which may be overwritten."""
    if matrices.shape[-1] < _SMALL:
        return np.linalg.inv(matrices)
    factor = yield from factorised(matrices.reshape(-1, *matrices.shape[-2:]))
    root = yield from factor.inverse()
    return (root @ root.mT).reshape(matrices.shape)
