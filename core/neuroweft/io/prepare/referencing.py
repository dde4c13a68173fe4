"""Measure EEG against the average of its channels, or against some that are named."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from neuroweft.arrays import Array
from neuroweft.chunks import slices
from neuroweft.data.referencing import COLUMN, MEMBER, OUTSIDER, UNTOUCHED, mean_of_present
from neuroweft.errors import InputError
from neuroweft.io.choices import Choices, require
from neuroweft.io.prepare.presets import subset, types_of
from neuroweft.io.readers.channel_types import NO_BRAIN_OR_MUSCLE
from neuroweft.io.readers.limits import VALUES_PER_STEP
from neuroweft.io.readers.recording import Continuous, Epochs, Recording, float_type
from neuroweft.io.settings import ImportSettings
from neuroweft.tasks import Progress, Task
from neuroweft.wording import listed

AVERAGE = "average"
_NO_ELECTRODE = NO_BRAIN_OR_MUSCLE | {"emg", "mag", "grad", "stim"}
_POOR = {"bad", "rejected"}
_SPARE = re.compile(r"(?<![a-z])(aux|exg|status)(?![a-z])", re.IGNORECASE)


def referenced(whole: Recording, kept: Recording, choices: Choices) -> Task[Recording]:
    """The ``kept`` channels against the reference. One that is named need not be among them."""
    if not isinstance(whole, Continuous | Epochs) or whole.kind != "eeg":
        return kept
    if not (wanted := choices.pick("reference", options=(AVERAGE, *whole.channels))):
        return kept
    rows = np.flatnonzero(np.isin(whole.channels, kept.channels))
    verdicts = np.array(types_of(whole))
    types = np.array(whole.channel_table.get("type", verdicts))
    electrodes = ~(np.isin(verdicts, [*_NO_ELECTRODE]) | np.isin(types, [*_NO_ELECTRODE]))
    if wanted == (AVERAGE,):
        good = electrodes & ~np.isin(verdicts, [*_POOR])
        good &= [not _SPARE.search(name) for name in whole.channels]
        members = rows[good[rows]]
        _note_average(whole.channels, members, rows, choices)
        if _stays_linear(choices.settings):
            parts = np.select([good, electrodes], [MEMBER, OUTSIDER], UNTOUCHED)[rows]
            kept = replace(kept, channel_table=kept.channel_table.assign(**{COLUMN: parts}))
    elif AVERAGE in wanted:
        raise InputError("As the reference, choose either the average or some channels.")
    else:
        require("channel", wanted, whole.channels)
        members = np.flatnonzero(np.isin(whole.channels, wanted))
        mean = "the mean of " * (len(members) > 1)
        choices.notes.add(f"The electrodes were re-referenced to {mean}{listed(wanted, most=30)}.")
    _check_units(subset(whole, np.union1d(members, rows[electrodes[rows]])))

    def against(values: Array) -> Array:
        values = values.astype(float_type(values.dtype), copy=False)
        chosen, result = values[..., members, :], values[..., rows, :]
        level = mean_of_present(chosen) if wanted == (AVERAGE,) else chosen.mean(-2, keepdims=True)
        return np.subtract(result, level, out=result, where=electrodes[rows, None])

    if isinstance(whole, Continuous):
        assert isinstance(kept, Continuous)
        return replace(kept, read=lambda start, stop: against(whole.read(start, stop)))
    assert isinstance(kept, Epochs)
    values = np.empty(kept.values.shape, float_type(kept.values.dtype))
    for part in slices(len(values), VALUES_PER_STEP / whole.values[0].size):
        values[part] = against(whole.values[part])
        yield Progress(1.0, "Re-referencing")
    return replace(kept, values=values)


def _stays_linear(given: ImportSettings) -> bool:
    """Whether the average can be taken anew from the finished trials."""
    scaled = given.amplitude not in ("auto", None) or given.mvc_files or given.delta_f is True
    return not (scaled or given.rectify is True or given.combine == "channels")


def _note_average(names: Sequence[str], members: Array, rows: Array, choices: Choices) -> None:
    if len(members) < 2:
        raise InputError(
            "An average reference needs at least two good electrodes. Keep more channels, or name"
            " the reference."
        )
    others = [names[row] for row in np.setdiff1d(rows, members)]
    without = f", without {listed(others, most=30)}" if others else ""
    choices.notes.add(
        f"The electrodes were re-referenced to the average of {len(members):,} channels{without}."
    )


def _check_units(recording: Recording) -> None:
    units = {unit for unit in recording.channel_table.get("unit", ()) if isinstance(unit, str)}
    if len(units - {""}) > 1:
        raise InputError(
            f"Channels in {listed(sorted(units - {''}))} cannot share a reference. Keep the"
            " channels of one unit."
        )
