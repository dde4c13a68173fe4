"""Which trials are related, and so stay on one side of a split and are permuted together."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from neuroweft.arrays import Array
from neuroweft.decoding import splits
from neuroweft.decoding.columns import is_constant_within
from neuroweft.decoding.sample import Sample
from neuroweft.decoding.shuffling import Shuffling

_BLOCKS = 20


@dataclass(frozen=True)
class Layout:
    """``deal(n)`` numbers each trial's fold, for ``n`` up to ``most``, keeping ``units`` whole.

    shuffling : what is exchangeable, before the folds narrow it further
    words : how the trials are split; follows "5-fold cross-validation"
    """

    units: Array
    deal: Callable[[int], Array]
    most: int
    shuffling: Shuffling
    words: str
    caveat: str = ""

    @property
    def related(self) -> bool:
        return bool(self.units.max() + 1 < len(self.units))


def lay_out(sample: Sample, seed: list[int]) -> Layout:
    if sample.group is not None:
        return _by_group(sample, seed)
    if sample.quantity is not None:
        return _by_blocks(sample) if _wanders(sample.quantity) else _by_trial(sample, seed)
    return _by_runs(sample) if _has_many_runs(sample) else _by_trial(sample, seed)


def _by_group(sample: Sample, seed: list[int]) -> Layout:
    groups, each = splits.renumbered(sample.groups), np.arange(len(sample.rows))
    kinds = nothing = np.zeros_like(groups)
    name = f"“{sample.group}”"
    if is_constant_within(sample.codes, groups):
        shuffling = Shuffling(groups, nothing, f"between whole values of {name}")
        kinds = sample.codes if sample.quantity is None else nothing
    elif sample.quantity is not None and _wanders(sample.quantity, groups):
        shuffling = Shuffling(each, groups, f"by rotation within each {name}", slide=True)
    elif _are_in_runs_within(sample.codes, groups):
        runs = splits.runs_of(sample.codes, groups)
        shuffling = Shuffling(runs, groups, f"between whole runs within each {name}")
    else:
        shuffling = Shuffling(each, groups, f"between trials within each {name}")
    words = f"holding out whole values of {name}"
    return Layout(groups, _dealer(groups, kinds, seed), int(groups.max()) + 1, shuffling, words)


def _by_runs(sample: Sample) -> Layout:
    runs, stretches = splits.runs_of(sample.codes), splits.stretches(sample.codes)
    shuffling = Shuffling(runs, np.zeros_like(runs), "between whole runs")
    reason = "because the labels come in runs"
    if most := int(stretches.max()):
        words = f"holding out contiguous stretches with a whole run of every class, {reason}"
        return Layout(runs, partial(splits.merged, stretches), most + 1, shuffling, words)
    most = int(np.bincount(sample.codes[splits.first_rows(runs)]).max())
    deal = partial(splits.dealt, runs, sample.codes, rng=None)
    return Layout(runs, deal, most, shuffling, f"holding out whole runs, {reason}")


def _by_blocks(sample: Sample) -> Layout:
    each = np.arange(len(sample.rows))
    blocks = splits.merged(each, _BLOCKS)
    shuffling = Shuffling(each, np.zeros_like(each), "by rotation", slide=True)
    words = "holding out contiguous stretches, because the label changes slowly from trial to trial"
    return Layout(blocks, partial(splits.merged, blocks), int(blocks.max()) + 1, shuffling, words)


def _by_trial(sample: Sample, seed: list[int]) -> Layout:
    each = np.arange(len(sample.rows))
    shuffling = Shuffling(each, np.zeros_like(each), "between trials")
    if sample.quantity is not None:
        kinds, words, in_order = sample.side, "shuffled", _is_sorted(sample.quantity)
    else:
        kinds = splits.renumbered(sample.codes, sample.side)
        words = "shuffled, with every class spread evenly over the folds"
        in_order = splits.comes_in_runs(sample.codes) or _is_sorted(sample.codes)
    caveat = (
        "The trials appear sorted by label, so they were shuffled. If they were also recorded in "
        "this order, no split can tell the label from slow drift."
    )
    return Layout(each, _dealer(each, kinds, seed), len(each), shuffling, words, caveat * in_order)


def _dealer(units: Array, kinds: Array, seed: list[int]) -> Callable[[int], Array]:
    return lambda n_folds: splits.dealt(units, kinds, n_folds, np.random.default_rng(seed))


def _has_many_runs(sample: Sample) -> bool:
    """Runs, and about three or more for each class; fewer may be a file that was merely sorted."""
    per_class = np.bincount(sample.codes[splits.first_rows(splits.runs_of(sample.codes))])
    return splits.comes_in_runs(sample.codes) and float(np.median(per_class[per_class > 0])) >= 3


def _are_in_runs_within(codes: Array, groups: Array) -> bool:
    """Judged against shuffling within groups, whose classes may differ."""
    shuffled = sum(splits.runs_if_shuffled(codes[groups == g]) for g in range(groups.max() + 1))
    return bool(splits.runs_of(codes, groups)[-1] + 1 < shuffled / 2)


def _is_sorted(values: Array) -> bool:
    steps = np.diff(values)
    return bool((steps >= 0).all() or (steps <= 0).all())


def _wanders(quantity: Array, groups: Array | None = None) -> bool:
    """Whether each trial's value is clearly like that of the trial before."""
    if _is_sorted(quantity):
        return False
    groups = np.zeros(len(quantity), int) if groups is None else groups
    centred = quantity - (np.bincount(groups, quantity) / np.bincount(groups))[groups]
    correlation = centred[1:] @ centred[:-1] / (centred @ centred)
    return bool(correlation > max(0.2, 3 / np.sqrt(len(quantity))))
