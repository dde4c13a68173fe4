"""From one recording to its trials: filter, cut and bin."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from neuroweft.arrays import Array
from neuroweft.errors import InputError
from neuroweft.importing.choices import Choices
from neuroweft.importing.events import Timeline
from neuroweft.importing.labels import with_added_labels
from neuroweft.importing.parts import Part
from neuroweft.importing.spans import ONSET_WINDOW, Cutter, Spans
from neuroweft.importing.steps import Steps, choose_steps, percentages, points_per_phase
from neuroweft.prepare import onsets
from neuroweft.prepare.binning import Bins, count_spikes
from neuroweft.prepare.cutting import Prepared, cut, excerpt, prepared
from neuroweft.readers.limits import VALUES_PER_STEP, check_trials
from neuroweft.readers.recording import Continuous, Epochs, Recording, Spikes, float_type, padded
from neuroweft.tasks import Progress, Task

SPIKE_BIN = 0.01
_ONSET_NOTE = (
    "Trials were aligned to movement onset, where the summed activity rose {:.0%} of the way from"
    " rest to its peak for at least 50 ms."
)


@dataclass(frozen=True, eq=False)
class Shaped:
    """A part's trials. ``labelled`` says that they have the second file's columns.

    ``edges`` are the first trial's, in the recording's own samples or seconds; it starts at
    ``zero`` seconds from its event, and was number ``first_trial`` in the file.
    """

    epochs: Epochs
    edges: Array
    lookahead: float = 0.0
    labelled: bool = False
    zero: float = 0.0
    first_trial: int = 0


def shape(part: Part, choices: Choices) -> Task[Shaped | None]:
    """None if the part has no trials."""
    recording = part.recording
    if isinstance(recording, Epochs):
        return (yield from _reshaped(recording, part, choices))
    if isinstance(recording, Spikes) and recording.owners is not None:
        labelled = with_added_labels(recording.table, part.added)
        window = choices.pick("window")
        edges = np.tile(window, (len(recording.table), 1))
        spans = Spans(edges, recording.table if labelled is None else labelled, window[0])
        return replace(
            (yield from _counted(recording, spans, choices)), labelled=labelled is not None
        )
    if isinstance(recording, Continuous):
        recording = _timed(recording, part, choices)
    timeline = Timeline(recording, choices, from_one=part.path.suffix.lower() == ".mat")
    cutter = Cutter(timeline, [*part.added, *part.tables], choices)
    found = None
    if cutter.way == "onsets" and isinstance(recording, Continuous):
        found = yield from _onsets(recording, choices)
    spans = cutter.spans(found)
    from_second = any(table is cutter.used for table in part.added)
    labelled = None if from_second else with_added_labels(spans.table, part.added)
    spans = cutter.usable(spans if labelled is None else replace(spans, table=labelled))
    if not len(spans.edges):
        return None
    if isinstance(recording, Spikes):
        shaped = yield from _counted(recording, spans, choices)
    else:
        shaped = yield from _cut(recording, spans, choices)
    return replace(shaped, labelled=from_second or labelled is not None)


def _described(recording: Recording, counts: bool) -> dict[str, Any]:
    unit = "spikes per bin" if counts else recording.unit
    return {
        "channels": recording.channels,
        "named": recording.named,
        "kind": recording.kind,
        "unit": unit,
    }


def _normalised(spans: Spans, n_points: int) -> dict[str, Any]:
    return {
        "times": percentages(n_points),
        "time_unit": "% of cycle" if spans.cyclic else "% of trial",
    }


def _timed(signal: Continuous, part: Part, choices: Choices) -> Continuous:
    rate = choices.rate(signal.rate or part.rate)
    if signal.clock is not None:
        return replace(signal, rate=rate)
    return replace(signal, rate=rate, start=choices.pick("start_time") or signal.start)


def _counted(spikes: Spikes, spans: Spans, choices: Choices) -> Task[Shaped]:
    edges, lengths = spans.edges, None
    if spans.phased:
        points, phases = points_per_phase(choices), []
        check_trials((len(edges), len(spikes.trains), points * (edges.shape[1] - 1)))
        for phase, (starts, stops) in enumerate(zip(edges.T, edges.T[1:], strict=False), 2):
            closed = spans.closed and phase == edges.shape[1]
            phases.append(
                (
                    yield from count_spikes(
                        spikes, Bins(starts, stops, (stops - starts) / points, closed)
                    )
                )
            )
        values = np.concatenate(phases, axis=2)
        timing = _normalised(spans, values.shape[2])
    else:
        width = choices.pick("bin_width", SPIKE_BIN)
        if width is None:
            raise InputError("Spike times have to be counted in bins. Give a bin width.")
        bins = Bins(edges[:, 0], edges[:, 1], np.full(len(edges), width), spans.closed)
        values = yield from count_spikes(spikes, bins)
        timing = {"times": spans.zero + (np.arange(values.shape[2]) + 0.5) * width}
        choices.note(f"Spikes were counted in bins of {1000 * width:.4g} ms.")
        if np.ptp(bins.counts):
            lengths = bins.counts.astype(np.intp)
        elif (bins.counts - bins.extents).min() > 1e-3:
            choices.note("The window is no whole number of bins, so the last bin is shorter.")
    if spikes.observed is not None and lengths is None and np.isnan(values).any():
        choices.note("Bins in which a unit was not being recorded were marked as missing.")
    epochs = Epochs(
        values=values, table=spans.table, lengths=lengths, **timing, **_described(spikes, True)
    )
    return Shaped(epochs, edges[0], zero=spans.zero)


def _onsets(signal: Continuous, choices: Choices) -> Task[Array]:
    rate = choices.rate(signal.rate, needed_for="to find onsets") or 1.0
    filters = choose_steps(signal, rate, choices, phased=False).filters
    source = yield from prepared(signal, filters)
    length = onsets.samples_per_step(rate) * max(source.step, 10_000)
    starts = np.arange(0, signal.length, length)
    edges = np.column_stack([starts, np.minimum(starts + length, signal.length)])
    rectified = bool(filters and filters.rectify)
    levels = yield from cut(
        source, edges, lambda v, _: onsets.activity(v, rate, rectified=rectified)
    )
    threshold = choices.pick("onset_threshold")
    choices.note(_ONSET_NOTE.format(threshold))
    return onsets.find_onsets(np.concatenate(levels), rate, threshold)


def _cut(signal: Continuous, spans: Spans, choices: Choices) -> Task[Shaped]:
    steps = choose_steps(signal, signal.rate, choices, phased=spans.phased)
    longest = (spans.edges[:, -1] - spans.edges[:, 0]).max()
    n_bins = steps.points * (spans.edges.shape[1] - 1) if steps.points else steps.bins(longest)
    check_trials((len(spans.edges), len(signal.channels), n_bins))
    edges = spans.edges.astype(np.intp)
    source: Prepared = yield from prepared(signal, steps.filters)
    values, lengths = padded((yield from cut(source, edges, steps.shape)))
    first = spans.zero + (0.5 / signal.rate if steps.summed and signal.rate else 0)
    timing = _normalised(spans, n_bins) if spans.phased else {"times": steps.centres(n_bins, first)}
    epochs = Epochs(
        values=values,
        table=spans.table,
        lengths=lengths,
        **timing,
        **_described(signal, steps.summed),
    )
    return Shaped(epochs, edges[0], steps.lookahead(edges))


def _reshaped(epochs: Epochs, part: Part, choices: Choices) -> Task[Shaped | None]:
    """Trials that come ready cut."""
    times, n_samples = epochs.times, epochs.values.shape[2]
    even = (
        times is not None and n_samples > 1 and np.ptp(np.diff(times)) < 0.5 * np.diff(times).mean()
    )
    known = (n_samples - 1) / float(np.ptp(times)) if even and times is not None else part.rate
    phased = epochs.lengths is not None and choices.settings.unequal == "resample"
    steps = choose_steps(epochs, known, choices, phased=phased)
    if steps.rate and (times is None or steps.rate != known):
        half = 0.5 if steps.summed else 0.0
        times = choices.pick("start_time") + (np.arange(n_samples) + half) / steps.rate
    lengths = np.full(len(epochs.values), n_samples) if epochs.lengths is None else epochs.lengths
    edges = np.column_stack([np.zeros_like(lengths), lengths])
    labelled = with_added_labels(epochs.table, part.added)
    table = epochs.table if labelled is None else labelled
    values = yield from _filtered(epochs.values, steps)
    kept = np.arange(len(values))
    if not steps.summed and choices.pick("cut", "whole", ("whole", "onsets")) == "onsets":
        kept, edges, times = _aligned(values, steps, choices)
    elif window := choices.pick("window", None):
        if times is None:
            choices.rate(needed_for="to keep a window in seconds")
        assert times is not None
        first, last = np.searchsorted(times, np.array(window) - 1e-9)
        if first == last:
            raise InputError(
                f"The window holds no sample: the trials run from {times[0]:g} to {times[-1]:g} s."
            )
        edges, times = np.clip(edges, first, last), times[first:last]
    if not len(kept):
        return None
    values, lengths = yield from _binned(values, kept, edges, steps)
    if steps.per_bin != 1 and times is not None:
        times = steps.centres(values.shape[2], times[0])
    timing = {"times": times if times is None else times[: values.shape[2]]}
    if phased:
        timing = _normalised(Spans(edges, table), values.shape[2])
    shaped = Epochs(
        values=values,
        table=table.iloc[kept],
        lengths=lengths,
        **timing,
        **_described(epochs, steps.summed),
    )
    return Shaped(
        shaped, edges[0], steps.lookahead(edges), labelled is not None, first_trial=kept[0]
    )


def _filtered(values: Array, steps: Steps) -> Task[Array]:
    if steps.filters is None:
        return values
    filtered = np.empty(values.shape, float_type(values.dtype))
    step = max(1, VALUES_PER_STEP // 2 // values[0].size)
    for start in range(0, len(values), step):
        block = values[start : start + step]
        filtered[start : start + step] = steps.filters(block.reshape(-1, block.shape[2])).reshape(
            block.shape
        )
        yield Progress(start / len(values), "Filtering")
    return filtered


def _aligned(values: Array, steps: Steps, choices: Choices) -> tuple[Array, Array, Array]:
    """The trials that have an onset, the window around each one's, and its times."""
    rate = choices.rate(steps.rate, needed_for="to find onsets") or 1.0
    threshold, rectified = (
        choices.pick("onset_threshold"),
        bool(steps.filters and steps.filters.rectify),
    )
    rectified = rectified or not (values[0] < 0).any()
    levels = (onsets.activity(trial, rate, rectified=rectified) for trial in values)
    found = [onsets.find_onsets(level, rate, threshold) for level in levels]
    kept = np.flatnonzero([len(each) for each in found])
    choices.note(_ONSET_NOTE.format(threshold))
    choices.count(
        "Trials that lack a movement onset were left out ({} in all).", len(found) - len(kept)
    )
    ends = np.ceil(
        np.array(choices.pick("window", ONSET_WINDOW) or ONSET_WINDOW) * rate - 1e-6
    ).astype(np.intp)
    check_trials((len(kept), values.shape[1], ends[1] - ends[0]))
    return kept, np.array([found[index][0] + ends for index in kept]), np.arange(*ends) / rate


def _binned(
    values: Array, kept: Array, edges: Array, steps: Steps
) -> Task[tuple[Array, Array | None]]:
    if (
        steps.points
        or np.ptp(edges, axis=0).any()
        or len(kept) < len(values)
        or edges.min() < 0
        or edges.max() > values.shape[2]
    ):
        trials = []
        for index, (start, stop) in zip(kept, edges, strict=True):
            trial = excerpt(values[index], start, stop)
            trials.append(
                steps.shape(trial, np.array([0, stop - start]))
                if stop > start or steps.points
                else trial
            )
            yield Progress(len(trials) / len(kept), "Binning")
        return padded(trials)
    values = values[:, :, edges[0, 0] : edges[0, 1]]
    if steps.per_bin == 1:
        return values, None
    step, blocks = max(1, VALUES_PER_STEP // values[0].size), []
    for start in range(0, len(values), step):
        blocks.append(steps.shape(values[start : start + step], edges[0]))
        yield Progress(start / len(values), "Binning")
    return np.concatenate(blocks), None
