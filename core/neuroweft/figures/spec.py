"""The parts of a figure. All text is plain text, and a layer with a name is in the legend."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from neuroweft.arrays import Array
from neuroweft.figures.palette import INK, MUTED, ColourScale


@dataclass(frozen=True)
class Subject:
    """The channel, trial or class that a layer or a whole figure shows.

    name : of the channel or class, or the trial's number from 1. On an axis it is empty: there
        each place is the one that the axis names, or the trial of that number.
    column : the column of the trial table that a class belongs to
    """

    kind: Literal["channel", "trial", "class"]
    name: str = ""
    column: str | None = None


@dataclass(frozen=True)
class Axis:
    """``label`` includes the unit. ``names`` stand at 0, 1, 2 …, thinned out where crowded."""

    label: str
    names: tuple[str, ...] = ()
    limits: tuple[float, float] | None = None
    log: bool = False
    subject: Subject | None = None


@dataclass(frozen=True)
class Line:
    x: Array
    y: Array
    name: str = ""
    colour: str = INK
    dashed: bool = False
    subject: Subject | None = None


@dataclass(frozen=True)
class Band:
    """A translucent area, such as the interval around a line."""

    x: Array
    low: Array
    high: Array
    name: str = ""
    colour: str = INK


@dataclass(frozen=True)
class Points:
    """Markers, with error bars from ``low`` to ``high``. A click shows the point's frame.

    trials : the number of each point's trial, where no axis gives it
    """

    x: Array
    y: Array
    name: str = ""
    colour: str = INK
    low: Array | None = None
    high: Array | None = None
    frames: tuple[int, ...] = ()
    subject: Subject | None = None
    trials: Array | None = None


@dataclass(frozen=True)
class Bars:
    """Upright bars from zero, with error bars from ``low`` to ``high``."""

    x: Array
    y: Array
    name: str = ""
    colour: str = INK
    low: Array | None = None
    high: Array | None = None
    width: float = 0.8
    subject: Subject | None = None


@dataclass(frozen=True)
class Image:
    """``values[row, column]`` with a colour bar labelled ``scale``; at most one in a figure.

    ``x`` and ``y`` are the evenly spaced centres of columns and rows. Where the y axis has names,
    the first row is at the top.
    """

    x: Array
    y: Array
    values: Array
    scale: str
    colours: ColourScale = "sequential"
    limits: tuple[float, float] | None = None


@dataclass(frozen=True)
class Rule:
    """A dashed line across the figure where ``axis`` has ``value``, such as chance."""

    value: float
    name: str = ""
    axis: Literal["x", "y"] = "y"
    colour: str = MUTED


@dataclass(frozen=True)
class Span:
    """A shaded stretch of the x axis, such as a significant cluster."""

    start: float
    end: float
    name: str = ""
    colour: str = MUTED


Layer: TypeAlias = Line | Band | Points | Bars | Image | Rule | Span


@dataclass(frozen=True)
class Figure:
    """One pair of axes. Titles are short and differ within a page; files are named after them.

    id : how code finds it; unique within a result, and the same whatever the data and the wording
    """

    title: str
    x: Axis
    y: Axis
    layers: tuple[Layer, ...]
    id: str = ""
    subject: Subject | None = None
