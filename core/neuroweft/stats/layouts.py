"""Which trials are related, and so stay on one side of a split and are permuted together."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from neuroweft.arrays import Array
from neuroweft.findings import Caveat
from neuroweft.stats import splits
from neuroweft.stats.sample import Sample
from neuroweft.stats.shuffling import Shuffling
from neuroweft.stats.structure import wording
from neuroweft.stats.structure.copies import Links
from neuroweft.stats.structure.groups import Grouping

_BLOCKS = 20


@dataclass(frozen=True)
class Layout:
    """``deal(n)`` numbers each trial's fold, for ``n`` up to ``most``, keeping ``units`` whole.

    shuffling : what is exchangeable, before the folds narrow it further
    words : how the trials are split; follows "5-fold cross-validation"
    scarcity : what there is too little of, should the labels allow too few arrangements
    further : other null hypotheses that a result must beat too
    ordered : whether the order of the trials decided what is permuted
    blind : whether the folds owe nothing to the labels, which may then be permuted across them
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
    blind: bool = False

    @property
    def related(self) -> bool:
        return bool(self.units.max() + 1 < len(self.units))

    def noting(self, *caveats: Caveat) -> "Layout":
        return replace(self, caveats=(*self.caveats, *caveats))


def unordered(sample: Sample, grouping: Grouping, links: Links, seed: list[int]) -> Layout:
    """For labels that could as well have come in any order."""
    held_out, whole, each = grouping.held_out, grouping.whole, np.arange(len(sample.rows))
    groups = splits.renumbered(sample.groups)
    nested = splits.renumbered(groups, whole.of(sample)) if whole else each
    families, alone = links.families(nested), splits.as_they_come(nested)
    # Linked trials with one label are one trial to the test; others stay together in the split.
    mixed = splits.varies_within(sample.codes, families)
    shared = links.touching(each >= 0)
    permuted = alone
    if shared.any() and (~mixed[shared]).mean() >= 0.9:
        permuted = splits.as_they_come(np.where(mixed, alone + len(each), families))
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
        blocks, words = splits.merged(each, _BLOCKS), "holding out contiguous blocks"
        deal_blocks = partial(np.remainder, blocks)
        return Layout(blocks, deal_blocks, int(blocks.max()) + 1, shuffling, words, scarcity)
    else:
        units, kinds = families, splits.renumbered(kinds, sample.side)
        spread = ", with every class spread evenly over the folds" * (sample.quantity is None)
        words = f"shuffled{spread}"

    def deal(n_folds: int) -> Array:
        return splits.dealt(units, kinds, n_folds, np.random.default_rng(seed))

    return Layout(units, deal, int(units.max()) + 1, shuffling, words, scarcity)


def in_stretches(layout: Layout, units: Array, *, keep_units: bool = False) -> Layout:
    blocks = splits.merged(units, _BLOCKS)
    return replace(
        layout,
        units=layout.units if keep_units else blocks,
        deal=partial(splits.merged, blocks),
        most=int(blocks.max()) + 1,
        words="holding out contiguous stretches" + f" and {layout.words}" * keep_units,
    )
