"""A searchlight's scores, in words and on the scalp."""

from dataclasses import replace

import numpy as np

from neuroweft.analyses.comparing.lineup import Lineup, place_words
from neuroweft.analyses.comparing.pictures import ABOVE_CHANCE
from neuroweft.analyses.comparing.verdicts import Verdicts
from neuroweft.analyses.shared.scalp import Scalp
from neuroweft.figures.spec import Axis, Figure, Image, Points, Tile
from neuroweft.wording import joined

_MOST_MAPS = 5


def scalp_figure(lineup: Lineup, verdicts: Verdicts, head: Scalp) -> Figure:
    """``head`` has a place for each name. All maps have one scale, which is white at chance."""
    chance, count = lineup.mean_chance, len(lineup.names)
    centre = float(np.nanmean(lineup.values)) if chance is None else chance
    leads = np.nan_to_num(lineup.values - centre).reshape(count, -1)
    marks, reach = verdicts.significant(lineup).reshape(count, -1), np.abs(leads).max() or 1.0
    tiles = []
    for point in _shown(lineup, int(leads.max(axis=0).argmax())):
        image, *rest = head.map(leads[:, point])
        assert isinstance(image, Image)
        values = lineup.first.factor * (image.values + centre)
        low, high = lineup.first.factor * (centre + np.array([-reach, reach]))
        x, y = head.places[marks[:, point]].T
        rest += [Points(x, y, ABOVE_CHANCE, "#1c1e21", size=0.45)] * bool(len(x))
        layers = replace(image, values=values, limits=(low, high)), *rest
        best = int(leads[:, point].argmax())
        top = f"{lineup.names[best]} {lineup.words(centre + leads[best, point])}"
        tiles.append(Tile(_point_words(lineup, point) or "Highest", layers, note=top))
    caption = (
        f"On the scalp, white is {'the mean' if chance is None else 'chance'} "
        f"({lineup.words(centre)}), red above it and blue below; the "
        f"darkest are {lineup.lead_words(reach)} away."
    )
    axes = Axis("Left to right"), Axis("Back to front")
    title = f"{lineup.first.title} around each electrode"
    return Figure(title, *axes, (), tiles=tuple(tiles), tiling="maps", caption=caption)


def _shown(lineup: Lineup, best: int) -> list[int]:
    """Points spread along a curve, with the best among them; of anything else, that alone."""
    if not (lineup.continuous and len(lineup.axes) == 1):
        return [best]
    points = np.linspace(0, len(lineup.axes[0].coordinates) - 1, _MOST_MAPS).round()
    points[np.abs(points - best).argmin()] = best
    return sorted({*map(int, points)})


def _point_words(lineup: Lineup, point: int) -> str:
    at = np.unravel_index(point, lineup.values.shape[1:])
    each = zip(lineup.axes, at, strict=True)
    return joined([place_words(axis, axis.coordinates[i], len(at) > 1) for axis, i in each])


def reach_words(lineup: Lineup, verdicts: Verdicts) -> str:
    if not verdicts.above_chance:
        return ""
    count = verdicts.significant(lineup).reshape(len(lineup.names), -1).any(axis=1).sum()
    return f"; {count} of {len(lineup.names)} are above chance, corrected for their number"
