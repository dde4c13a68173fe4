"""Which trials are related, and so stay on one side of a split and are permuted together."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from neuroweft.arrays import Array
from neuroweft.findings import Caveat
from neuroweft.stats import splits
from neuroweft.stats.columns import is_constant_within
from neuroweft.stats.evidence import LIKELY, dependence, means_by
from neuroweft.stats.sample import Sample
from neuroweft.stats.shuffling import Rotation, Shuffling
from neuroweft.stats.significance import LEVEL
from neuroweft.stats.structure import drift, wording
from neuroweft.stats.structure.copies import Links
from neuroweft.stats.structure.groups import Grouping
from neuroweft.stats.structure.order import course_of

_BLOCKS, _STRETCHES, _SHORTEST_STRETCH = 20, 5, 10


@dataclass(frozen=True)
class Layout:
    """``deal(n)`` numbers each trial's fold, for ``n`` up to ``most``, keeping ``units`` whole.

    shuffling : what is exchangeable, before the folds narrow it further
    words : how the trials are split; follows "5-fold cross-validation"
    scarcity : what there is too little of, should the labels allow too few arrangements
    further : other null hypotheses that a result must beat too
    ordered : whether the order of the trials decided what is permuted
    """

    units: Array
    deal: Callable[[int], Array]
    most: int
    shuffling: Shuffling
    words: str
    scarcity: Caveat
    caveats: tuple[Caveat, ...] = ()
    further: tuple[Shuffling, ...] = ()
    ordered: bool = False

    @property
    def related(self) -> bool:
        return bool(self.units.max() + 1 < len(self.units))

    def noting(self, *caveats: Caveat) -> "Layout":
        return replace(self, caveats=(*self.caveats, *caveats))


@dataclass(frozen=True)
class _Sequence:
    """The units that are permuted whole, in recorded order. Arrays have an entry for each.

    units : the unit of each trial
    groups : what is held out, if the label changes within it
    cells : the conditions, within which the activity would be alike but for drift
    """

    units: Array
    codes: Array
    signs: Array
    activity: Array
    groups: Array
    cells: Array
    is_quantity: bool

    @property
    def runs(self) -> Array:
        return self.groups if self.is_quantity else splits.runs_of(self.codes, self.groups)


def lay_out(
    sample: Sample, grouping: Grouping, activity: Array, links: Links, seed: list[int]
) -> Layout:
    """The sample is in recorded order, group after group, and the other arrays are of its rows."""
    layout = _unordered(sample, grouping, links, seed)
    units, held_out = layout.shuffling.units, grouping.held_out
    if held_out and held_out.pure and held_out.role == "people":
        return layout
    rows, groups = splits.first_rows(units), layout.shuffling.strata
    cells = splits.renumbered(groups, sample.conditions)[rows]
    if is_quantity := sample.quantity is not None:
        cells = splits.renumbered(groups[rows], splits.quantiles(sample.signs[rows, 0], 5))
    trials = _Sequence(
        units, sample.codes[rows], sample.signs[rows], means_by(activity, units),
        splits.runs_of(groups[rows]), cells, is_quantity,
    )  # fmt: skip
    wanders = dependence(trials.activity, cells, trials.groups) > LIKELY
    course = course_of(trials.signs, trials.codes, is_quantity, trials.groups, wanders)
    # Files lie in the order of their names, which means something only if the data says so.
    if course == "random" or (len(rows) < len(units) and not wanders):
        return layout
    if course == "slow":
        ordered = _slow(layout, trials, grouping)
    else:
        ordered = _in_blocks(layout, trials, grouping)
    if not sample.interleaved or not ordered.ordered:
        return ordered
    return layout.noting(wording.TAKEN_AS_INTERLEAVED)


def _unordered(sample: Sample, grouping: Grouping, links: Links, seed: list[int]) -> Layout:
    """For labels that could as well have come in any order."""
    held_out, whole, each = grouping.held_out, grouping.whole, np.arange(len(sample.rows))
    groups = splits.renumbered(sample.groups)
    nested = splits.renumbered(groups, whole.of(sample)) if whole else each
    families, alone = links.families(nested), splits.as_they_come(nested)
    # Linked trials with one label are one trial to the test; others stay together in the split.
    mixed = np.bincount(
        families, sample.codes != sample.codes[splits.first_rows(families)][families]
    )
    shared = links.touching(each >= 0)
    permuted = alone
    if shared.any() and (mixed[families][shared] == 0).mean() >= 0.9:
        permuted = splits.as_they_come(np.where(mixed[families] > 0, alone + len(each), families))
    things = f"whole values of “{whole.name}”" if whole else "trials"
    if permuted is not alone and not whole:
        things = "whole sets of trials that share data"
    outer = held_out is not None and not held_out.pure
    strata = groups if outer else np.zeros_like(each)
    shuffling = Shuffling(permuted, strata, f"between {things}")
    kinds = np.zeros_like(each) if sample.quantity is not None or outer else sample.codes
    scarcity = wording.too_few(whole or (held_out if outer else None), int(permuted.max()) + 1)
    if held_out:
        units, words = groups, f"holding out whole values of “{held_out.name}”"
    elif permuted is alone and np.bincount(families).max() > len(each) / 10 and shared.any():
        return _in_stretches(Layout(each, np.asarray, 0, shuffling, "", scarcity), each)
    else:
        units, kinds = families, splits.renumbered(kinds, sample.side)
        spread = ", with every class spread evenly over the folds" * (sample.quantity is None)
        words = f"shuffled{spread}"

    def deal(n_folds: int) -> Array:
        return splits.dealt(units, kinds, n_folds, np.random.default_rng(seed))

    return Layout(units, deal, int(units.max()) + 1, shuffling, words, scarcity)


def _in_stretches(layout: Layout, units: Array, *, keep_units: bool = False) -> Layout:
    blocks = splits.merged(units, _BLOCKS)
    return replace(
        layout,
        units=layout.units if keep_units else blocks,
        deal=partial(splits.merged, blocks),
        most=int(blocks.max()) + 1,
        words="holding out contiguous stretches" + f" and {layout.words}" * keep_units,
    )


def _slow(layout: Layout, trials: _Sequence, grouping: Grouping) -> Layout:
    """Rotation within short stretches keeps a trend where it is, such as a falling hit rate."""
    units, groups = trials.units, trials.groups
    sizes = np.bincount(groups)[groups]
    places = np.arange(len(groups)) - splits.first_rows(groups)[groups]
    parts = places * np.clip(sizes // _SHORTEST_STRETCH, 1, _STRETCHES) // sizes
    if not groups.any():
        layout = _in_stretches(layout, units, keep_units=grouping.held_out is not None)
        parts = layout.deal(min(_STRETCHES, int(parts.max()) + 1))[splits.first_rows(units)]
        if not (trials.is_quantity or splits.trains_every_class(trials.codes, parts)):
            layout = _class_by_class(layout, trials, grouping)
    strata = splits.renumbered(groups, parts)[units]
    rotation = Rotation(units, strata, "by rotating them within stretches of trials")
    layout = replace(layout, shuffling=rotation, scarcity=wording.FEW_BLOCKS, ordered=True)
    return layout.noting(wording.slow_label(stretches=not groups.any()))


def _class_by_class(layout: Layout, trials: _Sequence, grouping: Grouping) -> Layout:
    """For a class that lies within one stretch, and would never be both trained and tested on."""
    parts = np.zeros_like(trials.codes)
    for code in np.unique(trials.codes):
        members = trials.codes == code
        parts[members] = splits.merged(np.arange(members.sum()), _STRETCHES)
    units = splits.renumbered(trials.codes, parts)[trials.units]
    return replace(
        layout,
        units=layout.units if grouping.held_out else units,
        deal=partial(splits.merged, parts[trials.units]),
        most=int(parts.max()) + 1,
        words="holding out a contiguous stretch of each class",
    )


def _in_blocks(layout: Layout, trials: _Sequence, grouping: Grouping) -> Layout:
    """Whole blocks if they are many. A few may be a file that was merely sorted."""
    runs, groups, units = trials.runs, trials.groups, trials.units
    codes = trials.codes[splits.first_rows(runs)]
    by_class = np.unique(codes, return_counts=True)[1]
    shuffling = Shuffling(runs[units], groups[units], "between whole blocks")
    blocked = replace(layout, shuffling=shuffling, scarcity=wording.FEW_BLOCKS, ordered=True)
    if not groups.any():
        blocked = _blocks_held_out(blocked, trials, grouping)
    halves = shuffling.within(blocked.deal(2))
    many = np.median(by_class) >= 3 and halves.smallest_p(codes[runs][units]) < LEVEL
    if (many and not trials.is_quantity) or drift.drifts(trials.activity, trials.cells, runs):
        blocked = blocked.noting(wording.BLOCKS)
    else:
        blocked = layout.noting(wording.MERELY_SORTED)
    return _against_shared_drift(blocked, trials) if groups.any() else blocked


def _blocks_held_out(layout: Layout, trials: _Sequence, grouping: Grouping) -> Layout:
    if trials.is_quantity:
        return _in_stretches(layout, trials.units, keep_units=grouping.held_out is not None)
    runs, stretches = trials.runs[trials.units], splits.stretches(trials.codes)[trials.units]
    by_class = np.unique(trials.codes[splits.first_rows(trials.runs)], return_counts=True)[1]
    layout = replace(layout, units=layout.units if grouping.held_out else runs)
    if most := int(stretches.max()):
        words = "holding out contiguous stretches with a whole block of every class"
        return replace(layout, deal=partial(splits.merged, stretches), most=most + 1, words=words)
    if (by_class > 1).sum() < 2 or np.median(by_class) < 2:
        return _class_by_class(layout, trials, grouping)
    deal = partial(splits.dealt, runs, trials.codes[trials.units], rng=None)
    return replace(layout, deal=deal, most=int(by_class.max()), words="holding out whole blocks")


def _against_shared_drift(layout: Layout, trials: _Sequence) -> Layout:
    """If every group has its blocks in one order, a drift that they share looks like the label."""
    runs, groups = trials.runs, trials.groups
    turns = runs - runs[splits.first_rows(groups)][groups]
    same_order = is_constant_within(trials.codes, turns)
    places = splits.places_within(groups)
    by_class = means_by(places[:, None], splits.renumbered(trials.codes))[
        splits.renumbered(trials.codes)
    ]
    if not (same_order or by_class.var() > 0.1 * places.var()):
        return layout
    if not drift.drifts_alike(trials.activity, trials.codes, runs, groups):
        return layout
    turns = (turns if same_order else np.zeros_like(turns))[trials.units]
    alike = Shuffling(turns, np.zeros_like(turns), "between whole blocks, alike in every group")
    caveats = tuple(each for each in layout.caveats if each is not wording.MERELY_SORTED)
    return replace(
        layout,
        further=(alike,),
        scarcity=wording.SAME_ORDER,
        caveats=caveats,
        ordered=True,
    )
