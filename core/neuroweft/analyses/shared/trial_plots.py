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
from neuroweft.figures.spec import Axis, Band, Figure, Image, Layer, Line, Points, Subject, Tile
from neuroweft.io.selection.computed import rate_unit
from neuroweft.io.selection.rules import class_names
from neuroweft.tasks import Progress, Task
from neuroweft.wording import duration

_MOST_TRACES, _SAMPLED_TRACES = 16, 12
_MOST_SPIKES = 30_000
_MOST_IN_BIN = 2.0
"""With more spikes than this in the mean bin, their ticks would say less than a colour."""
_SMOOTHING = 0.02
_SAMPLE, _GLANCE = 50, 20_000
_MOST_BANDS = 8
BY_ACTIVITY = ""
"""An order of trials, where any other is the name of a column."""


@dataclass(frozen=True)
class Averages:
    """Each class's mean and its standard error, both (class, channel, time).

    pooled : (trial, time), the average over channels
    """

    label: str | None
    names: tuple[str, ...]
    means: Array
    errors: Array
    pooled: Array

    def subject(self, index: int) -> Subject | None:
        return Subject("class", self.names[index], self.label) if self.label else None


def class_averages(trials: Trials, label: str | None) -> Task[Averages]:
    """Average by class; over all trials where there is no label with classes."""
    classes = Classes.of(trials, label)
    label, names = classes.column, classes.names or ("All trials",)
    means, errors = np.empty((2, len(names), *trials.data.shape[1:]))
    pooled = np.full((len(trials), len(trials.times)), np.nan, np.float32)
    for code, rows in enumerate(classes.rows):
        count, total, squares = np.zeros((3, *trials.data.shape[1:]))
        for part in slices(len(rows), MOST_VALUES / trials.data[0].size):
            block = trials.data[rows[part]].astype(float)
            present = ~np.isnan(block)
            block[~present] = 0
            count += present.sum(axis=0)
            total += block.sum(axis=0)
            squares += np.einsum("nct,nct->ct", block, block)
            with np.errstate(invalid="ignore"):
                pooled[rows[part]] = block.sum(axis=1) / present.sum(axis=1)
            yield Progress((code + part.start / len(rows)) / len(names), "Averaging")
        with np.errstate(invalid="ignore", divide="ignore"):
            means[code] = total / count
            errors[code] = np.sqrt(np.maximum(squares / count - means[code] ** 2, 0) / (count - 1))
    return Averages(label, names, means, errors, pooled)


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


def trial_figure(
    trials: Trials, index: int, label: str | None = None, number: int | None = None
) -> Figure:
    """``number`` is the one that it was imported with."""
    title = f"Trial {number or index + 1}"
    if label is not None:
        title += (
            f" ({label}: {class_names(trials.column(label)[index : index + 1])[0] or 'missing'})"
        )
    values, subject = trials.data[index], Subject("trial", str(index + 1))
    if spikes := _spikes(trials, values, np.arange(len(values)), max(1, len(values) / 100), INK):
        x, y = _span(trials), channel_axis(trials)
        return Figure(title, x, y, (spikes,), "trial", subject, caption=_binned(trials))
    if trials.kind in ("emg", "eeg", "calcium"):
        return replace(_traces(trials, values, title), id="trial", subject=subject)
    return activity_figure(trials, values, title, shown_unit(trials), id="trial", subject=subject)


def class_figure(trials: Trials, averages: Averages, index: int) -> Figure:
    which = f"{averages.label}: {averages.names[index]}" if averages.label else "all trials"
    title, subject, means = f"Average ({which})", averages.subject(index), averages.means[index]
    figure = activity_figure(
        trials, means, title, shown_unit(trials), id="average", subject=subject
    )
    if trials.kind != "calcium":
        return figure
    # By all classes' mean, so that rows keep their places and one class's noise makes no sequence.
    peaks = np.nan_to_num(mean_and_spread(averages.means)[0], nan=-np.inf).argmax(axis=1)
    order = np.argsort(peaks, kind="stable")
    return in_order(figure, [trials.channels[row] for row in order], "peak time")


def channel_figure(
    trials: Trials, label: str | None, channel: int | None, order: str | None = None
) -> Figure:
    """Every trial of one channel or of the channels' mean, by class: a raster, or an image.

    Within each class, trials are sorted by the column ``order``, or `BY_ACTIVITY`.
    """
    unit, count, numbers = shown_unit(trials), len(trials), np.arange(len(trials)) + 1
    if channel is None:
        rows = np.array(thinned(len(trials), max(_SAMPLE, MOST_VALUES // trials.data[0].size)))
        trials, numbers = trials.take(rows), numbers[rows]
        values = mean_and_spread(trials.data.swapaxes(0, 1))[0]
    else:
        values = trials.data[:, channel]
    classes, title = Classes.of(trials, label), f"Trials of {channel_name(trials, channel)}"
    if order is not None:
        keys = mean_and_spread(values.T)[0] if order == BY_ACTIVITY else _ranks(trials, order)
        rows, title = np.argsort(keys, kind="stable"), f"{title}, sorted by {order or 'activity'}"
        values, numbers = values[rows], numbers[rows]
        classes = replace(classes, codes=classes.codes[rows])
    figure = classes.image(
        title, trials, values * unit.factor, unit.label("Activity"), id="channel"
    )
    (image,) = figure.layers
    assert isinstance(image, Image) and image.trials is not None
    figure = replace(figure, layers=(replace(image, trials=numbers[image.trials - 1]),))
    if not classes.names and (order is not None or len(trials) < count):
        figure = replace(figure, y=Axis("Trials, in order"))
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
        layers.append(_spikes(trials, values[rows], y, pitch, colour, numbers[rows]))
    limits = None if classes.names else (0.5, len(trials) + 0.5)
    y_axis = replace(figure.y, limits=limits)
    return replace(
        figure,
        x=_span(trials),
        y=y_axis,
        layers=tuple(filter(None, layers)),
        caption=_binned(trials),
    )


def _ranks(trials: Trials, column: str) -> Array:
    codes = trials.column(column).factorize(sort=True)[0]
    return np.where(codes < 0, len(codes), codes)


def time_course_figure(trials: Trials, averages: Averages, channel: int | None = None) -> Figure:
    """Each class's time course with its standard error, in one channel or in their average."""
    if channel is None:
        rows = Classes.of(trials, averages.label).rows
        pooled = [averages.pooled[own] for own in rows]
        courses, spreads = np.stack([mean_and_spread(each) for each in pooled], axis=1)
        counts = np.array([np.isfinite(each).sum(axis=0) for each in pooled])
        errors = spreads / np.sqrt(np.where(counts > 1, counts, np.nan))
    else:
        courses, errors = averages.means[:, channel], averages.errors[:, channel]
    name = "all channels" if channel is None else channel_name(trials, channel)
    title = f"Average{' ± SEM' * (len(courses) <= _MOST_BANDS)} of {name}"
    layers: list[Layer] = []
    unit, width = shown_unit(trials), _smoothing(trials)
    courses = _smoothed(courses * unit.factor, width)
    for index, colour in enumerate(colours(len(courses))):
        if len(courses) <= _MOST_BANDS:
            error = _smoothed(errors[index] * unit.factor, width)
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
        activity_axis(trials),
        tuple(layers),
        "time_course",
        subject,
        caption=f"Smoothed with a Gaussian of SD {duration(width, trials)}." * bool(width),
    )


def _traces(trials: Trials, values: Array, title: str) -> Figure:
    """Of many channels an even sample; of many cells, which are mostly quiet, the most active."""
    unit, caption = shown_unit(trials), ""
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


def _spikes(
    trials: Trials, counts: Array, y: Array, pitch: float, colour: str, numbers: Array | None = None
) -> Points | None:
    """A tick for each spike of (row, time). Only its bin is known, so ticks are spread over it."""
    if not _is_sparse(trials, counts):
        return None
    rows, bins = np.nonzero(counts > 0)
    each = counts[rows, bins].astype(int)
    ranks = np.arange(each.sum()) - np.repeat(each.cumsum() - each, each)
    within = (ranks + np.random.default_rng(0).random(len(ranks))) / np.repeat(each, each) - 0.5
    x = np.repeat(trials.times[bins], each) + within * trials.bin_width
    of = None if numbers is None else np.repeat(numbers[rows], each)
    return Points(x, np.repeat(y[rows], each), colour=colour, trials=of, ticks=0.8 * pitch)


def _binned(trials: Trials) -> str:
    return f"Each spike is drawn somewhere within its bin of {duration(1, trials)}."


def _span(trials: Trials) -> Axis:
    start, end = trials.times[[0, -1]] + trials.bin_width * np.array([-0.5, 0.5])
    return replace(time_axis(trials), limits=(float(start), float(end)))


def channel_name(trials: Trials, channel: int | None) -> str:
    if channel is None:
        return "the channels’ average"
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


def shown_unit(trials: Trials) -> Unit:
    return rate_unit(trials) or customary_unit(trials.kind, trials.unit)


def activity_axis(trials: Trials) -> Axis:
    return Axis(shown_unit(trials).label("Rate" if rate_unit(trials) else "Activity"))
