"""Apply a mapping: arrange arrays as a recording, by the role of each way."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from neuroweft.arrays import Array
from neuroweft.errors import InputError
from neuroweft.io.mapping.arrays.profiles import unpadded
from neuroweft.io.mapping.arrays.ways import Layout, Way, combined, in_memory, level_of
from neuroweft.io.readers.limits import check_trials
from neuroweft.io.readers.recording import (
    Continuous,
    Epochs,
    Recording,
    Spikes,
    distinct,
    float_type,
    in_order,
    no_columns,
    numbered,
)
from neuroweft.io.roles import CHANNEL, IGNORE, LABEL, SPIKE_TIMES, TIME, TRIAL
from neuroweft.tasks import Progress, Task

_LEAVES_PER_STEP = 500


@dataclass(frozen=True, eq=False)
class Arranged:
    """``steps`` has each trial's place along each way that makes up the trials.

    ``leaves`` has the row in the layout of each trial's first array.
    """

    recording: Recording
    steps: Mapping[Way, Array]
    leaves: Array


class _Grid:
    """The trials, or the channels: places along outer ways, and within each, along axes."""

    def __init__(self, layout: Layout, ways: Sequence[Way], what: str) -> None:
        self.ways = ways
        self.axes = [layout.axes.index(way) for way in ways if not way.outer]
        self.groups = combined([way for way in ways if way.outer], len(layout.leaves))
        self.firsts = np.unique(self.groups, return_index=True)[1]
        self.shapes: list[tuple[int, ...]] = [()] * len(self.firsts)
        if self.axes:
            self.shapes = self._shapes(layout, what)
        self.counts = np.array([math.prod(shape) for shape in self.shapes])
        self.starts = (np.cumsum(self.counts) - self.counts)[self.groups]
        self.size = int(self.counts.sum())

    def _shapes(self, layout: Layout, what: str) -> list[tuple[int, ...]]:
        shapes: dict[int, tuple[int, ...]] = {}
        for group, leaf in zip(self.groups, layout.leaves, strict=True):
            if math.prod(leaf.shape):
                shape = tuple(leaf.shape[axis] for axis in self.axes)
                if shapes.setdefault(group, shape) != shape:
                    raise InputError(
                        f"The arrays differ in their numbers of {what}. Check the roles; what was"
                        " recorded separately has the role “recording”."
                    )
        return [shapes.get(group, (0,) * len(self.axes)) for group in range(len(self.firsts))]

    def steps(self) -> dict[Way, Array]:
        inner = iter(np.hstack([_places(shape) for shape in self.shapes]) if self.axes else ())
        return {
            way: next(inner) if way.codes is None else way.codes[self.firsts].repeat(self.counts)
            for way in self.ways
        }


def _places(shape: tuple[int, ...]) -> Array:
    return np.indices(shape).reshape(len(shape), math.prod(shape))


def arrange(layout: Layout, roles: Mapping[Way, str]) -> Task[Arranged]:
    time = [way for way, role in roles.items() if role in (TIME, SPIKE_TIMES)]
    across = [way for way, role in roles.items() if role == CHANNEL]
    # Repeats run fastest, so that each class's trials lie together.
    along = sorted(
        (way for way in layout.ways if way not in (*time, *across)),
        key=lambda way: (not way.outer, roles[way] == TRIAL and "." not in way.key),
    )
    trials, channels = _Grid(layout, along, "trials"), _Grid(layout, across, "channels")
    order = [*trials.axes, *channels.axes, *(layout.axes.index(w) for w in time if not w.outer)]
    steps = trials.steps()
    named: dict[str, Any] = _channel_names(channels)
    table = _labels(steps, roles, trials.size)
    recording: Recording
    if SPIKE_TIMES in roles.values():
        trains, owners = yield from _trains(layout, trials, channels, order)
        recording = Spikes(trains=trains, owners=owners, table=table, **named)
        if not along:
            recording = Spikes(trains=[in_order(train) for train in trains], **named)
    elif not along and len(layout.ways) == len(order) == 2:  # perhaps still on disk
        matrix, turned = layout.leaves[0], order[0] == 1
        if time and across:
            recording = Continuous(
                read=lambda a, b: matrix[a:b].T if turned else matrix[:, a:b],
                length=time[0].length,
                **named,
            )
        else:
            raise InputError("Nothing is left to be time or trials. Check the roles.")
    else:
        values, lengths = yield from _samples(layout, trials, channels, order, time)
        recording = Epochs(values=values, lengths=lengths, table=table, **named)
        if not along:
            recording = Continuous(
                read=lambda a, b: values[0, :, a:b], length=values.shape[2], **named
            )
    return Arranged(recording, steps, trials.firsts.repeat(trials.counts))


def _samples(
    layout: Layout, trials: _Grid, channels: _Grid, order: Sequence[int], time: Sequence[Way]
) -> Task[tuple[Array, Array | None]]:
    shape = trials.size, channels.size, time[0].length if time else 1
    check_trials(shape)
    if not layout.outer:
        return in_memory(layout.leaves[0]).transpose(order).reshape(shape), None
    moments = time[0].codes if time and time[0].outer else None
    values = np.full(shape, np.nan, float_type(*{_type_of(leaf) for leaf in layout.filled}))
    lengths = np.zeros(trials.size, int)
    for row, leaf in enumerate(layout.leaves):
        if math.prod(leaf.shape):
            size = trials.counts[trials.groups[row]], channels.counts[channels.groups[row]]
            block = in_memory(leaf).transpose(order).reshape(*size, -1)
            start = trials.starts[row], channels.starts[row], 0 if moments is None else moments[row]
            at = tuple(slice(first, first + n) for first, n in zip(start, block.shape, strict=True))
            values[at] = block
            lengths[at[0]] = np.maximum(lengths[at[0]], at[2].stop)
        if row % _LEAVES_PER_STEP == 0 or math.prod(leaf.shape) > 10_000:
            yield Progress(row / len(layout.leaves))
    return values, lengths if np.ptp(lengths) else None


def _type_of(leaf: Any) -> np.dtype:
    return getattr(leaf, "dtype", np.dtype(float))


def _trains(
    layout: Layout, trials: _Grid, channels: _Grid, order: Sequence[int]
) -> Task[tuple[list[Array], list[Array]]]:
    """Each unit's spike times, and the trial of each."""
    leaves, owners, units = layout.leaves, trials.starts, channels.starts
    if len(order) > 1:
        leaves, places = [], []
        for row, leaf in enumerate(layout.leaves):
            if math.prod(leaf.shape):
                size = trials.counts[trials.groups[row]], channels.counts[channels.groups[row]]
                lines = in_memory(leaf).transpose(order).reshape(math.prod(size), -1)
                leaves += [unpadded(line) for line in lines]
                places.append(_places(size) + np.array([[owners[row]], [units[row]]]))
                yield Progress(0.0)
        owners, units = np.hstack(places)
    trains, rows_of_trains = [], []
    for rows in pd.Series(units).groupby(units).indices.values():
        own = [leaves[row] for row in rows]
        times = np.concatenate(own, dtype=float)
        trains.append(times[np.isfinite(times)])
        rows_of_trains.append(owners[rows].repeat([len(each) for each in own])[np.isfinite(times)])
        yield Progress(len(trains) / channels.size)
    return trains, rows_of_trains


def _channel_names(channels: _Grid) -> dict[str, Any]:
    ways = channels.ways
    if not any(len(way.levels) for way in ways) and not any(way.ragged for way in ways):
        return {"channels": numbered(channels.size), "named": False}
    parts = [
        [_channel_name(way, code) for code in codes] for way, codes in channels.steps().items()
    ]
    return {"channels": distinct(["/".join(each) for each in zip(*parts, strict=True)])}


def _channel_name(way: Way, code: int) -> str:
    level = level_of(way, code)
    return f"{way.word} {level}".strip() if len(way.levels) and level.isdigit() else level


def _labels(steps: Mapping[Way, Array], roles: Mapping[Way, str], count: int) -> pd.DataFrame:
    """A column for each label. Ways that share a name make up one together, and each its own."""
    by_name: dict[str, dict[str, Array]] = {}
    for way, codes in steps.items():
        role = roles[way]
        if role != IGNORE and (role != TRIAL or (len(way.levels) and way.outer)):
            name = role if role != LABEL else way.word if len(way.word) > 1 else way.key
            levels = _typed(way.levels)[codes] if len(way.levels) else codes + 1
            by_name.setdefault(name, {})[way.key] = levels
    table = no_columns(count)
    for name, columns in by_name.items():
        if len(columns) > 1:
            together = pd.DataFrame(columns)
            table[name] = together.groupby(list(columns), sort=True).ngroup() + 1
            table[list(columns)] = together
        else:
            table[name] = next(iter(columns.values()))
    return table


def _typed(levels: Sequence[str]) -> Array:
    numbers = [int(level) for level in map(str, levels) if level.isdecimal() and len(level) < 16]
    return np.array(numbers if len(set(numbers)) == len(levels) else levels)


def without_blank_units(recording: Recording, layout: Layout) -> Recording:
    """Empty cells in a ragged nest are unused places, and no silent neurons."""
    if not (isinstance(recording, Spikes) and recording.owners is None and recording.named):
        return recording
    if not any(way.ragged and way.depth >= 0 for way in layout.outer):
        return recording
    kept = [row for row, train in enumerate(recording.trains) if len(train)]
    return replace(
        recording,
        trains=[recording.trains[row] for row in kept],
        channels=[recording.channels[row] for row in kept],
    )
