"""The average reference of EEG, which must follow when one of its channels is rejected."""

import numpy as np

from neuroweft.arrays import Array
from neuroweft.data.trials import Trials

COLUMN = "average reference"
MEMBER, OUTSIDER, UNTOUCHED = "part of it", "measured against it", "not applied"


def mean_of_present(values: Array) -> Array:
    """Over the channels of (..., channel, time), of those that are not missing."""
    mean = values.mean(axis=-2, keepdims=True)
    if not np.isnan(mean).any():
        return mean
    counts = np.sum(~np.isnan(values), axis=-2, keepdims=True)
    return np.nansum(values, axis=-2, keepdims=True) / np.where(counts, counts, np.nan)


def without_in_average(trials: Trials, rejected: Array) -> Trials:
    """As if these channels had never been in the average. Filters and baselines are linear."""
    if COLUMN not in trials.channel_table or trials.channel_table[COLUMN].isna().any():
        return trials
    parts = trials.channel_table[COLUMN].to_numpy()
    members = parts == MEMBER
    if not (members & rejected).any() or (members & ~rejected).sum() < 2:
        return trials
    data, level = trials.data.copy(), mean_of_present(trials.data[:, members & ~rejected])
    np.subtract(data, level, out=data, where=(parts != UNTOUCHED)[:, None])
    note = "The rejected channels were also taken out of the average reference."
    return trials.replace(data=data, notes=(*trials.notes, note))
