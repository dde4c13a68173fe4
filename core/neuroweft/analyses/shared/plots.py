"""The parts that figures of decoding share. Accuracy is drawn in percent, R² as it is."""

from collections.abc import Sequence

import numpy as np

from neuroweft.arrays import Array
from neuroweft.figures import palette
from neuroweft.figures.spec import Axis, Band, Bars, Figure, Layer, Line, Points, Rule
from neuroweft.findings import Measure
from neuroweft.stats.design import Design
from neuroweft.stats.scores import Outcome


def drawn(design: Design, scores: Array | float) -> Array:
    return np.asarray(scores) * Measure.score(len(design.classes), 0).factor


def score_axis(design: Design) -> Axis:
    return Measure.score(len(design.classes), 0).axis


def score_figure(title: str, x: Axis, design: Design, layers: Sequence[Layer], id: str) -> Figure:
    """Layers in the units of `drawn`, over the chance line."""
    over_bars = any(isinstance(layer, Bars) for layer in layers)
    colour = palette.INK if over_bars else palette.MUTED
    chance = Rule(float(drawn(design, design.chance)), "Chance", colour=colour)
    return Figure(title, x, score_axis(design), (*layers, chance), id)


def score_curve(
    design: Design, x: Array, outcome: Outcome, name: str = "", colour: str = palette.ACCENT
) -> list[Layer]:
    """A line in its interval; with too few groups for one, among the lines of each group."""
    layers: list[Layer] = []
    if (interval := outcome.interval()) is not None:
        low, high = drawn(design, np.array(interval))
        layers.append(Band(x, low, high, "95% interval" * (colour == palette.ACCENT), colour))
    else:
        each = f"Each {design.group or 'block'}"
        layers += [Line(x, y, each, palette.MUTED) for y in drawn(design, outcome.by_unit())]
    y = drawn(design, outcome.score)
    layers.append(Line(x, y, name, colour))
    return [*layers, Points(x, y, colour=colour)] if len(x) <= 12 else layers


def score_bars(
    design: Design, outcome: Outcome, name: str = "", colour: str = palette.ACCENT, shift: float = 0
) -> list[Layer]:
    """A bar for each condition, with its interval or with a point for each group.

    A ``shift`` sideways also narrows the bars, to make room for a second set.
    """
    y = drawn(design, outcome.score)
    x, width = np.arange(len(y)) + float(shift), 2 * abs(shift) or 0.7
    if (interval := outcome.interval()) is not None:
        low, high = drawn(design, np.array(interval))
        return [Bars(x, y, name, colour, low, high, width)]
    groups = drawn(design, outcome.by_unit())
    places = x + width * np.linspace(-0.2, 0.2, len(groups))[:, None]
    each = Points(places.ravel(), groups.ravel(), f"Each {design.group or 'block'}")
    return [Bars(x, y, name, colour, width=width), each]
