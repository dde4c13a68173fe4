"""One channel of the first trial, before and after its preparation."""

import numpy as np

from neuroweft.figures.palette import ACCENT, MUTED
from neuroweft.figures.spec import Axis, Figure, Layer, Line, Points
from neuroweft.importing.shaping import Shaped
from neuroweft.readers.recording import Continuous, Epochs, Recording

_MOST_POINTS = 4000


def before_and_after(raw: Recording, shaped: Shaped, done: Epochs) -> tuple[Figure, Figure]:
    trial = np.nan_to_num(done.values[0, : len(raw.channels), : 10 * _MOST_POINTS])
    channel = int(trial.std(axis=1).argmax())
    start, stop = shaped.edges[0], shaped.edges[-1]
    times = np.arange(done.values.shape[2]) if done.times is None else done.times
    x = Axis(f"Time ({'bins' if done.times is None else done.time_unit})")
    layer: Layer
    if isinstance(raw, Continuous | Epochs):
        first, last = max(0, int(start)), int(min(stop, start + 100 * _MOST_POINTS))
        if isinstance(raw, Epochs):
            values = raw.values[shaped.first_trial, channel, first:last]
        else:
            last = min(last, raw.length, first + 5_000_000 // len(raw.channels))
            values = raw.read(first, last)[channel]
        every = max(1, len(values) // _MOST_POINTS)
        samples = np.arange(first, first + len(values))
        layer = Line(samples[::every] - int(start), values[::every].astype(float), colour=MUTED)
        axes = Axis("Sample"), Axis(f"As recorded ({raw.unit or 'a.u.'})")
    else:
        seconds = raw.trains[channel] * (raw.seconds or 1)
        own = (seconds >= start) & (seconds <= stop)
        own &= True if raw.owners is None else raw.owners[channel] == 0
        spikes = seconds[own][:_MOST_POINTS] - start + shaped.zero
        layer = Points(spikes, np.arange(1.0, len(spikes) + 1), colour=MUTED)
        axes = (
            Axis("Time (s)", limits=(shaped.zero, shaped.zero + stop - start)),
            Axis("Spike number"),
        )
    every = max(1, len(times) // _MOST_POINTS)
    after = Line(times[::every], done.values[0, channel, ::every].copy(), colour=ACCENT)
    name = done.channels[channel]
    name = f"channel {name}" if name.isdigit() else name
    return (
        Figure(f"Before: trial 1, {name}", *axes, (layer,)),
        Figure(f"After: trial 1, {name}", x, Axis(f"Prepared ({done.unit or 'a.u.'})"), (after,)),
    )
