"""A searchlight's scores, in words and on the scalp."""

from dataclasses import replace

import numpy as np

from neuroweft.analyses.comparing.lineup import Lineup, place_words
from neuroweft.analyses.comparing.pictures import ABOVE_CHANCE, coloured
from neuroweft.analyses.comparing.verdicts import Verdicts
from neuroweft.analyses.shared.scalp import Scalp
from neuroweft.figures.spec import Axis, Figure, Image, Points
from neuroweft.wording import joined


def scalp_figure(lineup: Lineup, verdicts: Verdicts, head: Scalp) -> Figure:
    """``head`` has a place for each name. Of a curve or a matrix, it shows the best point."""
    _, *at = np.unravel_index(np.nanargmax(lineup.values), lineup.values.shape)
    everywhere = np.arange(len(lineup.names)), *map(np.asarray, at)
    values, marked = lineup.values[everywhere], verdicts.significant(lineup)[everywhere]
    image, *rest = head.map(np.where(np.isnan(values), np.nanmean(values), values))
    assert isinstance(image, Image)
    layers = [coloured(lineup, replace(image, limits=None), values), *rest]
    if marked.any():
        x, y = head.places[marked].T
        layers.append(Points(x, y, ABOVE_CHANCE, "#d55e00", size=0.55))
    places = [
        place_words(a, a.coordinates[i], len(at) > 1) for a, i in zip(lineup.axes, at, strict=True)
    ]
    title = f"Searchlight at {joined(places)}" if at else "Searchlight"
    axes = Axis("Left to right", hidden=True), Axis("Back to front", hidden=True)
    return Figure(title, *axes, tuple(layers), "searchlight")


def reach_words(lineup: Lineup, verdicts: Verdicts) -> str:
    if not verdicts.above_chance:
        return ""
    count = verdicts.significant(lineup).reshape(len(lineup.names), -1).any(axis=1).sum()
    return f"; {count} of {len(lineup.names)} are above chance, corrected for their number"
