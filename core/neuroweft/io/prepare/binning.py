"""Count spikes in bins, and gather samples into wider ones."""

import math
from dataclasses import dataclass

import numpy as np

from neuroweft.arrays import Array
from neuroweft.io.readers.limits import check_trials
from neuroweft.io.readers.recording import Spikes, float_type
from neuroweft.tasks import Progress, Task

_SLACK = 1e-5
"""In bins. A spike this close to an edge lies on it, whatever the rounding."""
FULL = 0.99
"""A count over less than this share of a bin cannot stand beside the others."""


@dataclass(frozen=True)
class Bins:
    """Each trial's bins, in seconds. ``closed`` counts a spike at the very end in the last bin."""

    starts: Array
    stops: Array
    widths: Array
    closed: bool = True

    @property
    def extents(self) -> Array:
        return (self.stops - self.starts) / self.widths

    @property
    def slack(self) -> float:
        """Clocks that count from 1970 round more coarsely than most."""
        return max(_SLACK, 4 * float(np.spacing(np.abs(self.stops).max()) / self.widths.min()))

    @property
    def counts(self) -> Array:
        return np.maximum(np.ceil(self.extents - self.slack), 1)

    def edges(self, n_bins: int) -> Array:
        edges = self.starts[:, None] + np.arange(n_bins + 1) * self.widths[:, None]
        return np.minimum(edges, self.stops[:, None])


def count_spikes(spikes: Spikes, bins: Bins) -> Task[Array]:
    """Counts as (trial, unit, bin); NaN past a trial's end and where a unit was not observed."""
    check_trials((len(bins.starts), len(spikes.trains), bins.counts.max()))
    lengths = bins.counts.astype(np.intp)
    n_trials, n_bins = len(lengths), int(lengths.max())
    counts = np.empty((n_trials, len(spikes.trains), n_bins), np.float32)
    seconds = spikes.seconds or 1.0
    starts, scales = bins.starts / seconds, seconds / bins.widths
    slack = bins.slack
    ends = bins.extents + (2 * slack if bins.closed else 0)
    for unit, train in enumerate(spikes.trains):
        if spikes.owners is None:
            first, last = np.searchsorted(train, starts + (np.outer([0, 1], ends) - slack) / scales)
            sizes = last - first
            rows = np.arange(sizes.sum()) + np.repeat(first - (np.cumsum(sizes) - sizes), sizes)
            places = (train[rows] - np.repeat(starts, sizes)) * np.repeat(scales, sizes) + slack
            offsets = np.repeat(np.arange(n_trials) * (n_bins + 1), sizes)
        else:
            trial = spikes.owners[unit]
            places = (train - starts[trial]) * scales[trial] + slack
            inside = (places >= 0) & (places < ends[trial])
            places, offsets = places[inside], trial[inside] * (n_bins + 1)
        offsets += places.astype(np.intp)
        found = np.bincount(offsets, minlength=n_trials * (n_bins + 1)).reshape(n_trials, -1)
        found[np.arange(n_trials), lengths - 1] += found[np.arange(n_trials), lengths]
        counts[:, unit] = found[:, :-1]
        if spikes.observed is not None:
            missed = _unobserved if spikes.owners is None else _outside_trials
            counts[:, unit][missed(spikes.observed[unit], bins, n_bins)] = np.nan
        yield Progress((unit + 1) / len(spikes.trains), "Counting spikes")
    for row in np.flatnonzero(lengths < n_bins):
        counts[row, :, lengths[row] :] = np.nan
    return counts


def count_rates(spikes: Spikes, bins: Bins, points: int, duration: float | None) -> Task[Array]:
    """Spikes per second in ``points`` bins, or in their middles, which last ``duration`` in all."""
    if duration is None:
        rates = yield from count_spikes(spikes, bins)
        rates /= bins.widths[:, None, None]
        return rates
    width = duration / points
    centres = (bins.starts[:, None] + (np.arange(points) + 0.5) * bins.widths[:, None]).ravel()
    middles = Bins(centres - width / 2, centres + width / 2, np.full(len(centres), width), False)
    counts = yield from count_spikes(spikes, middles)
    rates = counts.reshape(len(bins.starts), points, -1).swapaxes(1, 2) / np.float32(width)
    rates[bins.stops - bins.starts < duration * FULL] = np.nan
    return rates


def _unobserved(intervals: Array, bins: Bins, n_bins: int) -> Array:
    """The (trial, bin) of which a part lies outside the intervals."""
    if not len(intervals):
        return np.ones((len(bins.starts), n_bins), bool)
    begins, ends = intervals[np.argsort(intervals[:, 0])].T
    ends = np.maximum.accumulate(ends)
    gaps = np.append(0, np.maximum(begins[1:] - ends[:-1], 0)).cumsum()
    edges = bins.edges(n_bins)
    last = np.maximum(np.searchsorted(begins, edges) - 1, 0)
    observed = np.diff(np.clip(edges, begins[last], ends[last]) - gaps[last])
    return observed < FULL * np.diff(edges)


def _outside_trials(extents: Array, bins: Bins, n_bins: int) -> Array:
    """The (trial, bin) of which a part lies outside that trial's own (start, stop)."""
    edges = bins.edges(n_bins)
    return np.diff(np.clip(edges, extents[:, :1], extents[:, 1:])) < FULL * np.diff(edges)


def bin_count(n_samples: int, per_bin: float) -> int:
    return math.floor((n_samples - 1) / per_bin + _SLACK) + 1


def rebin(values: Array, per_bin: float, *, summed: bool) -> Array:
    """Sum or average the last axis in bins of ``per_bin`` samples; the last may hold fewer."""
    n_samples = values.shape[-1]
    firsts = np.ceil((np.arange(bin_count(n_samples, per_bin)) - _SLACK) * per_bin).astype(np.intp)
    dtype = float_type(values.dtype)
    sums = np.add.reduceat(values, firsts, axis=-1, dtype=dtype)
    if summed:
        return sums
    if not np.isnan(sums).any():
        return sums / np.diff(firsts, append=n_samples).astype(dtype)
    present = np.add.reduceat(~np.isnan(values), firsts, axis=-1, dtype=dtype)
    sums = np.add.reduceat(np.nan_to_num(values), firsts, axis=-1)
    return sums / np.where(present, present, np.nan)


def middles(values: Array, points: int, n_kept: int) -> Array:
    """``n_kept`` samples of (channel, time), from the middles of ``points`` equal parts of it.

    Trials of any length then give each point equally many samples. A shorter trial gives none.
    """
    spare, kept = values.shape[1] - n_kept, np.arange(n_kept)
    if spare < 0:
        return values[:, :0]
    point = (kept + 0.5) * points // n_kept
    return values[:, kept + np.round((point + 0.5) * spare / points).astype(np.intp)]


def resample(values: Array, points: int, *, counts: bool) -> Array:
    """Stretch (channel, time) to ``points``. Counts keep their mean; signals do not alias."""
    n_samples = values.shape[1]
    if n_samples == 0:
        return np.full((len(values), points), np.nan, np.float32)
    if counts:
        whole, part = np.divmod(np.arange(points + 1) * n_samples, points)
        both = np.array([np.nan_to_num(values), ~np.isnan(values)], float)
        both = np.pad(both, [(0, 0), (0, 0), (0, 1)])
        sums, present = np.diff(both.cumsum(2)[..., whole] - both[..., whole] * (1 - part / points))
        means = np.maximum(sums, 0) / np.where(present > FULL * n_samples / points, present, np.nan)
        return means.astype(float_type(values.dtype))
    if n_samples >= 2 * points:
        return rebin(values, n_samples / points, summed=False)
    places = (np.arange(points) + 0.5) * n_samples / points - 0.5
    stretched = [np.interp(places, np.arange(n_samples), row) for row in values]
    return np.array(stretched, float_type(values.dtype))
