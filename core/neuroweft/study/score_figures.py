"""Figures of one measure over several runs or files: a number, a curve, categories or a matrix."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from neuroweft.analyses.shared.by_class import mean_and_spread
from neuroweft.arrays import Array
from neuroweft.figures.layout import edges
from neuroweft.figures.palette import ACCENT, CONTRAST, INK, MUTED, PALE, colours
from neuroweft.figures.spec import Axis, Band, Bars, Figure, Image, Layer, Line, Points, Rule, Span
from neuroweft.findings import Dimension, Frames, Page, Tab
from neuroweft.stats.significance import LEVEL
from neuroweft.study.scores import Scores

_MOST_FRAMES = 60


def side_by_side(scores: Scores) -> tuple[Figure, ...]:
    """Each run in its own right."""
    names, factor = [member.name for member in scores.members], scores.mean.factor
    if len(scores.axes) > 1:
        return _matrices(
            scores, {f"run_{n + 1}": pair for n, pair in enumerate(_named(scores))}, scores.values
        )
    if not scores.axes:
        return (_by_member(scores, "Run"),)
    tints = colours(len(names))
    if not scores.continuous:
        bars = grouped(list(zip(names, tints, factor * scores.values, strict=True)))
        return (_along_axis(scores, bars),)
    lines = [
        Line(each.axes[0].coordinates, factor * np.asarray(each.values), name, colour)
        for each, name, colour in zip(scores.measures, names, tints, strict=True)
    ]
    return (_along_axis(scores, lines),)


def mean_page(scores: Scores, significant: Array, tab: Tab) -> Page:
    """The mean over files, with each file behind it."""
    if len(scores.axes) < 2:
        return Page(tab, (_mean_figure(scores, significant),))
    pictures = {"mean": (f"Mean of {len(scores.members)} files", np.asarray(scores.mean.values))}
    if significant.any():
        masked = np.where(significant, scores.mean.values, np.nan)
        pictures["significant"] = f"Above chance (p ≤ {LEVEL})", masked
    some = _named(scores)[:_MOST_FRAMES]
    each = tuple(_matrices(scores, {"file": pair}, scores.values) for pair in some)
    names = tuple(name for name, _ in some)
    frames = Frames("File", names, each, together=True) if each[0] else None
    return Page(tab, _matrices(scores, pictures, scores.mean.values), frames)


def grouped(series: Sequence[tuple[str, str, Array]]) -> tuple[Layer, ...]:
    """Bars side by side at 0, 1, 2 …, from each series' name, colour and values."""
    width = 0.8 / len(series)
    return tuple(
        Bars(np.arange(len(y)) + (index + 0.5) * width - 0.4, y, name, colour, width=width)
        for index, (name, colour, y) in enumerate(series)
    )


def among_files(rows: Array, interval: Array | None = None) -> tuple[Layer, ...]:
    """A bar for the mean of each column of (file, place), under a point for each file."""
    places, (low, high) = np.arange(rows.shape[1]), (None, None) if interval is None else interval
    spread = np.add.outer(np.linspace(-0.25, 0.25, len(rows)), places)
    bars = Bars(places, mean_and_spread(rows)[0], _mean_name(interval), PALE, low, high)
    return bars, Points(spread.ravel(), rows.ravel(), "Each file")


def _mean_figure(scores: Scores, significant: Array) -> Figure:
    mean = scores.mean
    rows, y = mean.factor * scores.values, mean.factor * np.asarray(mean.values)
    interval = None if mean.interval is None else mean.factor * mean.interval
    if not scores.axes:
        figure, (low, high) = _by_member(scores, "File"), _ends(interval)
        bar = Bars(np.array([len(rows)]), y[None], _mean_name(interval), ACCENT, low, high)
        names = replace(figure.x, names=(*figure.x.names, "Mean"))
        return replace(figure, x=names, layers=(bar, *figure.layers))
    if not scores.continuous:
        spans = _spans(np.arange(len(y)), significant, within=False)
        return _along_axis(scores, [*spans, *among_files(rows, interval)])
    x = scores.axes[0].coordinates
    layers = [*_spans(x, significant), *(Line(x, row, "Each file", MUTED) for row in rows)]
    if interval is not None:
        layers.append(Band(x, interval[0], interval[1], "95% interval", ACCENT))
    return _along_axis(scores, [*layers, Line(x, y, "Mean", ACCENT)])


def _mean_name(interval: Array | None) -> str:
    return "Mean" if interval is None else "Mean, 95% interval"


def _ends(interval: Array | None) -> Array:
    """(low | high, 1), for the error bar of one number."""
    return np.full((2, 1), np.nan) if interval is None else interval.reshape(2, 1)


def _spans(x: Array, significant: Array, within: bool = True) -> list[Layer]:
    """Each run of significant points, out to halfway to the next point."""
    first, last = x[[0, -1]] if within else edges(x)
    borders = np.r_[first, (x[1:] + x[:-1]) / 2, last]
    ends = borders[np.flatnonzero(np.diff(np.r_[False, significant, False]))].reshape(-1, 2)
    return [
        Span(start, end, f"Above chance (corrected p ≤ {LEVEL})") for start, end in ends.tolist()
    ]


def _by_member(scores: Scores, heading: str) -> Figure:
    measures, mean, x = scores.measures, scores.mean, np.arange(len(scores.members))
    low, high = mean.factor * np.hstack([_ends(each.interval) for each in measures])
    layers: list[Layer] = [Bars(x, mean.factor * scores.values, "", PALE, low, high)]
    for other in dict.fromkeys(other for each in measures for other in each.baselines):
        y = mean.factor * np.array([each.baselines.get(other, np.nan) for each in measures])
        layers.append(Points(x + 0.22, y, other, CONTRAST))
    if np.ptp(scores.chance) > 0:
        layers.append(Points(x - 0.22, mean.factor * scores.chance, "Chance", MUTED))
    else:
        layers += _chance(scores)
    names = Axis(heading, tuple(member.name for member in scores.members))
    title, id = f"{mean.title} by {heading.lower()}", f"{mean.name}_by_{heading.lower()}"
    title += "" if np.isnan(low).all() else ", with 95% interval"
    return Figure(title, names, mean.axis, tuple(layers), id)


def _along_axis(scores: Scores, layers: Sequence[Layer]) -> Figure:
    x, mean = scores.axes[0].axis, scores.mean
    return Figure(scores.title, x, mean.axis, (*layers, *_chance(scores)), mean.name)


def _chance(scores: Scores) -> list[Layer]:
    if (chance := scores.mean.chance) is None:
        return []
    name = "Mean chance" if np.ptp(scores.chance) else "Chance"
    return [Rule(scores.mean.factor * chance, name, colour=MUTED if scores.continuous else INK)]


def _named(scores: Scores) -> list[tuple[str, Array]]:
    return list(zip((member.name for member in scores.members), scores.values, strict=True))


def _matrices(
    scores: Scores, pictures: dict[str, tuple[str, Array]], reach: Array | float
) -> tuple[Figure, ...]:
    """From titles and values by id, in colours that cover ``reach``. Three axes cannot be drawn."""
    if len(scores.axes) > 2:
        return ()
    mean, ((rows, y), (columns, x)) = scores.mean, map(_cells, scores.axes)
    low, high = (mean.factor * float(each(reach)) for each in (np.nanmin, np.nanmax))
    low = low if mean.chance is None else mean.factor * mean.chance
    image = Image(columns, rows, np.empty(0), mean.axis.label)
    if low < 0:
        image = replace(image, colours="diverging", limits=(min(low, -high), max(-low, high)))
    elif low < high:
        image = replace(image, limits=(low, high))
    return tuple(
        Figure(title, x, y, (replace(image, values=mean.factor * values),), f"{mean.name}_{id}")
        for id, (title, values) in pictures.items()
    )


def _cells(dimension: Dimension) -> tuple[Array, Axis]:
    """An image's cells are evenly spaced, so uneven coordinates become their names."""
    at, axis = dimension.coordinates, replace(dimension.axis, log=False)
    if dimension.ordered and np.allclose(at, np.linspace(at[0], at[-1], len(at))):
        return at, axis
    return np.arange(len(at)), replace(axis, names=axis.names or tuple(f"{x:.3g}" for x in at))
