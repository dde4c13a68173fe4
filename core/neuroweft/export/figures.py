"""Figures as files for print: PDF, SVG or PNG at a journal's column width, from any thread."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from neuroweft.errors import InputError
from neuroweft.export.source import Exportable, shown_figures
from neuroweft.figures.spec import Figure
from neuroweft.files import write_file
from neuroweft.tasks import Progress, Task

FORMATS = ("pdf", "svg", "png")
SINGLE_COLUMN, DOUBLE_COLUMN = 89.0, 183.0
COLUMN_WIDTHS = {"One column": SINGLE_COLUMN, "1.5 columns": 120.0, "Two columns": DOUBLE_COLUMN}
WIDTH_LIMITS = (40.0, 400.0)
"""Widths are in millimetres."""

_UNDATED: dict[str, Any] = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}


def export_figures(
    figures: Figure | Sequence[Figure] | Exportable,
    path: str | Path,
    *,
    width_mm: float | None = None,
    dpi: int = 600,
) -> None:
    """Write one figure, or several as lettered panels, in the format of the path's suffix.

    A result, its findings or a run stands for the figures that the window shows of it. By default
    one figure is a column wide, and several are two columns wide.

    >>> import neuroweft as nw
    >>> from neuroweft.simulate import simulate
    >>> result = nw.analyse(simulate("emg", shape=(20, 6, 10)).trials, nw.Recipe(analysis="fit"))
    >>> nw.export_figures(result, "modules.svg", width_mm=183)
    """
    if not isinstance(figures, Figure | Sequence):
        figures = shown_figures(figures)
    kind = Path(path).suffix.lower().removeprefix(".")
    write_file(path, render_figures(figures, kind, width_mm=width_mm, dpi=dpi))


def export_task(figures: Sequence[Figure], path: Path, *, width_mm: float) -> Task[None]:
    yield Progress(0.0, "Drawing")
    export_figures(figures, path, width_mm=width_mm)


def default_width(figures: Sequence[Figure]) -> float:
    return SINGLE_COLUMN if len(figures) == 1 else DOUBLE_COLUMN


def render_figures(
    figures: Figure | Sequence[Figure], kind: str, *, width_mm: float | None = None, dpi: int = 600
) -> bytes:
    """What ``export_figures`` writes, for the clipboard or a report."""
    # Matplotlib is slow to import, and dialogs need only the constants above.
    from neuroweft.figures.sheet import draw_sheet

    figures = [figures] if isinstance(figures, Figure) else figures
    width_mm = default_width(figures) if width_mm is None else width_mm
    if kind not in FORMATS:
        raise InputError("A figure's file name must end in .pdf, .svg or .png.")
    if not figures:
        raise InputError("There is no figure to export. Run an analysis first.")
    if not WIDTH_LIMITS[0] <= width_mm <= WIDTH_LIMITS[1]:
        raise InputError("A figure's width must be from {:g} to {:g} mm.".format(*WIDTH_LIMITS))
    stream = io.BytesIO()
    sheet = draw_sheet(figures, width_mm)
    sheet.savefig(stream, format=kind, dpi=dpi, metadata=_UNDATED.get(kind))
    return stream.getvalue()
