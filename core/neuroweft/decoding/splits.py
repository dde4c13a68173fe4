"""Ways to deal trials into folds. Each returns a fold number for every trial."""

import numpy as np

from neuroweft.arrays import Array


def renumbered(*keys: Array) -> Array:
    """0, 1, 2 … for the distinct combinations of the keys, which are whole numbers from 0."""
    combined = np.zeros(len(keys[0]), np.int64)
    for key in keys:
        combined = np.unique(combined * (int(key.max()) + 1) + key, return_inverse=True)[1]
    return combined


def runs_of(*keys: Array) -> Array:
    """A number for each stretch of consecutive trials in which no key changes."""
    changes = np.any([key[1:] != key[:-1] for key in keys], axis=0)
    return np.concatenate([[0], np.cumsum(changes)])


def first_rows(units: Array) -> Array:
    return np.unique(units, return_index=True)[1]


def runs_if_shuffled(codes: Array) -> float:
    return len(codes) + 1 - (np.bincount(codes) ** 2).sum() / len(codes)


def comes_in_runs(codes: Array) -> bool:
    """Whether the labels make fewer than half as many runs as they would if shuffled."""
    return bool(runs_of(codes)[-1] + 1 < runs_if_shuffled(codes) / 2)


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
