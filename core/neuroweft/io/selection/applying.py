"""Apply a selection to trials."""

import numpy as np

from neuroweft.data.trials import Trials
from neuroweft.errors import InputError
from neuroweft.io.choices import require
from neuroweft.io.selection.rules import by_number, kept_by
from neuroweft.io.selection.settings import Selection


def select(trials: Trials, selection: Selection) -> Trials:
    """The chosen trials and channels, with the derived columns and notes that say all this."""
    if not (sentences := selection.in_words()):
        return trials
    from neuroweft.io.selection.deriving import derived_column  # the window opens without pandas

    table = trials.table.copy()
    for new in selection.derived:
        table[new.name] = derived_column(new, table, trials.origins["source"])
    rows = by_number(selection.trial_numbers, len(trials), "trials")
    for rule in selection.trials:
        rows &= kept_by(rule, table)
    channels = by_number(selection.channel_numbers, len(trials.channels), "channels")
    for rule in selection.channels:
        channels &= kept_by(rule, trials.channel_table)
    require("channel", selection.channel_names, trials.channels)
    channels &= np.isin(trials.channels, selection.channel_names or trials.channels)
    if selection.rejected_trials:
        rows &= ~by_number(selection.rejected_trials, len(trials), "trials")
    require("channel", selection.rejected_channels, trials.channels)
    channels &= ~np.isin(trials.channels, selection.rejected_channels)
    for thing, kept in ("trial", rows), ("channel", channels):
        if not kept.any():
            raise InputError(f"No {thing} meets every rule of the selection. Loosen one.")
    trials = trials.replace(table=table, notes=(*trials.notes, *sentences))
    trials = trials if channels.all() else trials.take_channels(channels)
    return trials if rows.all() else trials.take(rows)
