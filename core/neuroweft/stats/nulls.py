"""What a result has to beat: the null hypotheses, and the score of the design alone."""

import numpy as np

from neuroweft.findings import Caveat
from neuroweft.stats import splits
from neuroweft.stats.evidence import means_by
from neuroweft.stats.folds import Split
from neuroweft.stats.layouts import Layout
from neuroweft.stats.sample import Sample
from neuroweft.stats.shuffling import Mirroring, Renaming, Rotation, Shuffling
from neuroweft.stats.significance import LEVEL
from neuroweft.stats.structure import wording
from neuroweft.stats.structure.groups import Grouping


def nulls_of(
    sample: Sample, grouping: Grouping, layout: Layout, split: Split, confounded: bool
) -> tuple[tuple[Shuffling, ...], list[Caveat]]:
    """With subjects held out, the question is whether they share a code."""
    nulls, doubts, people = [split.shuffling, *layout.further], [], grouping.held_out
    if people and grouping.own_codes:
        kind = Renaming if sample.quantity is None else Mirroring
        what = "the class names" if sample.quantity is None else "its sign"
        words = f"by changing {what} per whole “{people.name}”"
        renaming = kind(np.arange(len(sample.rows)), people.of(sample), words)
        if renaming.smallest_p(sample.values) >= LEVEL:
            doubts.append(wording.these_only(people, len(np.unique(sample.groups))))
        elif layout.ordered or grouping.uneven or grouping.walls.telling or confounded:
            nulls.insert(0, renaming)
        else:
            nulls[0] = renaming
    if max(null.smallest_p(sample.values) for null in nulls) >= LEVEL:
        return (), [layout.scarcity]
    for null in split.further:
        if null.smallest_p(sample.values) >= LEVEL:
            return (), [wording.too_few(grouping.crossed, int(null.units.max()) + 1)]
    return (*nulls, *split.further), doubts


def floor_of(sample: Sample, grouping: Grouping, layout: Layout) -> float:
    """The score of guessing from the columns and the trend that go with the label."""
    keys = [each.of(sample) for each in grouping.walls.telling]
    if isinstance(layout.shuffling, Rotation):
        groups = sample.groups * bool(grouping.held_out and not grouping.held_out.pure)
        keys.append((3 * splits.places_within(splits.runs_of(groups))).astype(int))
    parts = splits.renumbered(sample.rows * 0, *keys)
    if sample.quantity is not None:
        return float(means_by(sample.signs, parts)[parts].var() / sample.signs.var())
    codes = splits.renumbered(sample.codes)
    shares = np.zeros((parts.max() + 1, codes.max() + 1))
    np.add.at(shares, (parts, codes), 1 / np.bincount(codes)[codes])
    return float(shares.max(axis=1).sum() / shares.shape[1])
