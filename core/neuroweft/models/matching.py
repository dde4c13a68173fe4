"""Which module of one fit is which module of another."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import linear_sum_assignment

from neuroweft.arrays import Array


def cosines(first: ArrayLike, second: ArrayLike) -> Array:
    """(module of ``first``, module of ``second``). Modules may have any shape."""
    return _unit_rows(first) @ _unit_rows(second).T


def match_modules(first: ArrayLike, second: ArrayLike) -> tuple[Array, Array, Array]:
    """Pair modules one to one for the highest total cosine (the Hungarian method).

    Returns the rising indices into ``first``, their partners in ``second`` and the pairs' cosines.
    If the sets differ in size, the larger one's spare modules are left out.
    """
    return best_pairs(cosines(first, second))


def best_pairs(similarity: Array) -> tuple[Array, Array, Array]:
    rows, columns = linear_sum_assignment(similarity, maximize=True)
    return rows, columns, similarity[rows, columns]


def _unit_rows(modules: ArrayLike) -> Array:
    array = np.asarray(modules, dtype=float)
    rows = array.reshape(len(array), -1)
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    return rows / np.where(lengths > 0, lengths, 1)
