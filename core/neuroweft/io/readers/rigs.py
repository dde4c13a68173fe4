"""The files of electrophysiology rigs, through neo: signals on disk, spike trains and events."""

import math
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from neuroweft.arrays import Array
from neuroweft.io.readers.channel_types import channel_types, shared_unit, spelled
from neuroweft.io.readers.contents import Contents, Table
from neuroweft.io.readers.faults import guarded
from neuroweft.io.readers.limits import VALUES_PER_STEP, check_trials
from neuroweft.io.readers.marks import coded_events, pulses
from neuroweft.io.readers.pauses import Piece, joined, unbroken
from neuroweft.io.readers.recording import (
    Continuous,
    Epochs,
    Recording,
    Spikes,
    distinct,
    in_order,
    padded,
    unalike,
)
from neuroweft.io.readers.rig_readers import Rig, unopened
from neuroweft.io.readers.watching import aside
from neuroweft.tasks import Progress, Task
from neuroweft.wording import listed

_RESET_SECONDS = 0.01


def read_rig(path: Path) -> Task[Contents]:
    rig = unopened(path)
    yield from aside(rig.parse_header)
    shifts, pauses = _one_clock(rig)
    asked = shifts[:1] if rig.limits else shifts
    tables, problems = yield from _events(rig, asked)
    found: list[tuple[str, Recording]] = []
    for streams in _groups(rig):
        name = rig.stream_name(streams[0]) if len(streams) == 1 else "signals"
        if rig.in_sweeps and len(shifts) > 1:
            found.append((name, (yield from _sweeps(rig, streams))))
            tables = []  # tags lie between sweeps
            continue
        found.append((name, signal := _signal(path, rig, streams, shifts)))
        if "digital input" in name.lower():
            tables += yield from _rises(signal)
        yield Progress(0.0)
    found.sort(key=lambda pair: ("digital" in pair[0].lower(), -len(pair[1].channels)))
    spikes, notes = yield from _spikes(rig, asked, pauses)
    if spikes:
        found.insert(0 if "sorted" in spikes.quality else len(found), ("units", spikes))
    if shifts.any():
        notes.append("The rig's clock was reset, so each later part was set after the one before.")
    sources = dict(zip(unalike([name for name, _ in found]), (r for _, r in found), strict=True))
    return Contents({**sources}, tables, unreadable=problems, notes=notes)


def _one_clock(rig: Rig) -> tuple[Array, Array]:
    """What to add to each segment's times so that they follow each other, and the pauses."""
    if (count := rig.segment_count(0)) < 2 or rig.in_sweeps:
        return np.zeros(count), np.empty((0, 2))
    starts, stops = np.array(
        [(rig.segment_t_start(0, index), rig.segment_t_stop(0, index)) for index in range(count)]
    ).T
    overlaps = stops[:-1] - starts[1:]
    # A second apart, so that rounding cannot hide the seam.
    shifts = np.cumsum([0, *np.where(overlaps > _RESET_SECONDS, overlaps + 1, 0)])
    pauses = np.column_stack([(stops + shifts)[:-1], (starts + shifts)[1:]])
    return shifts, pauses[pauses[:, 1] - pauses[:, 0] > 1e-3]


def _groups(rig: Rig) -> list[list[int]]:
    """The streams that make one signal. Some formats have one for each channel."""
    groups: list[list[int]] = []
    for stream in range(rig.signal_streams_count()):
        if any(rig.blocks(segment, stream)[2].any() for segment in range(rig.segment_count(0))):
            alike = (g for g in groups if rig.splits_channels and _in_step(rig, g[0], stream))
            if group := next(alike, None):
                group.append(stream)
            else:
                groups.append([stream])
    return groups


def _in_step(rig: Rig, one: int, other: int) -> bool:
    """One converter takes its channels in turn, so they may differ by up to a sample."""
    for segment in range(rig.segment_count(0)):
        (starts, firsts, lengths), theirs = rig.blocks(segment, one), rig.blocks(segment, other)
        if not (
            np.array_equal(firsts, theirs[1])
            and np.abs(starts - theirs[0]).max() * rig.rate(one) < 1
            and np.abs(lengths - theirs[2]).max() <= 1
        ):
            return False
    return rig.rate(one) == rig.rate(other)


def _described(rig: Rig, streams: Sequence[int]) -> dict[str, Any]:
    channels = np.concatenate([rig.stream_channels(stream) for stream in streams])
    names = distinct([name or key for name, key in channels[["name", "id"]].tolist()])
    units = [spelled(unit) or rig.usual_unit for unit in channels["units"].tolist()]
    table = pd.DataFrame({"id": channels["id"], "unit": units, "type": channel_types(names, units)})
    table = table.loc[:, table.astype(bool).any()]
    return {"channels": names, "channel_table": table, "unit": shared_unit(units)}


def _samples(
    rig: Rig, streams: Sequence[int], segment: int, first: int, start: int, stop: int
) -> Array:
    rows = []
    for stream in streams:
        stored = rig.get_analogsignal_chunk(0, segment, first + start, first + stop, stream)
        if len(stored) != stop - start:
            raise ValueError("it holds fewer samples than it states")
        rows.append(rig.rescale_signal_raw_to_float(stored, "float32", stream).T)
    return np.vstack(rows)


def _signal(path: Path, rig: Rig, streams: Sequence[int], shifts: Array) -> Continuous:
    rate, pieces = rig.rate(streams[0]), []
    for segment, shift in enumerate(shifts):
        starts, firsts, _ = rig.blocks(segment, streams[0])
        lengths = np.min([rig.blocks(segment, stream)[2] for stream in streams], axis=0)
        for begin, end in unbroken(starts, lengths, rate, firsts):
            read = partial(_samples, rig, streams, segment, int(firsts[begin]))
            length = int(lengths[begin:end].sum())
            pieces.append(Piece(float(starts[begin] + shift), length, guarded(path, read)))
    return joined(pieces, rate, **_described(rig, streams))


def _sweeps(rig: Rig, streams: Sequence[int]) -> Task[Epochs]:
    segments, known, sweeps = range(rig.segment_count(0)), _described(rig, streams), []
    sizes = [rig.get_signal_size(0, segment, streams[0]) for segment in segments]
    check_trials((len(sizes), len(known["channels"]), max(sizes)))
    for segment in segments:
        sweeps.append(_samples(rig, streams, segment, 0, 0, sizes[segment]))
        yield Progress(segment / len(sizes))
    values, lengths = padded(sweeps)
    table = pd.DataFrame({"sweep": np.arange(1, len(sizes) + 1)})
    times = np.arange(values.shape[2]) / rig.rate(streams[0])
    return Epochs(values=values, lengths=lengths, table=table, times=times, **known)


def _spikes(rig: Rig, shifts: Array, pauses: Array) -> Task[tuple[Spikes | None, list[str]]]:
    units = {index: rig.unit(index) for index in range(rig.spike_channels_count())}
    repeats = {index: name for index, (name, quality) in units.items() if quality == "waveforms"}
    notes = []
    if 0 < len(repeats) < len(units):
        units = {index: unit for index, unit in units.items() if index not in repeats}
        notes = [f"Waveforms were not read as units: {listed(repeats.values(), most=4)}."]
    if not units:
        return None, notes
    trains = []
    for index in units:
        parts = [rig.train(segment, index) + shift for segment, shift in enumerate(shifts)]
        trains.append(in_order(np.concatenate(parts)))
        yield Progress(len(trains) / len(units))
    names, quality = zip(*units.values(), strict=True)
    return Spikes(
        trains=trains, seconds=1.0, channels=distinct(names), quality=quality, invalid=pauses
    ), notes


def _events(rig: Rig, shifts: Array) -> Task[tuple[list[Table], dict[str, str]]]:
    """One table of all channels, in which an event's name is its label, or else its channel's."""
    frames, problems = [], {}
    for channel, name in enumerate(rig.header["event_channels"]["name"].tolist()):
        for segment, shift in enumerate(shifts):
            try:
                times, durations, labels = rig.events(segment, channel)
            except UnicodeError:
                problems[name] = f"The events “{name}” were left out: neo cannot read their text."
                continue
            named = pd.Series([str(label).strip() or name for label in labels], dtype=str)
            lengths = math.nan if durations is None else durations
            columns = {"onset": times + shift, "event": named, "source": name, "duration": lengths}
            frames.append(pd.DataFrame(columns))
        yield Progress(0.0)
    if not (frames := [frame for frame in frames if len(frame)]):
        return [], problems
    frame = pd.concat(frames).dropna(axis=1, how="all")
    if frame["source"].nunique() == 1:
        frame = frame.drop(columns="source")
    elif (frame.groupby("event")["source"].nunique() > 1).any():
        frame["event"] = frame["source"] + ": " + frame["event"]
    frame = frame.sort_values("onset", kind="stable", ignore_index=True)
    return [Table("events", frame, ("onset",), "event")], problems


def _rises(lines: Continuous) -> Task[list[Table]]:
    found = yield from pulses(lines.read, lines.length, VALUES_PER_STEP // 16)
    onsets = lines.start + found["sample"] / lines.rate
    return coded_events("digital inputs", onsets, np.array(lines.channels)[found["row"]])
