"""Ways to deal trials into folds. Each returns a fold number for every trial."""

import numpy as np

from neuroweft.arrays import Array


def renumbered(*keys: Array) -> Array:
    """0, 1, 2 … for the distinct combinations of the keys, which are whole numbers from 0."""
    combined = np.zeros(len(keys[0]), np.int64)
    for key in keys:
        combined = combined * (int(key.max()) + 1) + key
        if 0 <= combined.min() <= combined.max() < 8 * len(key):  # counting beats sorting
            combined = (np.bincount(combined).astype(bool).cumsum() - 1)[combined]
        else:
            combined = np.unique(combined, return_inverse=True)[1]
    return combined


def runs_of(*keys: Array) -> Array:
    """A number for each stretch of consecutive trials in which no key changes."""
    changes = np.any([key[1:] != key[:-1] for key in keys], axis=0)
    return np.concatenate([[0], np.cumsum(changes)])


def first_rows(units: Array) -> Array:
    return np.unique(units, return_index=True)[1]


def as_they_come(units: Array) -> Array:
    """The same units, numbered in the order of their first trials."""
    units = renumbered(units)
    return renumbered(first_rows(units)[units])


def places_within(runs: Array) -> Array:
    """How far each trial is through its run, from 0 to 1."""
    return (np.arange(len(runs)) - first_rows(runs)[runs] + 0.5) / np.bincount(runs)[runs]


def quantiles(values: Array, count: int) -> Array:
    """Numbers for so many equal parts, from the lowest values up."""
    return np.argsort(np.argsort(values, kind="stable")) * count // len(values)


def ranges(values: Array, count: int) -> Array:
    """The same, but equal values stay together."""
    return np.searchsorted(np.sort(values), values) * count // len(values)


def varies_within(values: Array, parts: Array) -> Array:
    """For each trial, whether the values differ within its part."""
    return (np.bincount(parts, values != values[first_rows(parts)][parts]) > 0)[parts]


def is_sorted(values: Array, runs: Array | None = None) -> bool:
    steps = np.diff(values) if runs is None else np.diff(values)[np.diff(runs) == 0]
    return bool((steps >= 0).all() or (steps <= 0).all())


def trains_every_class(codes: Array, folds: Array) -> bool:
    """Whether no class of several trials lies within one fold."""
    in_folds = np.bincount(codes[first_rows(renumbered(codes, folds))])
    return bool((in_folds > 1)[np.bincount(codes) >= 5].all())


def dealt(units: Array, kinds: Array, n_folds: int, rng: np.random.Generator | None) -> Array:
    """Deal whole units out like cards, kind by kind, so that each fold gets its share of each.

    With groups or runs, every kind starts at the first fold. Holding out more of one class would
    leave less of it to train on, which pushes accuracy below chance.
    """
    unit_kinds = kinds[first_rows(units)]
    order = np.arange(len(unit_kinds)) if rng is None else rng.permutation(len(unit_kinds))
    order = order[np.argsort(unit_kinds[order], kind="stable")]
    places, counts = np.argsort(order), np.bincount(unit_kinds)
    if n_folds <= counts.max() and len(order) < len(units):
        places -= (counts.cumsum() - counts)[unit_kinds]
    return (places % n_folds)[units]


def stretches(codes: Array) -> Array:
    """The shortest consecutive stretches that each hold a whole run of every class."""
    runs = runs_of(codes)
    n_classes, count = len(np.unique(codes)), 0
    seen: set[int] = set()
    numbers = []
    for code in codes[first_rows(runs)].tolist():
        numbers.append(count)
        seen.add(code)
        if len(seen) == n_classes:
            count, seen = count + 1, set()
    return np.minimum(numbers, count - 1)[runs]


def merged(parts: Array, n_folds: int) -> Array:
    """Join consecutive parts into at most ``n_folds``."""
    n_parts = int(parts.max()) + 1
    return parts * min(n_folds, n_parts) // n_parts
