"""How well a model fits: by trial and channel, and on hidden entries."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from neuroweft.arrays import Array
from neuroweft.chunks import row_blocks
from neuroweft.errors import InputError
from neuroweft.figures.spec import Axis, Figure, Layer
from neuroweft.models.base import Model
from neuroweft.tasks import Progress, Task, portion

Measure = Literal["r2", "vaf"]
MEASURES = {"r2": "R²", "vaf": "VAF"}
_STRETCHES = 10
_ENOUGH_ENTRIES = 50_000
_MOST_REPEATS = 3

HELD_OUT_METHODS = (
    "For the held-out error, a random tenth of the time of each channel in each trial was hidden "
    "from the fit, with a margin of half that length on both sides, and then predicted."
)


@dataclass(frozen=True)
class Residuals:
    """Sums over time, each (trial, channel), of the entries that were scored."""

    count: Array
    total: Array
    squares: Array
    errors: Array

    def explained(self, measure: Measure, over: int | None) -> Array:
        """The share explained when summing ``over`` an axis, or both; NaN where nothing varies.

        R² is about the mean of the entries that are summed, and VAF about zero.
        """
        count, total, squares, errors = (part.sum(axis=over) for part in vars(self).values())
        spread = squares - total**2 / np.maximum(count, 1) if measure == "r2" else squares
        return 1 - errors / np.where(spread > 1e-9 * squares, spread, np.nan)


def residuals(
    model: Model, data: Array, features: Array, scored: Array | None = None
) -> Task[Residuals]:
    """Of the entries that are present, or of those among them where ``scored`` is true."""
    sums = np.zeros((4, *data.shape[:2]))
    for rows in row_blocks(data.shape):
        present = ~np.isnan(data[rows])
        if scored is not None:
            present &= scored[rows]
        values = np.where(present, data[rows], 0).astype(float)
        errors = (values - model.inverse_transform(features[rows])) * present
        squares = np.vecdot(values, values), np.vecdot(errors, errors)
        sums[:, rows] = present.sum(axis=2), values.sum(axis=2), *squares
        yield Progress(rows.stop / len(data))
    return Residuals(*sums)


@dataclass(frozen=True)
class HeldOut:
    """A model fitted with entries hidden.

    errors : (trial × channel,), the squared errors of those entries, as shares of their variance
    """

    model: Model
    errors: Array

    @property
    def error(self) -> float:
        """1 − R² of the hidden entries."""
        return float(self.errors.sum())


def held_out(model: Model, data: Array, seed: int) -> Task[HeldOut]:
    """The same data and seed hide the same entries from any model; from small data, in turns."""
    n_bins = data.shape[2]
    edges, margin = np.arange(_STRETCHES + 1)[:, None] * n_bins // _STRETCHES, n_bins // 20
    bins, starts, ends = np.arange(n_bins), edges[:-1], edges[1:]
    scored = (starts <= bins) & (bins < ends)
    hidden = (starts - margin <= bins) & (bins < ends + margin)
    first = np.random.default_rng([seed, 5]).integers(_STRETCHES, size=data.shape[:2])
    repeats = int(np.clip(_ENOUGH_ENTRIES // data.size, 1, _MOST_REPEATS))
    shown, parts = np.empty_like(data), []
    for repeat in range(repeats):
        start, end = repeat / repeats, (repeat + 1) / repeats
        stretch = (first + 3 * repeat) % _STRETCHES
        for rows in row_blocks(data.shape):
            shown[rows] = np.where(hidden[stretch[rows]], np.nan, data[rows])
            yield Progress(start)
        fitted = yield from portion(model.resized({}).fit_task(shown), start, end)
        scoring = residuals(fitted, data, fitted.coefficients_, scored[stretch])
        parts.append(list(vars((yield from portion(scoring, end, end))).values()))
    pooled = Residuals(*np.sum(parts, axis=0))
    if not np.isfinite(explained := pooled.explained("r2", None)):
        raise InputError("There is too little varying data to hide some of it. Use the knee rule.")
    errors = pooled.errors.ravel()
    return HeldOut(fitted, errors * (1 - explained) / (errors.sum() or 1.0))


def held_out_figure(x: Axis, errors: Array, layers: tuple[Layer, ...]) -> Figure:
    """Errors far above that of the mean would flatten the part of the curve that matters."""
    clipped = errors.max() > 1.5 and errors.min() < 1
    y = Axis("1 − R² of hidden entries", limits=(0.0, 1.5) if clipped else None)
    return Figure("Held-out error", x, y, layers, id="held_out_error")
