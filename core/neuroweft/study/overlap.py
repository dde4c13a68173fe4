"""The channels and time bins that two recordings have in common."""

from dataclasses import dataclass

import numpy as np

from neuroweft.arrays import Array
from neuroweft.chunks import by_rows
from neuroweft.data.trials import Trials
from neuroweft.errors import InputError
from neuroweft.tasks import Task
from neuroweft.wording import listed


@dataclass(frozen=True)
class Overlap:
    """Both recordings cut to what they share, in the old one's order.

    channels, bins : where those lie in the whole old recording
    """

    old: Trials
    new: Trials
    channels: Array
    bins: Array
    notes: tuple[str, ...]


def overlap_task(old: Trials, new: Trials) -> Task[Overlap]:
    places = {name: index for index, name in enumerate(new.channels)}
    channels = np.flatnonzero([name in places for name in old.channels])
    if not len(channels):
        raise InputError(
            f"The recordings share no channel name. The run has {listed(old.channels, most=3)}; "
            f"the new one has {listed(new.channels, most=3)}. Name the channels alike."
        )
    bins, new_bins = _shared_bins(old, new)
    names = [old.channels[index] for index in channels]
    notes = []
    if absent := [name for name in old.channels if name not in places]:
        notes.append(f"The new recording lacks {listed(absent)}, so the other channels were used.")
    if extra := [name for name in new.channels if name not in names]:
        notes.append(f"The run has no {listed(extra, 'or')}, so they were left out.")
    if all(name.isdecimal() for name in names):
        notes.append("Channels were matched by number. Check that they are the same in both.")
    if len(bins) < max(len(old.times), len(new.times)):
        notes.append(f"Only the {len(bins)} time bins that both recordings have were used.")
    if old.unit != new.unit:
        notes.append(f"The units differ: “{old.unit or 'a.u.'}” and “{new.unit or 'a.u.'}”.")

    def cut(trials: Trials, rows: Array, columns: Array) -> Task[Trials]:
        data = yield from by_rows(lambda block: block.take(rows, 1).take(columns, 2), trials.data)
        return trials.replace(data=data, channels=names, times=old.times[bins])

    shared_old = yield from cut(old, channels, bins)
    shared_new = yield from cut(new, np.array([places[name] for name in names]), new_bins)
    return Overlap(shared_old, shared_new, channels, bins, tuple(notes))


def _shared_bins(old: Trials, new: Trials) -> tuple[Array, Array]:
    nearest = np.interp(old.times, new.times, np.arange(len(new.times))).round().astype(int)
    shared = np.flatnonzero(abs(new.times[nearest] - old.times) <= 0.01 * old.bin_width)
    alike = old.time_unit == new.time_unit and np.isclose(old.bin_width, new.bin_width, rtol=0.01)
    if not (alike and len(shared)):
        raise InputError(
            f"The time bins differ. The run has {_bins(old)}; the new recording has {_bins(new)}. "
            "Import it with the same window and bin width."
        )
    return shared, nearest[shared]


def _bins(trials: Trials) -> str:
    first, last = trials.times[[0, -1]]
    return f"one every {trials.bin_width:g} from {first:g} to {last:g} {trials.time_unit}"
