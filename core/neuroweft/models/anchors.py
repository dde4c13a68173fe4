"""Of all the sets of modules that span the same space, the one that overlaps least.

Where coefficients are signed, or never near zero, blends of the true modules fit as well as they
do. Giving each module one entry, its anchor, at which all the others are zero undoes the blend.
"""

import numpy as np
from scipy.linalg import qr

from neuroweft.arrays import Array
from neuroweft.models.structure import Factors, Structure

_MOST_CLIPPED = 0.15
_WEAK = 0.2
_SAME_COSINE = 0.99


def anchored(structure: Structure, modules: Factors, free: frozenset[str]) -> Factors | None:
    """Unblended modules of each start, or ``None`` if there is nothing to gain."""
    letters = [structure.axes[name][0] for name in structure.modules]
    if len(set(letters)) < len(letters) or structure.amplitudes != structure.coefficients:
        return None  # tied in pairs or shifted in time, modules cannot blend
    changed = {}
    for name in set(modules) - free:
        starts = [_unblended(rows.reshape(len(rows), -1)) for rows in modules[name]]
        if any(rows is not None for rows in starts):
            changed[name] = modules[name].copy()
            for index, rows in enumerate(starts):
                if rows is not None:
                    changed[name][index] = rows.reshape(modules[name].shape[1:])
    return modules | changed if changed else None


def _unblended(rows: Array) -> Array | None:
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    if not 1 < len(rows) <= rows.shape[1] or not lengths.all():
        return None
    basis = np.linalg.qr((rows / lengths).T.astype(float))[0].T
    # Entries scaled to a like total have the pure ones outermost; weak ones are mostly noise.
    totals = (rows / lengths).sum(axis=0, dtype=float)
    shares = basis / (totals + _WEAK * (totals @ totals) / totals.sum())
    anchors = qr(shares, mode="r", pivoting=True, check_finite=False)[1][: len(rows)]
    distinct = np.linalg.solve(basis[:, anchors], basis)
    distinct /= np.linalg.norm(distinct, axis=1, keepdims=True)
    if np.linalg.norm(np.minimum(distinct, 0), axis=1).max() > _MOST_CLIPPED:
        return None
    if (distinct @ (rows / lengths).T).max(axis=1).min() > _SAME_COSINE:
        return None
    return np.maximum(distinct, 0)
