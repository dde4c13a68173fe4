"""One channel of the first trial, before and after its preparation."""

import numpy as np

from neuroweft.figures.palette import ACCENT, MUTED
from neuroweft.figures.spec import Axis, Bars, Figure, Layer, Line, Points
from neuroweft.importing.steps import Shaped
from neuroweft.readers.recording import Continuous, Epochs, Recording, Spikes

_MOST_POINTS = 4000
_MOST_BARS = 200


def before_and_after(raw: Recording, shaped: Shaped, done: Epochs) -> tuple[Figure, Figure]:
    """The channel that varies most. Of a very long trial, only the start is shown."""
    trial = done.values[0, : len(raw.channels), :_MOST_POINTS]
    channel = int(np.nan_to_num(trial).std(axis=1).argmax())
    share = trial.shape[1] / done.values.shape[2]
    start, end = shaped.edges[0], shaped.edges[-1]
    stop = start + share * (end - start)
    name = done.channels[channel]
    title = f"trial 1, channel {name}" if name.isdigit() else f"trial 1, {name}"
    if isinstance(raw, Spikes):
        before = _spikes(raw, channel, start, stop, shaped.zero)
    else:
        before = _samples(raw, channel, int(start), int(stop), shaped)
    values = trial[channel].copy()
    times = np.arange(len(values)) if done.times is None else done.times[: len(values)]
    after: Layer = Line(times, values, colour=ACCENT)
    if done.kind == "spikes" and 1 < len(times) <= _MOST_BARS:
        after = Bars(times, np.nan_to_num(values), colour=ACCENT, width=0.9 * (times[1] - times[0]))
    time = Axis(f"Time ({'bins' if done.times is None else done.time_unit})")
    return (
        Figure(f"Before: {title}", *before),
        Figure(f"After: {title}", time, Axis(f"Prepared ({done.unit or 'a.u.'})"), (after,)),
    )


def _spikes(
    raw: Spikes, channel: int, start: float, stop: float, zero: float
) -> tuple[Axis, Axis, tuple[Layer]]:
    seconds = raw.trains[channel] * (raw.seconds or 1)
    shown = (seconds >= start) & (seconds <= stop)
    if raw.owners is not None:
        shown &= raw.owners[channel] == 0
    spikes = seconds[shown][:_MOST_POINTS] - start + zero
    layer = Points(spikes, np.arange(1.0, len(spikes) + 1), colour=MUTED)
    return Axis("Time (s)", limits=(zero, zero + stop - start)), Axis("Spike number"), (layer,)


def _samples(
    raw: Continuous | Epochs, channel: int, start: int, stop: int, shaped: Shaped
) -> tuple[Axis, Axis, tuple[Layer]]:
    first = max(0, start)
    if isinstance(raw, Epochs):
        values = raw.values[shaped.first_trial, channel, first:stop]
    else:
        last = min(stop, raw.length, first + 5_000_000 // len(raw.channels))
        values = raw.read(first, max(last, first + 1))[channel]
    every = max(1, len(values) // _MOST_POINTS)
    samples = np.arange(0, len(values), every) + first - start
    times = shaped.zero + samples / shaped.rate if shaped.rate else samples
    layer = Line(times, values[::every].astype(float), colour=MUTED)
    time = Axis("Time (s)" if shaped.rate else "Time (samples)")
    return time, Axis(f"As recorded ({raw.unit or 'a.u.'})"), (layer,)
