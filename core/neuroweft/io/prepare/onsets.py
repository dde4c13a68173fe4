"""When movement starts, judged from the signals' summed activity."""

import numpy as np

from neuroweft.arrays import Array
from neuroweft.io.prepare.binning import rebin

_STEP_SECONDS = 0.005
_SMOOTHING_SECONDS = 0.025
_ACTIVE_SECONDS = 0.05
_REST_SECONDS = 0.2


def samples_per_step(rate: float) -> int:
    return max(1, round(rate * _STEP_SECONDS))


def activity(values: Array, rate: float, *, rectified: bool) -> Array:
    """The size of (channel, time) signals, summed over channels, at each step."""
    values = np.nan_to_num(values.astype(float))
    if not rectified:
        values -= np.median(values, axis=1, keepdims=True)
    return rebin(np.abs(values).sum(axis=0), samples_per_step(rate), summed=False)


def find_onsets(levels: Array, rate: float, threshold: float) -> Array:
    """The samples at which activity, after a rest, rises past the threshold and stays there."""
    stride = samples_per_step(rate)
    steps = rate / stride
    width = max(1, round(_SMOOTHING_SECONDS * steps))
    smooth = np.convolve(
        np.pad(levels, (width // 2, (width - 1) // 2), "edge"), np.ones(width), "valid"
    )
    rest, peak = np.percentile(smooth, [10, 99.5])
    if peak <= 2 * rest:  # noise alone
        return np.empty(0, np.intp)
    active = smooth > rest + threshold * (peak - rest)
    rises, falls = np.flatnonzero(np.diff(active, prepend=False, append=False)).reshape(-1, 2).T
    lasting = falls - rises >= _ACTIVE_SECONDS * steps
    rises, falls = rises[lasting], falls[lasting]
    rested = rises - np.r_[-np.inf, falls[:-1]] >= _REST_SECONDS * steps
    return rises[rested & (rises > 0)] * stride
