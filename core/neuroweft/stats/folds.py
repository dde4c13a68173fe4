"""From a layout to folds, and to the null hypotheses that go with them."""

from dataclasses import dataclass

import numpy as np

from neuroweft.arrays import Array
from neuroweft.stats import splits
from neuroweft.stats.columns import is_constant_within
from neuroweft.stats.layouts import Layout
from neuroweft.stats.sample import Sample
from neuroweft.stats.settings import DecodingSettings
from neuroweft.stats.shuffling import Shuffling
from neuroweft.stats.significance import LEVEL
from neuroweft.stats.structure.copies import Links
from neuroweft.stats.structure.factors import Factor

_USUAL_FOLDS, _INNER_FOLDS, _CROSSED_FOLDS = 5, 4, 3
_ROOM_FOR_P = 0.03  # a sampled p scatters, so the smallest possible must lie well below 0.05


@dataclass(frozen=True, eq=False)
class Fold:
    """Rows of the trials. ``inner`` deals the training rows into folds; ``None`` is one each."""

    train: Array
    test: Array
    inner: Array | None = None


@dataclass(frozen=True)
class Split:
    """Folds of the trials' rows, the permutations of the sample that go with them, and words."""

    folds: tuple[Fold, ...]
    shuffling: Shuffling
    words: str
    further: tuple[Shuffling, ...] = ()

    def untestable(self, codes: Array) -> Array:
        """The classes that are never tested, or are tested without having been trained on."""
        tested = [code for fold in self.folds for code in np.unique(codes[fold.test])]
        untrained = [np.setdiff1d(codes[fold.test], codes[fold.train]) for fold in self.folds]
        return np.unique(np.concatenate([np.setdiff1d(codes[codes >= 0], tested), *untrained]))


def split_sample(
    sample: Sample, layout: Layout, links: Links, crossed: Factor | None, settings: DecodingSettings
) -> Split:
    """``crossed`` is held out too, so that a test trial shares neither it nor its unit."""
    shuffling = layout.shuffling
    if is_whole := is_constant_within(sample.side, shuffling.units):
        shuffling = shuffling.within(sample.side)

    def folds_of(sides: list[tuple[Array, Array]], numbers: Array) -> tuple[Fold, ...]:
        found, by_row = [], np.argsort(sample.rows)
        for train, test in sides:
            train = by_row[(train & ~links.touching(test))[by_row]]
            if len(train) and test.any():
                inner = splits.merged(splits.renumbered(numbers[train]), _INNER_FOLDS)
                rows = sample.rows[train], np.sort(sample.rows[test])
                found.append(Fold(*rows, inner if layout.related and inner.any() else None))
        return tuple(found)

    apart = not (sample.trains & sample.tests).any() and sample.trains.any() and sample.tests.any()
    if apart and is_whole and not crossed and is_constant_within(sample.side, layout.units):
        numbers = layout.deal(min(layout.most, _USUAL_FOLDS))
        return Split(folds_of([(sample.trains, sample.tests)], numbers), shuffling, sample.sides)

    count = _fold_count(sample, layout, shuffling, settings)
    if crossed and settings.folds == "auto":
        count = min(count, _CROSSED_FOLDS)
    numbers, words = layout.deal(count), layout.words
    sides = [
        (sample.trains & (numbers != number), sample.tests & (numbers == number))
        for number in np.unique(numbers)
    ]
    shuffling = shuffling if layout.blind else shuffling.within(numbers)
    further: tuple[Shuffling, ...] = ()
    if crossed:
        items = crossed.of(sample)
        kinds = sample.codes * (sample.quantity is None)
        fewest = np.unique(kinds[splits.first_rows(items)], return_counts=True)[1].min()
        parts = splits.dealt(items, kinds, int(np.clip(fewest, 2, _CROSSED_FOLDS)), None)
        sides = [
            (train & (parts != part), test & (parts == part))
            for train, test in sides
            for part in np.unique(parts)
        ]
        further = (Shuffling(items, parts, f"between whole values of “{crossed.name}”"),)
        words += f" and of “{crossed.name}”"
    words = f"{sample.sides} Trials were split by {len(sides)}-fold cross-validation, {words}."
    return Split(folds_of(sides, numbers), shuffling, words.strip(), further)


def _fold_count(
    sample: Sample, layout: Layout, shuffling: Shuffling, settings: DecodingSettings
) -> int:
    """As asked, or five; but fewer if only larger folds have enough labellings for a small p."""
    if settings.folds != "auto":
        return min(settings.folds, layout.most)
    most = min(_USUAL_FOLDS, layout.most)
    if layout.blind:
        return most
    if sample.quantity is None and layout.related:  # no fold should lack a class
        units = splits.renumbered(shuffling.units, layout.units)
        units_by_class = np.bincount(sample.codes[splits.first_rows(units)])
        most = min(most, max(2, int(np.median(units_by_class[units_by_class > 0]))))
    smallest = {
        count: shuffling.within(layout.deal(count)).smallest_p(sample.values)
        for count in range(most, 1, -1)
    }
    enough = (n for room in (_ROOM_FOR_P, LEVEL) for n, p in smallest.items() if p < room)
    return next(enough, most)
