"""What lies under the pointer."""

from dataclasses import dataclass, replace

import numpy as np

from neuroweft.figures.flat import Flat
from neuroweft.figures.layout import edges
from neuroweft.figures.spec import Axis, Bars, Figure, Image, Line, Points, Subject
from neuroweft_app.plots.items import position

_REACH_PIXELS = 25


@dataclass(frozen=True)
class Reading:
    text: str
    frame: int | None = None
    module: str | None = None
    subject: Subject | None = None
    """The trial, channel or class of the point or the tile."""


def read_flat(flat: Flat, x: float, y: float, pixel: tuple[float, float]) -> Reading | None:
    """Within a tile, its name and its true values."""
    if not flat.tiles:
        return read(flat.true, x, y, pixel)
    for placed in flat.tiles:
        if placed.x[0] <= x <= placed.x[1] and placed.y[0] <= y <= placed.y[1]:
            tile, found = placed.tile, None
            if scale := placed.scale:
                own = replace(flat.true, layers=tile.layers)
                found = read(own, x, (y - placed.zero) / scale, (pixel[0], pixel[1] / scale))
            text = "\n".join(filter(None, [tile.name, found.text if found else ""]))
            subject = (found and found.subject) or _pickable(tile.subject)
            return Reading(text, module=_module(tile.subject), subject=subject)
    return None


def _pickable(subject: Subject | None) -> Subject | None:
    return subject if subject and subject.kind != "module" else None


def _module(subject: Subject | None) -> str | None:
    return subject.name if subject and subject.kind == "module" else None


def read(figure: Figure, x: float, y: float, pixel: tuple[float, float]) -> Reading | None:
    """The nearest point of a curve, or else the image's cell; ``pixel`` is in the view's units."""
    reach, found = float(_REACH_PIXELS), None
    # Points that can be clicked come last, so that they win over the line through them.
    for layer in sorted(figure.layers, key=lambda layer: bool(getattr(layer, "frames", ()))):
        if isinstance(layer, Line | Points | Bars) and len(layer.x):
            across = (position(figure.x, layer.x) - x) / pixel[0]
            down = 0 if isinstance(layer, Bars) else (position(figure.y, layer.y) - y) / pixel[1]
            distances = np.nan_to_num(np.hypot(across, down), nan=np.inf)
            index = int(distances.argmin())
            if distances[index] <= reach:
                reach, found = distances[index], _point(figure, layer, index)
    images = (_cell(figure, layer, x, y) for layer in figure.layers if isinstance(layer, Image))
    return found or next(images, None)


def _point(figure: Figure, layer: Line | Points | Bars, index: int) -> Reading:
    lines = [layer.name, _value(figure.x, layer.x[index]), _value(figure.y, layer.y[index])]
    frame = layer.frames[index] if isinstance(layer, Points) and layer.frames else None
    subject = _pickable(layer.subject)
    if isinstance(layer, Points) and layer.trials is not None:
        subject = Subject("trial", str(layer.trials[index]))
    return Reading("\n".join(filter(None, lines)), frame, _module(layer.subject), subject)


def _cell(figure: Figure, image: Image, x: float, y: float) -> Reading | None:
    for centres, value in ((image.x, x), (image.y, y)):
        low, high = sorted(edges(centres))
        if not low <= value <= high:
            return None
    column, row = np.abs(image.x - x).argmin(), np.abs(image.y - y).argmin()
    lines = _value(figure.x, image.x[column]), _value(figure.y, image.y[row])
    text = "\n".join((*lines, _value(Axis(image.scale), image.values[row, column])))
    for axis, place in ((figure.x, round(x)), (figure.y, round(y))):
        if axis.subject == Subject("module") and 0 <= place < len(axis.names):
            return Reading(text, module=axis.names[place])
    trial = None if image.trials is None else Subject("trial", str(image.trials[row]))
    return Reading(text, subject=trial)


def _value(axis: Axis, value: float) -> str:
    if np.isnan(value):
        return f"{axis.label}: missing"
    if 0 <= round(value) < len(axis.names):
        return f"{axis.label}: {axis.names[round(value)]}"
    return f"{axis.label}: {value:.4g}"
