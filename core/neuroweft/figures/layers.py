"""The ways of drawing values that many figures share."""

from neuroweft.arrays import Array
from neuroweft.figures.palette import ACCENT, ColourScale
from neuroweft.figures.spec import Image, Line, Points


def marked_line(
    x: Array, y: Array, name: str = "", colour: str = ACCENT, frames: tuple[int, ...] = ()
) -> tuple[Line, Points]:
    return Line(x, y, name, colour), Points(x, y, colour=colour, frames=frames)


def signed_image(x: Array, y: Array, values: Array, scale: str) -> Image:
    """In diverging colours if any value is negative."""
    return Image(x, y, values, scale, colour_scale(values))


def colour_scale(values: Array) -> ColourScale:
    return "diverging" if (values < 0).any() else "sequential"
