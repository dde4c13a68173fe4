"""The Cholesky factor of a stack of scatter matrices, block by block.

Nearly all the work is then matrix products, which are fast in single precision, let other threads
run, and leave room to stop. LAPACK's own routines do neither of the last two.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import get_blas_funcs, get_lapack_funcs

from neuroweft.arrays import Array
from neuroweft.decoding.chunks import MOST_PRODUCTS, TICK, slices
from neuroweft.tasks import Task

_BLOCK = 48


@dataclass(frozen=True)
class Cholesky:
    """A lower triangular L for each window. Its diagonal ``blocks`` are stored inverted."""

    lower: Array
    blocks: list[slice]

    def divide(self, rows: Array) -> Array:
        """(window, row, size) times the inverse of Lᵀ."""
        out = np.empty(rows.shape, np.result_type(rows, self.lower))
        for block in self.blocks:
            rest, done = rows[..., block], block.start
            if done:
                rest = rest - out[..., :done] @ self.lower[:, block, :done].mT
            np.matmul(rest, self.lower[:, block, block].mT, out=out[..., block])
        return out

    def divide_back(self, rows: Array) -> Array:
        """(window, row, size) times the inverse of L."""
        out = np.empty(rows.shape, np.result_type(rows, self.lower))
        for block in reversed(self.blocks):
            rest, done = rows[..., block], block.stop
            if done < rows.shape[-1]:
                rest = rest - out[..., done:] @ self.lower[:, done:, block]
            np.matmul(rest, self.lower[:, block, block], out=out[..., block])
        return out

    def inverse(self) -> Task[Array]:
        inverse = np.zeros_like(self.lower)
        for block in self.blocks:
            corner, done = self.lower[:, block, block], block.start
            inverse[:, block, block] = corner
            if done:
                above = inverse[:, :done, :done]
                inverse[:, block, :done] = -corner @ self.lower[:, block, :done] @ above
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
    for block in blocks:
        column, done = matrices[:, block.start :, block], block.start
        if done:
            column = column - matrices[:, done:, :done] @ matrices[:, block, :done].mT
            yield TICK
        width = column.shape[-1]
        unit = np.eye(width, dtype=matrices.dtype)
        corner = np.array([trsm(1, potrf(each)[0], unit) for each in column[:, :width]])
        matrices[:, block.stop :, block] = column[:, width:] @ corner
        matrices[:, block, block] = corner.mT
    return Cholesky(matrices, blocks)
