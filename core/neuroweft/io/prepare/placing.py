"""Where on a recording's clock its trials lie, and what the subject did in each of their bins."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from neuroweft.arrays import Array
from neuroweft.io.notes import Notes
from neuroweft.io.prepare.steps import Shaped
from neuroweft.io.readers.limits import MOST_VALUES
from neuroweft.io.readers.recording import Continuous, Epochs, Spikes, distinct
from neuroweft.tasks import Progress, Task

_MOST_SIGNALS = 16
_LONGEST_GAP = 2.5
"""In a series' usual steps. A longer gap is not bridged."""
_SLACK = 1e-9


def placed(
    shaped: Shaped, recording: Continuous | Spikes, series: Mapping[str, Continuous], notes: Notes
) -> Task[Epochs]:
    """The trials with their origins, and with these series, which share the recording's clock."""
    origins = pd.DataFrame(_moments(shaped.edges[:, [0, -1]], recording), columns=["start", "stop"])
    names, signals = [], []
    for path, each in series.items():
        name, count = path.rpartition("/")[2], len(each.channels)
        if count > _MOST_SIGNALS or count * each.length > MOST_VALUES / 10:
            notes.add(f"The behaviour “{name}” is too large, and was left out.")
            continue
        if (clock := _clock(each)) is None:
            notes.add(f"The behaviour “{name}” has faulty times, and was left out.")
            continue
        half = 0.5 * isinstance(recording, Continuous)  # a sample is the middle of its bin
        edges = _moments(_bin_edges(shaped) - half, recording)
        for channel, values in zip(each.channels, each.read(0, each.length), strict=True):
            yield Progress(1.0)
            names.append(f"{name} {channel}" if count > 1 else name)
            signals.append(_in_bins(values, clock, edges))
    behaviour = dict(zip(distinct(names), signals, strict=True))
    return replace(shaped.epochs, origins=origins, behaviour=behaviour)


def _moments(places: Array, recording: Continuous | Spikes) -> Array:
    """Places on the timeline in seconds on the file's clock; still in samples without a rate."""
    if isinstance(recording, Spikes) or not recording.rate:
        return places.astype(float)
    if recording.clock is None:
        return recording.start + places / recording.rate
    inside = np.clip(places, 0, len(recording.clock) - 1)
    rising = np.maximum.accumulate(recording.clock)  # time stamps may jitter backwards
    return np.interp(inside, np.arange(len(rising)), rising) + (places - inside) / recording.rate


def _clock(series: Continuous) -> Array | None:
    if series.clock is None:
        return series.start + np.arange(series.length) / series.rate if series.rate else None
    sound = series.clock.shape == (series.length,) and (np.diff(series.clock) >= 0).all()
    return series.clock if sound else None


def _bin_edges(shaped: Shaped) -> Array:
    """(trial, bin + 1) on the timeline. Bins past a trial's end have no width."""
    edges, times, n_bins = shaped.edges, shaped.epochs.times, shaped.epochs.values.shape[2]
    if shaped.resampled or times is None or n_bins == 1:
        steps = np.linspace(0, edges.shape[1] - 1, n_bins + 1)
        return np.array([np.interp(steps, np.arange(len(row)), row) for row in edges])
    width = (times[1] - times[0]) * (shaped.rate or 1)
    return np.minimum(edges[:, :1] + width * np.arange(n_bins + 1), edges[:, -1:])


def _in_bins(values: Array, clock: Array, edges: Array) -> Array:
    """The mean of the samples in each bin, or for a bin without any the line between two."""
    longest = _LONGEST_GAP * np.median(np.diff(clock))
    known = np.isfinite(values)
    values, clock = values[known].astype(float), clock[known]
    centres = (edges[:, 1:] + edges[:, :-1]) / 2
    if not len(values):
        return np.full(centres.shape, np.nan)
    firsts = np.searchsorted(clock, edges - _SLACK)
    counts, sums = np.diff(firsts), np.diff(np.append(0, values.cumsum())[firsts])
    gaps = np.diff(clock, prepend=-np.inf, append=np.inf)[firsts[:, :-1]]
    between = np.where(gaps <= longest, np.interp(centres, clock, values), np.nan)
    means = np.where(counts > 0, sums / np.maximum(counts, 1), between)
    return np.where(np.diff(edges) > _SLACK, means, np.nan)
