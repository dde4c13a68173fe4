"""The lowest and highest values of a signal in blocks of several sizes, so any zoom is cheap."""

from dataclasses import dataclass

import numpy as np

from neuroweft.arrays import Array

_FINEST, _GROWTH, _FEWEST_BLOCKS = 16, 4, 256
_MOST_CELLS = 16_000_000
_SPREAD_BLOCKS = 2000


def _reduced(values: Array, block: int, how: np.ufunc) -> Array:
    """Block by block along time. Strided passes are far quicker than reducing a short axis."""
    while block > 1:
        pairs = values.shape[1] // 2
        halved = values[:, ::2].astype(np.float32)
        how(halved[:, :pairs], values[:, 1::2], out=halved[:, :pairs], casting="unsafe")
        values, block = halved, block // 2
    return values


@dataclass(frozen=True, eq=False)
class Level:
    """(channel, block) extremes, in blocks of ``block`` samples from the sample ``first``."""

    low: Array
    high: Array
    block: int = 1
    first: int = 0

    def columns(self, edges: Array, rows: slice) -> tuple[Array, Array]:
        """The extremes between these rising places, in samples; NaN where nothing is known."""
        places, count = (edges - self.first) / self.block, self.low.shape[1]
        if self.block == 1 and places[1] - places[0] < 1:
            return self._lines(places, rows)
        ends = np.ceil(places) if self.block == 1 else np.floor(places + 0.5)
        starts = ends[:-1].clip(0, count - 1).astype(np.intp)
        stop = int(np.clip(ends[-1], starts[-1] + 1, count))
        outside = (places[1:] <= 0) | (places[:-1] >= count)
        low, high = (
            np.where(
                outside, np.nan, how.reduceat(v[rows, starts[0] : stop], starts - starts[0], 1)
            )
            for v, how in ((self.low, np.fmin), (self.high, np.fmax))
        )
        return low, high

    def _lines(self, places: Array, rows: slice) -> tuple[Array, Array]:
        """With more columns than samples, straight lines join them, and touch each."""
        values, last = self.low[rows], self.low.shape[1] - 1
        before = np.floor(places).clip(0, last).astype(np.intp)
        left, share = values[:, before], (places - before).astype(np.float32)
        line = left + (values[:, np.minimum(before + 1, last)] - left) * share
        line[:, (places < 0) | (places > last)] = np.nan
        corners = np.where(np.diff(before) > 0, left[:, 1:], line[:, 1:])
        candidates = line[:, :-1], line[:, 1:], corners
        return np.fmin.reduce(candidates), np.fmax.reduce(candidates)


class Pyramid:
    """Filled in order by ``add``, and readable meanwhile: ``done`` samples are in it."""

    def __init__(self, n_channels: int, length: int) -> None:
        block = _FINEST
        while n_channels * length / block > _MOST_CELLS:
            block *= 2
        self.length, self.done = length, 0
        self.levels: list[Level] = []
        while not self.levels or length / block >= _FEWEST_BLOCKS:
            low, high = np.empty((2, n_channels, -(-length // block)), np.float32)
            self.levels.append(Level(low, high, block))
            block *= _GROWTH

    @property
    def block(self) -> int:
        return self.levels[0].block

    def add(self, values: Array, start: int) -> None:
        """The next (channel, time) samples: whole blocks, unless they are the last."""
        stop = start + values.shape[1]
        finer = Level(values, values, 1, start)
        for level in self.levels:
            first, last = start // level.block, -(-stop // level.block)
            since = (first * level.block - finer.first) // finer.block
            part = slice(since, -(-(stop - finer.first) // finer.block))
            growth = level.block // finer.block
            level.low[:, first:last] = _reduced(finer.low[:, part], growth, np.fmin)
            level.high[:, first:last] = _reduced(finer.high[:, part], growth, np.fmax)
            finer = level
        self.done = max(self.done, stop)

    def level(self, samples: float) -> Level | None:
        """What is known, in the largest blocks of at most so many samples, or the smallest."""
        level = next((e for e in reversed(self.levels) if e.block <= samples), self.levels[0])
        count = -(-self.done // level.block)
        return Level(level.low[:, :count], level.high[:, :count], level.block) if count else None

    def spreads(self, samples: float, share: float) -> Array:
        """Each channel's range within so many samples, as this share of all stretches keep to."""
        if (level := self.level(samples)) is None:
            return np.zeros(len(self.levels[0].low))
        per_stretch, count = max(1, round(samples / level.block)), level.low.shape[1]
        starts = np.arange(0, count, per_stretch)
        starts = starts[:: -(-len(starts) // _SPREAD_BLOCKS)]
        blocks = np.minimum(starts[:, None] + np.arange(min(per_stretch, count)), count - 1)
        ranges = np.fmax.reduce(level.high[:, blocks], 2) - np.fmin.reduce(level.low[:, blocks], 2)
        ranges = np.nan_to_num(ranges, posinf=0)
        usual = np.quantile(ranges, share, axis=1)
        return np.where(usual > 0, usual, ranges.max(axis=1))
