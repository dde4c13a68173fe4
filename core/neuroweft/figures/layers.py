"""The ways of drawing values that many figures share."""

import numpy as np

from neuroweft.arrays import Array
from neuroweft.figures.palette import ACCENT, ColourScale
from neuroweft.figures.spec import Image, Line, Points

_MOST_POINTS = 2000


def marked_line(
    x: Array, y: Array, name: str = "", colour: str = ACCENT, frames: tuple[int, ...] = ()
) -> tuple[Line, Points]:
    return Line(x, y, name, colour), Points(x, y, colour=colour, frames=frames)


def outline(x: Array, y: Array) -> tuple[Array, Array]:
    """Of a long trace, the lowest and highest value of each stretch, so that no peak is lost."""
    if len(x) <= _MOST_POINTS:
        return x, y
    starts = np.linspace(0, len(x), _MOST_POINTS // 2, endpoint=False).astype(int)
    ends = [extreme.reduceat(y, starts) for extreme in (np.fmin, np.fmax)]
    return np.repeat(x[starts], 2), np.column_stack(ends).ravel()


def signed_image(x: Array, y: Array, values: Array, scale: str) -> Image:
    """In diverging colours if any value is negative."""
    return Image(x, y, values, scale, colour_scale(values))


def colour_scale(values: Array) -> ColourScale:
    return "diverging" if (values < 0).any() else "sequential"
