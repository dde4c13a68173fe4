"""How much Neuroweft will hold in memory. Each limit is checked before anything is allocated."""

import math
from collections.abc import Iterator, Sequence

from neuroweft.errors import InputError

MOST_VALUES = 500_000_000
MOST_FILE_BYTES = 4_000_000_000
"""For formats that have to be read whole."""
VALUES_PER_STEP = 1_000_000
"""About as much work as may pass between two reports of progress."""


def in_steps(length: int, cost: int = 4) -> Iterator[slice]:
    """Rows to take between reports of progress, if each is as much work as ``cost`` values."""
    step = max(1, VALUES_PER_STEP // cost)
    return (slice(at, at + step) for at in range(0, length, step))


def check_size(shape: Sequence[float], what: str, cure: str) -> None:
    if not math.prod(float(length) for length in shape) <= MOST_VALUES:
        size = " × ".join(f"{length:,.0f}" for length in shape)
        raise InputError(
            f"{what} would hold {size} values, and the limit is {MOST_VALUES:,}. {cure}"
        )


def check_variable(name: str, shape: Sequence[float]) -> None:
    check_size(shape, f"“{name}”", "Save a part of it, or save it as HDF5 or NWB.")


def check_trials(shape: Sequence[float]) -> None:
    check_size(shape, "The trials", "Choose wider bins, a shorter window or fewer channels.")
