"""Whether gaps or the import's scaling follow the label, and so have to be evened out."""

from dataclasses import replace

import numpy as np

from neuroweft.arrays import Array
from neuroweft.data.trials import Trials
from neuroweft.stats import columns, splits
from neuroweft.stats.design import Design
from neuroweft.stats.shuffling import Shuffling
from neuroweft.stats.structure import wording
from neuroweft.stats.structure.gaps import telling_gaps
from neuroweft.stats.structure.groups import Grouping
from neuroweft.stats.structure.sketch import Sketch

_GAP_PERMUTATIONS = 40


def with_data_evened(design: Design, trials: Trials, sketch: Sketch, grouping: Grouping) -> Design:
    def classes_of(values: Array) -> Array:
        return values if design.classes else splits.quantiles(values, 3)

    def permuted() -> list[Array]:
        free = Shuffling(np.arange(len(labels)), np.zeros(len(labels), int), "")
        null, rng = design.shuffling if design.nulls else free, np.random.default_rng(0)
        return [classes_of(each) for each in null.draw(labels, _GAP_PERMUTATIONS, rng)]

    labels = design.values[design.used]
    if gaps := telling_gaps(sketch, design.used, classes_of(labels), permuted):
        design = replace(design, gaps=gaps, caveats=(*design.caveats, wording.GAPS))
    if _scaling_follows_label(trials, design, grouping, classes_of(labels)):
        design = replace(design, rescales=True, caveats=(*design.caveats, wording.UNSCALED))
    return design


def _scaling_follows_label(
    trials: Trials, design: Design, grouping: Grouping, classes: Array
) -> bool:
    """People may be scaled each on their own, as is usual, so long as they are held out."""
    if trials.peaks is None:
        return False
    sets = np.unique(trials.peaks[design.used], axis=0, return_inverse=True)[1].ravel()
    held_out = grouping.held_out
    if (
        held_out
        and held_out.role == "people"
        and columns.is_constant_within(design.units[design.used], sets)
    ):
        return False
    pairs = splits.renumbered(sets, classes).max() + 1
    return bool(sets.any() and pairs < 0.75 * (sets.max() + 1) * len(np.unique(classes)))
