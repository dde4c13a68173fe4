"""Shuffled channels, and whether the real ones have any more in common."""

import numpy as np

from neuroweft.analyses.shared.by_class import mean_and_spread
from neuroweft.arrays import Array
from neuroweft.tasks import Progress, Task, portion

_FEWEST_SHUFFLES, _MOST_SHUFFLES = 99, 999
_CLEAR = (0.0, 0.15)
"""A share of shuffles that do as well. Between these, it takes more of them to be sure."""
_MOST_CHANNELS = 128
_MOST_ENTRIES = 300_000
_FEWEST_TRIALS = 20

CHANCE_METHODS = (
    "The channels' sum of squared positive correlations was compared with that of "
    f"{_FEWEST_SHUFFLES} shuffles ({_MOST_SHUFFLES} if the outcome was close), in which each "
    "channel was shifted in time and over trials by random amounts of its own. For this, "
    "each trial was replaced by the mean trial plus its change to the next, to remove drift."
)


def shuffled(data: Array, groups: list[Array], rng: np.random.Generator) -> Task[Array]:
    """Each channel shifted in time, and over the trials of each group, gaps and all.

    It keeps its smoothness, drift, bursts and each group's level, but not its timing against the
    others. Dealing its values anew would make any smooth signals look related, and so would a
    jump where time wraps round: a course whose ends do not meet is mirrored there instead.
    """
    sizes, bins = np.array([len(rows) for rows in groups]), np.arange(data.shape[2])
    order, firsts = np.concatenate(groups), np.repeat(sizes.cumsum() - sizes, sizes)
    lengths, mixed = np.repeat(sizes, sizes), np.empty_like(data)
    for channel in range(data.shape[1]):
        places = (np.arange(len(order)) + np.repeat(rng.integers(sizes), sizes)) % lengths
        courses = data[order[firsts + places], channel]
        jumps = np.square(courses[:, 0] - courses[:, -1]) - courses.var(axis=1)
        period = np.append(bins, bins[::-1]) if np.nansum(jumps) > 0 else bins
        mixed[order, channel] = courses[:, np.roll(period, rng.integers(len(period)))[: len(bins)]]
        yield Progress(channel / data.shape[1])
    return mixed


def shuffled_p(data: Array, groups: list[Array], seed: int) -> Task[float | None]:
    """How often shuffled channels correlate as strongly; ``None`` if fewer than two vary.

    No model can find shared modules in channels that fail this, and it spares a fit per shuffle.
    """
    data, groups = _excerpt(data, groups)
    if data.shape[1] < 2:
        return None
    rng, real, as_good = np.random.default_rng([seed, 8]), _relatedness(data), 0
    for count in range(1, _MOST_SHUFFLES + 1):
        mixed = yield from portion(shuffled(data, groups, rng), 0, 0)
        as_good += _relatedness(mixed) >= real * (1 - 1e-6)
        if count >= _FEWEST_SHUFFLES and not _CLEAR[0] < as_good / count < _CLEAR[1]:
            break
    return (1 + as_good) / (1 + count)


def _excerpt(data: Array, groups: list[Array]) -> tuple[Array, list[Array]]:
    """Evenly spaced trials and bins of the most varying channels, and their groups."""
    n_trials, n_channels, n_bins = data.shape
    excess = n_trials * min(n_channels, _MOST_CHANNELS) * n_bins / _MOST_ENTRIES
    step = max(1, min(int(np.ceil(excess)), n_trials // _FEWEST_TRIALS))
    thinned = data[..., :: int(np.ceil(excess / step))]
    kept = [_without_drift(thinned[rows[::step]].astype(float)) for rows in groups]
    part = np.concatenate(kept)
    mean, spread = mean_and_spread(part.mT.reshape(-1, n_channels))
    channels = np.argsort(-spread, kind="stable")[:_MOST_CHANNELS]
    channels = channels[spread[channels] > 1e-9 * np.abs(mean[channels])]
    ends = np.cumsum([len(rows) for rows in kept])
    return part[:, channels], np.split(np.arange(len(part)), ends[:-1])


def _without_drift(trials: Array) -> Array:
    """The mean trial plus each change to the next. Slow drifts would correlate by chance."""
    if len(trials) < 2:
        return trials
    return mean_and_spread(trials)[0] + np.diff(trials, axis=0) / np.sqrt(2)


def _relatedness(data: Array) -> float:
    """The sum of squared positive correlations, each where both channels are present."""
    samples = data.swapaxes(0, 1).reshape(data.shape[1], -1)
    if (missing := np.isnan(samples)).any():
        present = (~missing).astype(np.float32)
        centred = np.nan_to_num(samples - mean_and_spread(samples.T)[0][:, None])
        covariances = centred @ centred.T / np.maximum(present @ present.T, 1)
    else:
        covariances = np.cov(samples)
    scales = np.outer(np.diag(covariances), np.diag(covariances))
    return float(np.triu(covariances.clip(0) ** 2 / np.where(scales > 0, scales, 1), 1).sum())
