"""Recordings that were paused: their pieces are set on one clock, with nothing between them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from neuroweft.arrays import Array
from neuroweft.errors import InputError
from neuroweft.io.readers.recording import Continuous, Stretch

_JITTER_SECONDS = 2e-4
_LONGEST_PAUSES = 30 * 24 * 3600


@dataclass(frozen=True)
class Piece:
    """Samples without a pause, from ``start`` in seconds. ``read`` counts from its first."""

    start: float
    length: int
    read: Stretch


def unbroken(
    starts: Array, lengths: Array, rate: float, firsts: Array | None = None
) -> list[tuple[int, int]]:
    """The ranges of those blocks of samples that each start when the one before ends.

    With ``firsts``, each must also be stored where the one before ends.
    """
    apart = np.abs(np.diff(starts) - lengths[:-1] / rate) > max(0.5 / rate, _JITTER_SECONDS)
    if firsts is not None:
        apart |= np.diff(firsts) != lengths[:-1]
    return list(pairwise([0, *(np.flatnonzero(apart) + 1).tolist(), len(starts)]))


def true_rate(starts: Array, lengths: Array, stated: float) -> float:
    """The stated rate, unless the blocks' own times show that it is a sample or more adrift."""
    spans, counts = np.diff(starts), lengths[:-1]
    if not (spans > 0).any():
        return stated
    usual = np.median(counts[spans > 0] / spans[spans > 0])
    steady = np.abs(spans * usual - counts) < 1
    count, seconds = counts[steady].sum(), spans[steady].sum()
    adrift = abs(seconds * stated - count) >= 1 and abs(usual / stated - 1) < 0.02
    return float(count / seconds) if adrift else stated


def joined(
    pieces: Sequence[Piece], rate: float, invalid: Array | None = None, **described: Any
) -> Continuous:
    """One signal, whose pauses are missing samples and count among its ``invalid`` stretches."""
    pieces = [piece for piece in pieces if piece.length > 0]
    if not pieces or not 0 < rate < np.inf:
        raise ValueError("it holds no samples")
    origin, ends, places, breaks = pieces[0].start, [0], [], []
    for piece in pieces:
        if not -1 < piece.start - origin - ends[-1] / rate < _LONGEST_PAUSES:
            raise InputError("Its clock jumps or runs backwards. Export each part on its own.")
        place = round((piece.start - origin) * rate)
        if abs(place - ends[-1]) > _JITTER_SECONDS * rate:
            place = max(place, ends[-1])
            breaks.append((ends[-1], place))
        else:
            place = ends[-1]
        places.append(place)
        ends.append(place + piece.length)
    del ends[0]

    def read(start: int, stop: int) -> Array:
        first, last = np.searchsorted(ends, start, "right"), np.searchsorted(places, stop)
        if last - first == 1 and places[first] <= start and stop <= ends[first]:
            return pieces[first].read(start - places[first], stop - places[first])
        values = np.full((len(described["channels"]), stop - start), np.nan)
        for index in range(first, last):
            place = places[index]
            begin, end = max(start, place), min(stop, ends[index])
            values[:, begin - start : end - start] = pieces[index].read(begin - place, end - place)
        return values

    pauses = origin + np.reshape(breaks, (-1, 2)) / rate
    invalid = pauses if invalid is None else np.vstack([invalid, pauses])
    return Continuous(
        read=read, length=ends[-1], rate=rate, start=origin, invalid=invalid, **described
    )
