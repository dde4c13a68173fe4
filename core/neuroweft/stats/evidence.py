"""How surely a label, or the activity, follows a column or its own past.

Both are (trial, feature) matrices here, so that each question is asked in one way.
"""

import numpy as np
from scipy import sparse
from scipy.special import chdtrc, fdtrc

from neuroweft.arrays import Array
from neuroweft.stats.splits import first_rows, renumbered

POSSIBLE, LIKELY, SURE = 1.3, 2.2, 4.0
"""Of `dependence`: what chance reaches in about one set of four, of twenty, and hardly ever."""
CLEAR, FAINT = 0.01, 0.05
"""Of the p-values here."""
_MOST_SIGNS = 24
_MOST_FEATURES, _MOST_VALUES = 200, 400_000
_CLIP = 4.0


def standardised(values: Array) -> Array:
    """Missing values become the mean, and outliers are drawn in."""
    known = ~np.isnan(values)
    counts = np.maximum(known.sum(axis=0), 1)
    mean = np.nansum(values, axis=0) / counts
    values = np.where(known, values - mean, 0)
    deviation = np.sqrt((values**2).sum(axis=0) / counts)
    varies = deviation > 1e-6 * np.abs(mean)
    return np.clip(values / np.where(varies, deviation, np.inf), -_CLIP, _CLIP)


def narrowed(values: Array, most: int) -> Array:
    """At most so many features, by adding them up with random signs, which keeps distances."""
    if (count := values.shape[1]) <= most:
        return values
    rng = np.random.default_rng(0)
    places = np.arange(count), rng.permutation(count) % most
    return values @ sparse.csc_array((rng.choice([-1.0, 1.0], count), places))


def activity_of(values: Array) -> Array:
    """(trial, feature), without units, and with few enough features for any number of trials."""
    most = int(np.clip(_MOST_VALUES / len(values), 8, _MOST_FEATURES))
    return narrowed(standardised(values.reshape(len(values), -1)), most)


def label_signs(codes: Array, quantity: Array | None) -> Array:
    if quantity is not None:
        return standardised(quantity[:, None] - quantity[0])
    codes = renumbered(codes)
    marks = np.eye(codes.max() + 1) / np.sqrt(np.bincount(codes))
    return narrowed(marks, _MOST_SIGNS)[codes]


def means_by(values: Array, parts: Array) -> Array:
    """(part, feature), for parts numbered from 0 without a hole."""
    weights = 1 / np.bincount(parts)[parts]
    return sparse.csr_array((weights, (parts, np.arange(len(parts))))) @ values


def centred(values: Array, parts: Array) -> Array:
    parts = renumbered(parts)
    rest = values - means_by(values, parts)[parts]
    return np.where(np.abs(rest) > 1e-9, rest, 0)


def p_of_difference(values: Array, parts: Array, within: Array) -> float:
    """Whether the mean differs between ``parts``, among trials that share ``within``."""
    values, cells = centred(values, within), renumbered(within, parts)
    n_within = len(np.unique(within))
    if not (freedom := cells.max() + 1 - n_within) or not values.any():
        return 1.0
    between = np.bincount(cells) @ (means_by(values, cells) ** 2).sum(axis=1)
    count = _dimensions(values)
    return float(
        chdtrc(freedom * count, between / (values**2).sum() * (len(cells) - n_within) * count)
    )


def p_of_interaction(values: Array, labels: Array, parts: Array) -> tuple[float, float]:
    """Whether each part has its own code for the classes; and whether they share one beyond it."""
    labels, parts = renumbered(labels), renumbered(parts)
    cells, own = renumbered(labels, parts), centred(values, parts)
    freedom, n_shared = cells.max() - labels.max() - parts.max(), labels.max()
    noise, left = centred(values, cells), len(cells) - cells.max() - 1
    if min(freedom, left, n_shared) < 1 or not noise.any():
        return 1.0, 1.0
    common = means_by(own, labels)[labels]
    private = means_by(own, cells)[cells] - common
    variance = max((private**2).sum(), 1e-12) / freedom
    wide, narrow = _dimensions(noise), _dimensions(private[first_rows(cells)])
    return (
        float(fdtrc(freedom * wide, left * wide, variance / (noise**2).sum() * left)),
        float(fdtrc(n_shared * narrow, freedom * narrow, (common**2).sum() / n_shared / variance)),
    )


def dependence(values: Array, cells: Array, stretches: Array) -> float:
    """The largest partial sum of the autocorrelation, in standard errors.

    Values are taken about the mean of their cell, and compared within consecutive ``stretches``,
    up to a quarter of their length apart.
    """
    cells, values = renumbered(cells), centred(values, cells)
    if not values.any():
        return 0.0
    rows, sizes = np.arange(len(values)), np.bincount(stretches)
    longest = max(1, int(np.median(sizes[stretches])) // 4)
    sums, ends = values.cumsum(axis=0), sizes.cumsum()[stretches] - 1
    # Taking a cell's mean off makes its trials a little unlike each other.
    keys, pull = cells * len(rows) + rows, 1 / np.maximum(np.bincount(cells) - 1, 1)[cells]
    ranked, variance, found = np.sort(keys), np.vdot(values, values) / len(rows), []
    for lag in np.unique(np.geomspace(1, longest, 12).round().astype(int)):
        last = np.minimum(rows + lag, ends)
        fellows = (
            np.searchsorted(ranked, keys + last - rows, "right") - np.searchsorted(ranked, keys) - 1
        )
        excess = np.vdot(values, sums[last] - sums) / variance + fellows @ pull
        found.append(excess / np.sqrt(max(1, (last - rows).sum())))
    return float(max(found) * np.sqrt(_dimensions(values)))


def _dimensions(values: Array) -> float:
    """How many independent features these are worth."""
    scatter, lengths = values.T @ values, (values**2).sum(axis=1)
    crossed = (scatter**2).sum() - lengths @ lengths
    count = (lengths.sum() ** 2 - lengths @ lengths) / max(crossed, 1e-12)
    return float(np.clip(count, 1, values.shape[1]))
