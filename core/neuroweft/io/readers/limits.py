"""How much Neuroweft will hold in memory. Each limit is checked before anything is allocated."""

import math
from collections.abc import Sequence

from neuroweft.errors import InputError

MOST_VALUES = 500_000_000
MOST_FILE_BYTES = 4_000_000_000
"""For formats that have to be read whole."""
VALUES_PER_STEP = 1_000_000
"""About as much work as may pass between two reports of progress."""
ROWS_PER_STEP = VALUES_PER_STEP // 4


def check_size(shape: Sequence[float], what: str, cure: str) -> None:
    if not math.prod(float(length) for length in shape) <= MOST_VALUES:
        size = " × ".join(f"{length:,.0f}" for length in shape)
        raise InputError(
            f"{what} would hold {size} values, and the limit is {MOST_VALUES:,}. {cure}"
        )


def check_variable(name: str, shape: Sequence[float]) -> None:
    check_size(shape, f"“{name}”", "Save a part of it, or save it as HDF5 or NWB.")


def check_unpacked(size: float) -> None:
    """A small file may swell, so what counts is the bytes that it takes in memory."""
    if size > MOST_FILE_BYTES:
        raise InputError(
            f"Unpacked, it holds more than the limit of {MOST_FILE_BYTES / 1e9:.0f} GB. Save a"
            " part of it, or save long signals as matrices in HDF5, NWB or MAT v7.3."
        )


class Room:
    """Adds up what one file has taken."""

    def __init__(self) -> None:
        self.taken = 0

    def take(self, size: int) -> None:
        check_unpacked(self.taken + size)
        self.taken += size


def check_trials(shape: Sequence[float]) -> None:
    check_size(shape, "The trials", "Choose wider bins, a shorter window or fewer channels.")
