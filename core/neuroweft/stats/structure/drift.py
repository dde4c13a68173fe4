"""Could slow drift explain how long blocks of one class differ?"""

import numpy as np
from scipy.special import fdtri

from neuroweft.arrays import Array
from neuroweft.stats.evidence import (
    LIKELY,
    SURE,
    centred,
    dependence,
    means_by,
    standardised,
)
from neuroweft.stats.splits import first_rows, places_within, renumbered

_STRONG = 0.05
_SHARE = 0.35
_PARTS = 4


def drifts(activity: Array, cells: Array, runs: Array) -> bool:
    """``cells`` are the conditions, within which trials would otherwise be alike.

    Most recordings drift a little, so faint drift counts only if the blocks differ by no more.
    """
    rest = standardised(centred(activity, cells))
    if _slopes_explain_steps(activity, cells, runs):
        return True
    if (evidence := dependence(rest, cells, runs)) < LIKELY:
        return False
    if evidence > SURE and np.vdot(rest[1:], rest[:-1]) > _STRONG * np.vdot(rest, rest):
        return True
    return not _jumps_at_borders(activity, cells, runs, places_within(runs))


def drifts_alike(activity: Array, codes: Array, runs: Array, groups: Array) -> bool:
    """Whether the groups share a drift. Holding them out does not help against that."""
    places = places_within(runs)
    count = activity.shape[1]
    slopes = means_by(centred(activity, runs) * (places - 0.5)[:, None], runs)
    classes = renumbered(codes)[first_rows(runs)]
    by_group = np.zeros((groups.max() + 1, classes.max() + 1, count))
    np.add.at(by_group, (groups[first_rows(runs)], classes), slopes)
    by_group = by_group.reshape(len(by_group), -1)
    products = (by_group @ by_group.T)[np.triu_indices(len(by_group), 1)]
    if products.sum() <= min(1.7, 0.9 * np.sqrt(len(products))) * np.linalg.norm(products):
        return False
    turns = runs - runs[first_rows(groups)][groups]
    return not _jumps_at_borders(centred(activity, groups), runs, turns, places)


def _slopes_explain_steps(activity: Array, cells: Array, runs: Array) -> bool:
    """Whether blocks already move, within themselves, towards the next.

    Looking along that one direction shows a drift that is lost among all the others.
    """
    rest, sizes = centred(activity, renumbered(cells, runs)), np.bincount(runs)
    variances = (rest**2).sum(axis=0) / max(1, len(runs) - len(sizes))
    scales = np.sqrt(np.where(variances > 0, variances, np.inf))
    steps = np.diff(means_by(activity, runs), axis=0) / scales
    slopes = 12 * means_by(rest * (places_within(runs) - 0.5)[:, None], runs) / scales
    noise = np.count_nonzero(variances) * (1 / sizes[1:] + 1 / sizes[:-1])
    size = (steps**2).sum() - noise.sum()
    doubt = np.sqrt(2 * noise @ noise / np.maximum(1, np.count_nonzero(variances)))
    return bool(size > doubt and np.vdot(steps, slopes[1:] + slopes[:-1]) / 2 > _SHARE * size)


def _jumps_at_borders(activity: Array, cells: Array, runs: Array, places: Array) -> bool:
    """Drift is no faster from one block into the next than within a block, but an effect is."""
    parts = renumbered(runs, (places * _PARTS).astype(int))
    noise = (centred(activity, renumbered(parts, cells)) ** 2).sum()
    noise /= max(1, len(parts) - renumbered(parts, cells).max() - 1)
    shares = 1 / np.bincount(parts)
    expected = noise * (shares[1:] + shares[:-1])
    jumps = (np.diff(means_by(activity, parts), axis=0) ** 2).sum(axis=1) - expected
    border = np.diff(runs[first_rows(parts)]) > 0
    if border.all() or not border.any():
        return False
    within = max(jumps[~border].mean(), 0.1 * expected.mean())
    return bool(jumps[border].mean() > within * max(2, fdtri(border.sum(), (~border).sum(), 0.99)))
