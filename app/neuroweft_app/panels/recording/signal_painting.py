"""Draw stacked traces or a raster, as images: their cost then depends on the screen alone."""

import math

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QImage, QPainter, QPalette

from neuroweft.arrays import Array
from neuroweft.data.units import customary_unit
from neuroweft_app.panels.recording.scene import Scene

_MOST_ROWS_AWAY = 1.5
_FILL = 0.9


def paint_signal(painter: QPainter, scene: Scene, palette: QPalette, ratio: float) -> None:
    inks = []
    for row in range(scene.rows.start, scene.rows.stop):
        ink = QColor((palette.highlight() if scene.chosen[row] else palette.text()).color())
        ink.setAlpha(50 if scene.muted[row] else 225)
        inks.append(ink)
    (_paint_traces if scene.traces else _paint_raster)(painter, scene, inks, ratio)


def scale_in_words(scene: Scene) -> str:
    if (traces := scene.traces) is None:
        width = scene.bin_width
        return f"Spikes in bins of {1000 * width:.4g} ms" if width else "A tick for each spike"
    if np.ptp(traces.spreads) or not traces.spreads.any():
        return "Each channel to its own scale"
    return f"{amplitude(scene, traces.spreads[0] / _FILL / scene.gain)} between rows"


def amplitude(scene: Scene, value: float) -> str:
    assert scene.traces is not None
    unit = customary_unit(scene.traces.signal.kind, scene.traces.signal.unit)
    return f"{float(f'{value * unit.factor:.3g}'):g} {unit.name}".strip()


def _paint_traces(painter: QPainter, scene: Scene, inks: list[QColor], ratio: float) -> None:
    assert scene.traces is not None
    low, high = scene.traces.columns(scene.times(ratio), scene.rows)
    height = scene.row_height * ratio
    for row, (lows, highs, ink) in enumerate(zip(low, high, inks, strict=True)):
        if not (present := np.isfinite(lows) & np.isfinite(highs)).any():
            continue
        spread = scene.traces.spreads[scene.rows.start + row]
        spread = spread or highs[present].max() - lows[present].min() or 1
        level, rest = np.median(lows[present] + highs[present]) / 2, 0.5
        if scene.traces.rectified:
            level, rest = 0, (1 + _FILL) / 2
        tops, bottoms = (
            (row + rest + reach.clip(-_MOST_ROWS_AWAY, _MOST_ROWS_AWAY)) * height
            for reach in ((level - np.array([highs, lows])) * (_FILL * scene.gain / spread))
        )
        tops[1:], bottoms[1:] = np.fmin(tops[1:], bottoms[:-1]), np.fmax(bottoms[1:], tops[:-1])
        tops, bottoms = tops - ratio / 2, bottoms + ratio / 2
        first, last = math.floor(tops[present].min()), math.ceil(bottoms[present].max())
        tops[~present] = bottoms[~present] = first
        lines = np.arange(first, last, dtype=np.float32)[:, None]
        cover = np.minimum(lines + 1, bottoms.astype(np.float32))
        cover -= np.maximum(lines, tops.astype(np.float32))
        area = QRectF(0, first / ratio, scene.plot.width(), len(lines) / ratio)
        stamp(painter, area.translated(scene.plot.topLeft()), cover, ink)


def _paint_raster(painter: QPainter, scene: Scene, inks: list[QColor], ratio: float) -> None:
    from neuroweft.io.readers.recording import Spikes
    from neuroweft.io.viewing.signals import spike_counts

    spikes = scene.track.recorded
    assert isinstance(spikes, Spikes)
    counts = spike_counts(spikes, scene.times(), scene.rows, scene.bin_width).astype(np.float32)
    shares = scene.gain * counts / counts.max(axis=1, keepdims=True).clip(1)
    faintest = 0.5 * (counts == 0).mean(axis=1, keepdims=True)  # a lone spike must show
    shades = np.where(counts > 0, faintest + (1 - faintest) * shares, 0)
    height = min(scene.row_height * _FILL, 80)
    for row, (shade, ink) in enumerate(zip(shades, inks, strict=True)):
        top = scene.plot.top() + (row + 0.5) * scene.row_height - height / 2
        area = QRectF(scene.plot.left(), top, scene.plot.width(), round(height * ratio) / ratio)
        stamp(painter, area, shade[None], ink)


def stamp(painter: QPainter, area: QRectF, cover: Array, ink: QColor) -> None:
    """Ink the area, as fully as (line, column) ``cover`` says."""
    pixels = (cover.clip(0, 1) * ink.alpha()).astype(np.uint32, order="C")
    pixels <<= 24
    pixels |= ink.rgb() & 0xFFFFFF
    lines, columns = pixels.shape
    painter.drawImage(area, QImage(pixels.data, columns, lines, QImage.Format.Format_ARGB32))
