"""The selection that results from one step in the window. Rows are among all imported trials."""

from collections.abc import Sequence

import numpy as np

from neuroweft.arrays import Array
from neuroweft.data.trials import Trials
from neuroweft.io.selection.rules import as_ranges, by_number
from neuroweft.io.selection.settings import Selection


def rejections(trials: Trials, selection: Selection) -> tuple[Array, Array]:
    """Masks of the trials and of the channels that were rejected by hand."""
    rows = by_number(selection.rejected_trials, len(trials), "trials")
    return rows & bool(selection.rejected_trials), np.isin(
        trials.channels, selection.rejected_channels
    )


def with_rejected(
    trials: Trials, selection: Selection, rows: Sequence[int], channels: Sequence[int], out: bool
) -> Selection:
    trial_mask, channel_mask = rejections(trials, selection)
    trial_mask[list(rows)] = channel_mask[list(channels)] = out
    return selection.changed(
        rejected_trials=as_ranges(trial_mask),
        rejected_channels=[trials.channels[row] for row in np.flatnonzero(channel_mask)],
    )
