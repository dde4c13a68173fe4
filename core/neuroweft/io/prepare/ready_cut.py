"""Filter, align and bin signals that already come in trials."""

from dataclasses import replace

import numpy as np

from neuroweft.arrays import Array
from neuroweft.chunks import slices
from neuroweft.errors import InputError
from neuroweft.io.choices import Choices
from neuroweft.io.prepare import onsets
from neuroweft.io.prepare.cutting import excerpt
from neuroweft.io.prepare.steps import Shaped, Steps, choose_steps, normalised
from neuroweft.io.prepare.trial_bounds import ONSET_WINDOW, onset_threshold, time_zero
from neuroweft.io.readers.limits import VALUES_PER_STEP, check_trials
from neuroweft.io.readers.recording import Epochs, float_type, padded
from neuroweft.tasks import Progress, Task


def reshaped(
    epochs: Epochs, stated_rate: float | None, choices: Choices, durations: Array | None
) -> Task[Shaped | None]:
    n_trials, _, n_samples = epochs.values.shape
    known = _rate_of(epochs.times) or stated_rate
    phased = choices.settings.unequal == "resample"
    steps = replace(choose_steps(epochs, known, choices, phased=phased), durations=durations)
    if choices.settings.cut not in ("auto", "whole", "onsets"):
        raise InputError("The recording already comes in trials, so it cannot be cut in this way.")
    values = yield from _filtered(epochs.values, steps)
    times: Array | None
    if not steps.summed and choices.pick("cut", "whole", ("whole", "onsets")) == "onsets":
        kept, edges, times = yield from _aligned(values, steps, choices)
        if not len(kept):
            return None
    else:
        kept, edges = np.arange(n_trials), np.tile([0, n_samples], (n_trials, 1))
        if epochs.lengths is not None:
            edges[:, 1] = epochs.lengths
        edges, times = _windowed(edges, _times(epochs, known, steps, choices), choices)
    zero = 0.0 if times is None else times[0]
    values, lengths = yield from _binned(values, kept, edges, steps)
    behaviour = {}
    for name, signal in epochs.behaviour.items():
        averaged, _ = yield from _binned(signal[:, None], kept, edges, replace(steps, summed=False))
        behaviour[name] = averaged[:, 0]
    if steps.per_bin != 1:
        times = steps.centres(values.shape[2], zero)
    shaped = replace(
        epochs,
        values=values,
        table=epochs.table.iloc[kept],
        lengths=lengths,
        behaviour=behaviour,
        times=times if times is None else times[: values.shape[2]],
        unit=steps.unit(epochs.unit),
    )
    shaped = normalised(shaped) if phased else shaped
    return Shaped(
        shaped,
        edges,
        zero,
        steps.rate,
        steps.lookahead(edges),
        offered=n_trials,
        numbers=kept,
        resampled=phased,
        count_width=steps.count_width,
    )


def _times(epochs: Epochs, known: float | None, steps: Steps, choices: Choices) -> Array | None:
    """The time of each sample. The file's zero stays at its sample, unless it is moved."""
    times, start, moved = epochs.times, choices.pick("start_time"), time_zero(choices)
    if times is None and (start or moved):
        choices.rate(steps.rate, needed_for="to move time zero")
    half = 0.5 / steps.rate if steps.summed and steps.rate else 0.0
    if steps.rate and (times is None or steps.rate != known):
        first = half if times is None or not known else times[0] * known / steps.rate
        times = first + np.arange(epochs.values.shape[2]) / steps.rate
    if times is None:
        return None
    return (times - times[0] + half + start if start else times) - moved


def _rate_of(times: Array | None) -> float | None:
    if times is None or len(times) < 2 or np.ptp(np.diff(times)) > 0.5 * np.diff(times).mean():
        return None
    return (len(times) - 1) / float(np.ptp(times))


def _windowed(edges: Array, times: Array | None, choices: Choices) -> tuple[Array, Array | None]:
    window = choices.pick("window", None)
    if window and times is None:
        choices.rate(needed_for="to keep a window in seconds")
    if not window or times is None:
        return edges, times
    first, last = np.searchsorted(times, np.array(window) - 1e-9)
    if first == last:
        raise InputError(
            f"The window holds no sample: the trials run from {times[0]:g} to {times[-1]:g} s."
        )
    return np.clip(edges, first, last), times[first:last]


def _filtered(values: Array, steps: Steps) -> Task[Array]:
    if steps.filters is None:
        return values
    filtered = np.empty(values.shape, float_type(values.dtype))
    for part in slices(len(values), VALUES_PER_STEP / 2 / values[0].size):
        block = values[part]
        rows = steps.filters(block.reshape(-1, block.shape[2]))
        filtered[part] = rows.reshape(block.shape)
        yield Progress(part.start / len(values), "Filtering")
    return filtered


def _aligned(values: Array, steps: Steps, choices: Choices) -> Task[tuple[Array, Array, Array]]:
    """The trials that have an onset, the window around each one's first, and its times."""
    rate = choices.rate(steps.rate, needed_for="to find onsets") or 1.0
    threshold = onset_threshold(choices)
    rectified = not (values[0] < 0).any()
    firsts = {}
    for index, trial in enumerate(values):
        levels = onsets.activity(trial, rate, rectified=rectified)
        if len(found := onsets.find_onsets(levels, rate, threshold)):
            firsts[index] = found[0]
        yield Progress(index / len(values), "Finding onsets")
    lacking = len(values) - len(firsts)
    choices.notes.count("Trials that lack a movement onset were left out ({} in all).", lacking)
    window = choices.pick("window", ONSET_WINDOW) or ONSET_WINDOW
    ends = np.ceil(np.array(window) * rate - 1e-6)
    check_trials((len(values), values.shape[1], ends[1] - ends[0]))
    shift = round(time_zero(choices) * rate)
    edges = np.add.outer(list(firsts.values()), ends + shift).astype(np.intp)
    return np.array(list(firsts)), edges, np.arange(*ends) / rate


def _binned(
    values: Array, kept: Array, edges: Array, steps: Steps
) -> Task[tuple[Array, Array | None]]:
    first, last = edges[0]
    alike = len(kept) == len(values) and (edges == edges[0]).all()
    if alike and first >= 0 and last <= values.shape[2] and not steps.points:
        if steps.per_bin == 1:
            return values[:, :, first:last], None
        blocks = []
        for part in slices(len(values), VALUES_PER_STEP / values[0].size):
            blocks.append(steps.shape(values[part, :, first:last], edges[0]))
            yield Progress(part.start / len(values), "Binning")
        return np.concatenate(blocks), None
    check_trials((len(kept), values.shape[1], steps.points or 1))
    trials = []
    for index, row in zip(kept, edges, strict=True):
        trials.append(steps.shape(excerpt(values[index], *row), row - row[0]))
        yield Progress(len(trials) / len(kept), "Binning")
    return padded(trials)
