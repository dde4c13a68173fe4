"""The layout for labels that follow the order of the trials, as slow drift does too."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from neuroweft.arrays import Array
from neuroweft.stats import splits
from neuroweft.stats.columns import is_constant_within
from neuroweft.stats.evidence import LIKELY, POSSIBLE, dependence, means_by
from neuroweft.stats.layouts import Layout, in_stretches, unordered
from neuroweft.stats.sample import Sample
from neuroweft.stats.shuffling import Rotation, Shuffling
from neuroweft.stats.significance import LEVEL
from neuroweft.stats.structure import drift, wording
from neuroweft.stats.structure.copies import Links
from neuroweft.stats.structure.groups import Grouping
from neuroweft.stats.structure.order import course_of

_STRETCHES, _SHORTEST_STRETCH = 5, 10
_BLOCK_COUNTS, _SHORTEST_BLOCK = (40, 20), 5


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
    layout = unordered(sample, grouping, links, seed)
    units, held_out = layout.shuffling.units, grouping.held_out
    if held_out and held_out.pure and held_out.role == "people":
        return layout
    rows, groups = splits.first_rows(units), layout.shuffling.strata
    cells = splits.renumbered(groups, sample.conditions)[rows]
    if is_quantity := sample.quantity is not None:
        cells = splits.renumbered(groups[rows], splits.quantiles(sample.signs[rows, 0], 5))
    labels = sample.codes[rows], sample.signs[rows]
    groups = splits.runs_of(groups[rows])
    trials = _Sequence(units, *labels, means_by(activity, units), groups, cells, is_quantity)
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


def _slow(layout: Layout, trials: _Sequence, grouping: Grouping) -> Layout:
    """Rotation within short stretches keeps a trend where it is, such as a falling hit rate."""
    units, groups = trials.units, trials.groups
    sizes = np.bincount(groups)[groups]
    places = np.arange(len(groups)) - splits.first_rows(groups)[groups]
    parts = places * np.clip(sizes // _SHORTEST_STRETCH, 1, _STRETCHES) // sizes
    if not groups.any():
        layout = in_stretches(layout, units, keep_units=grouping.held_out is not None)
        parts = layout.deal(min(_STRETCHES, int(parts.max()) + 1))[splits.first_rows(units)]
        if not (trials.is_quantity or splits.trains_every_class(trials.codes, parts)):
            layout = _class_by_class(layout, trials, grouping)
        elif not grouping.held_out:
            layout = _in_short_blocks(layout, trials)
    strata = splits.renumbered(groups, parts)[units]
    rotation = Rotation(units, strata, "by rotating them within stretches of trials")
    layout = replace(layout, shuffling=rotation, scarcity=wording.FEW_BLOCKS, ordered=True)
    return layout.noting(wording.slow_label(stretches=not groups.any()))


def _in_short_blocks(layout: Layout, trials: _Sequence) -> Layout:
    """If the label soon forgets its past, each fold takes blocks from all over the recording.

    A decoder then need not predict a part of the drift that it has never seen.
    """
    each = np.arange(len(trials.codes))
    for count in (count for count in _BLOCK_COUNTS if len(each) >= _SHORTEST_BLOCK * count):
        blocks, one = splits.merged(each, count), np.zeros(count, int)
        if dependence(means_by(trials.signs, blocks), one, one) < POSSIBLE:
            units = blocks[trials.units]
            words = f"holding out contiguous blocks of about {round(len(units) / count)} trials"
            deal = partial(np.remainder, units)
            return replace(layout, units=units, deal=deal, most=count, words=words, blind=True)
    return layout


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
        return in_stretches(layout, trials.units, keep_units=grouping.held_out is not None)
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
    classes = splits.renumbered(trials.codes)
    by_class = means_by(places[:, None], classes)[classes]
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
