"""Figures of the trials themselves: single trials and class averages, as their field draws them."""

from dataclasses import dataclass, replace

import numpy as np

from neuroweft.analyses.shared.by_class import SAMPLED, Classes, mean_and_spread
from neuroweft.arrays import Array
from neuroweft.chunks import MOST_VALUES, slices
from neuroweft.data.trials import Trials
from neuroweft.data.units import Unit, customary_unit
from neuroweft.figures.axes import channel_axis, channel_noun, time_axis
from neuroweft.figures.channel_order import in_order
from neuroweft.figures.layers import outline, signed_image
from neuroweft.figures.layout import thinned
from neuroweft.figures.palette import ACCENT, INK, colours
from neuroweft.figures.spec import Axis, Band, Figure, Layer, Line, Points, Subject, Tile
from neuroweft.tasks import Progress, Task
from neuroweft.wording import duration

_MOST_TRACES, _SAMPLED_TRACES = 16, 12
_MOST_SPIKES = 30_000
_MOST_IN_BIN = 2.0
"""With more spikes than this in the mean bin, their ticks would say less than a colour."""
_SMOOTHING = 0.02
_SAMPLE, _GLANCE = 50, 20_000
_MOST_BANDS = 8


@dataclass(frozen=True)
class Averages:
    """Each class's mean and its standard error, both (class, channel, time)."""

    label: str | None
    names: tuple[str, ...]
    means: Array
    errors: Array

    def subject(self, index: int) -> Subject | None:
        return Subject("class", self.names[index], self.label) if self.label else None


def class_averages(trials: Trials, label: str | None) -> Task[Averages]:
    """Average by class; over all trials where there is no label with classes."""
    classes = Classes.of(trials, label)
    label, names = classes.column, classes.names or ("All trials",)
    means, errors = np.empty((2, len(names), *trials.data.shape[1:]))
    for code, rows in enumerate(classes.rows):
        count, total, squares = np.zeros((3, *trials.data.shape[1:]))
        for part in slices(len(rows), MOST_VALUES / trials.data[0].size):
            block = trials.data[rows[part]].astype(float)
            present = ~np.isnan(block)
            block[~present] = 0
            count += present.sum(axis=0)
            total += block.sum(axis=0)
            squares += np.einsum("nct,nct->ct", block, block)
            yield Progress((code + part.start / len(rows)) / len(names), "Averaging")
        with np.errstate(invalid="ignore", divide="ignore"):
            means[code] = total / count
            errors[code] = np.sqrt(np.maximum(squares / count - means[code] ** 2, 0) / (count - 1))
    return Averages(label, names, means, errors)


def first_trial(trials: Trials) -> int:
    """The first that is about as lively as most, so that no view opens on an empty one."""

    def liveliness(index: int) -> float:
        some = trials.data[index].ravel()[:: 1 + trials.data[0].size // _GLANCE]
        return float(np.count_nonzero(np.nan_to_num(np.diff(some, prepend=0))))

    sample = [liveliness(index) for index in thinned(len(trials), _SAMPLE)]
    usual = np.median([each for each in sample if each] or [1])
    return next((index for index in range(len(trials)) if liveliness(index) >= usual / 2), 0)


def first_channel(averages: Averages) -> int:
    """The one whose averages vary most, over time and between classes, beside their errors."""
    step = 1 + averages.means.size // (_SAMPLE * _GLANCE)
    means, errors = (each[..., ::step].swapaxes(1, 2) for each in (averages.means, averages.errors))
    spread = mean_and_spread(means.reshape(-1, means.shape[2]))[1]
    noise = np.nan_to_num(mean_and_spread(errors.reshape(-1, errors.shape[2]))[0])
    return int(np.argmax(spread / (noise + (np.median(noise) or 1.0))))


def preview_figures(trials: Trials, averages: Averages) -> tuple[Figure, Figure]:
    """A trial and a channel's averages, neither of them empty if any is not."""
    trial = trial_figure(trials, first_trial(trials), averages.label)
    return trial, time_course_figure(trials, averages, first_channel(averages))


def activity_figure(
    trials: Trials,
    values: Array,
    title: str,
    unit: Unit | None = None,
    *,
    id: str,
    subject: Subject | None = None,
) -> Figure:
    """A (channel, time) array as an image, by default in the data's unit."""
    unit = unit or Unit(trials.unit)
    rows = np.arange(len(values))
    image = signed_image(trials.times, rows, values * unit.factor, unit.label("Activity"))
    return Figure(title, time_axis(trials), channel_axis(trials), (image,), id, subject)


def trial_figure(trials: Trials, index: int, label: str | None = None) -> Figure:
    title = f"Trial {index + 1}"
    if label is not None:
        codes, names = trials.classes(label)
        title += f" ({label}: {names[codes[index]] if codes[index] >= 0 else 'missing'})"
    values, subject = trials.data[index], Subject("trial", str(index + 1))
    if spikes := _spikes(trials, values, np.arange(len(values)), max(1, len(values) / 100), INK):
        x, y = _span(trials), channel_axis(trials)
        return Figure(title, x, y, (spikes,), "trial", subject, caption=_binned(trials))
    if trials.kind in ("emg", "eeg", "calcium"):
        return replace(_traces(trials, values, title), id="trial", subject=subject)
    return activity_figure(trials, values, title, _unit(trials), id="trial", subject=subject)


def class_figure(trials: Trials, averages: Averages, index: int) -> Figure:
    which = f"{averages.label}: {averages.names[index]}" if averages.label else "all trials"
    title, subject, means = f"Average ({which})", averages.subject(index), averages.means[index]
    figure = activity_figure(trials, means, title, _unit(trials), id="average", subject=subject)
    if trials.kind != "calcium":
        return figure
    # By all classes' mean, so that rows keep their places and one class's noise makes no sequence.
    peaks = np.nan_to_num(mean_and_spread(averages.means)[0], nan=-np.inf).argmax(axis=1)
    order = np.argsort(peaks, kind="stable")
    return in_order(figure, [trials.channels[row] for row in order], "peak time")


def channel_figure(trials: Trials, label: str | None, channel: int | None) -> Figure:
    """Every trial of one channel or of the channels' mean, by class: a raster, or an image."""
    classes, unit, count = Classes.of(trials, label), _unit(trials), len(trials)
    if channel is None:
        rows = np.array(thinned(len(trials), max(_SAMPLE, MOST_VALUES // trials.data[0].size)))
        trials, name = trials.take(rows), "the channels’ average"
        classes = Classes.of(trials, label)
        values = mean_and_spread(trials.data.swapaxes(0, 1))[0]
    else:
        values, name = trials.data[:, channel], _channel_name(trials, channel)
    figure = classes.image(
        f"Trials of {name}", trials, values * unit.factor, unit.label("Activity"), id="channel"
    )
    if channel is None:
        return replace(figure, caption=SAMPLED) if len(trials) < count else figure
    figure = replace(figure, subject=Subject("channel", trials.channels[channel]))
    if not _is_sparse(trials, values):
        return figure
    layers = []
    for code, (rows, colour) in enumerate(
        zip(classes.rows, colours(len(classes.rows)), strict=True)
    ):
        pitch = 1 / len(rows) if classes.names else 1.0
        y = code - 0.5 + (np.arange(len(rows)) + 0.5) * pitch if classes.names else rows + 1.0
        pitch *= max(1, len(trials) / 150)
        layers.append(_spikes(trials, values[rows], y, pitch, colour))
    limits = None if classes.names else (0.5, len(trials) + 0.5)
    y_axis = replace(figure.y, limits=limits)
    return replace(
        figure,
        x=_span(trials),
        y=y_axis,
        layers=tuple(filter(None, layers)),
        caption=_binned(trials),
    )


def time_course_figure(trials: Trials, averages: Averages, channel: int | None = None) -> Figure:
    """Each class's time course, in one channel with its standard error or averaged over all."""
    if channel is None:
        present = ~np.isnan(averages.means)
        with np.errstate(invalid="ignore"):
            courses = np.nansum(averages.means, axis=1) / present.sum(axis=1)
        title = "Average over channels"
    else:
        courses, title = averages.means[:, channel], _channel_name(trials, channel)
        title = f"Average{' ± SEM' * (len(courses) <= _MOST_BANDS)} of {title}"
    layers: list[Layer] = []
    unit, width = _unit(trials), _smoothing(trials)
    courses = _smoothed(courses * unit.factor, width)
    for index, colour in enumerate(colours(len(courses))):
        if channel is not None and len(courses) <= _MOST_BANDS:
            error = _smoothed(averages.errors[index, channel] * unit.factor, width)
            layers.append(
                Band(trials.times, courses[index] - error, courses[index] + error, "", colour)
            )
        layers.append(
            Line(
                trials.times,
                courses[index],
                averages.names[index],
                colour,
                subject=averages.subject(index),
            )
        )
    title += f", by {averages.label}" if averages.label else ""
    subject = None if channel is None else Subject("channel", trials.channels[channel])
    return Figure(
        title,
        _span(trials),
        Axis(unit.label("Rate" if unit.name == "spikes/s" else "Activity")),
        tuple(layers),
        "time_course",
        subject,
        caption=f"Smoothed with a Gaussian of SD {duration(width, trials)}." * bool(width),
    )


def _traces(trials: Trials, values: Array, title: str) -> Figure:
    """Of many channels an even sample; of many cells, which are mostly quiet, the most active."""
    unit, caption = _unit(trials), ""
    rows = np.array(
        thinned(len(values), _SAMPLED_TRACES if len(values) > _MOST_TRACES else len(values))
    )
    if len(rows) < len(values):
        caption = f"{len(rows)} of {len(values):,} channels, evenly spaced."
        if trials.kind == "calcium":
            rows = np.sort(np.argsort(-mean_and_spread(values.T)[1])[:_SAMPLED_TRACES])
            caption = f"The {len(rows)} most active of {len(values):,} cells."
    tiles = tuple(
        Tile(
            trials.channels[row],
            (Line(*outline(trials.times, values[row] * unit.factor), colour=ACCENT, thin=True),),
            Subject("channel", trials.channels[row]),
        )
        for row in rows
    )
    y = Axis(unit.label("Activity"))
    return Figure(title, time_axis(trials), y, (), tiles=tiles, tiling="traces", caption=caption)


def _is_sparse(trials: Trials, counts: Array) -> bool:
    if trials.kind != "spikes" or trials.signed:
        return False
    counts = np.nan_to_num(counts)
    few = counts.sum() <= min(_MOST_SPIKES, _MOST_IN_BIN * counts.size)
    return bool(few and (counts == counts.round()).all())


def _spikes(trials: Trials, counts: Array, y: Array, pitch: float, colour: str) -> Points | None:
    """A tick for each spike of (row, time). Only its bin is known, so ticks are spread over it."""
    if not _is_sparse(trials, counts):
        return None
    rows, bins = np.nonzero(counts > 0)
    each = counts[rows, bins].astype(int)
    ranks = np.arange(each.sum()) - np.repeat(each.cumsum() - each, each)
    within = (ranks + np.random.default_rng(0).random(len(ranks))) / np.repeat(each, each) - 0.5
    x = np.repeat(trials.times[bins], each) + within * trials.bin_width
    return Points(x, np.repeat(y[rows], each), colour=colour, ticks=0.8 * pitch)


def _binned(trials: Trials) -> str:
    return f"Each spike is drawn somewhere within its bin of {duration(1, trials)}."


def _span(trials: Trials) -> Axis:
    start, end = trials.times[[0, -1]] + trials.bin_width * np.array([-0.5, 0.5])
    return replace(time_axis(trials), limits=(float(start), float(end)))


def _channel_name(trials: Trials, channel: int) -> str:
    name = trials.channels[channel]
    return f"{channel_noun(trials)} {name}" if name.isdigit() else name


def _smoothing(trials: Trials) -> float:
    """In bins: rates are smoothed a little, unless their bins are wide or the trial is brief."""
    if trials.kind != "spikes" or trials.time_unit != "s":
        return 0.0
    width = min(_SMOOTHING / trials.bin_width, len(trials.times) / 30)
    return width if width >= 0.5 else 0.0


def _smoothed(courses: Array, width: float) -> Array:
    if not width:
        return courses
    kernel = np.exp(-0.5 * (np.arange(-int(3 * width), int(3 * width) + 1) / width) ** 2)
    known = ~np.isnan(courses)
    total, weight = (
        np.apply_along_axis(np.convolve, -1, part, kernel, "same")
        for part in (np.nan_to_num(courses), known)
    )
    return np.asarray(total / np.where(known, weight, np.nan))


def _unit(trials: Trials) -> Unit:
    counts = trials.unit == "spikes per bin"
    if trials.kind == "spikes" and not trials.unit:  # rates may be whole too, but skip 1
        some = np.nan_to_num(trials.data[: max(1, MOST_VALUES // 10 // trials.data[0].size)])
        counts = bool((some == np.abs(some).round()).all() and (some == 1).any())
    if counts and trials.time_unit == "s" and len(trials.times) > 1:
        return Unit("spikes/s", 1 / trials.bin_width)
    return customary_unit(trials.kind, trials.unit)
