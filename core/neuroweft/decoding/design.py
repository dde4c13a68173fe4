"""The design of a test: what is decoded, which trials are held out together, what is permuted."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from neuroweft.arrays import Array
from neuroweft.decoding import columns, splits
from neuroweft.decoding.layouts import Layout, lay_out
from neuroweft.decoding.sample import Sample, take_sample
from neuroweft.decoding.settings import DecodingSettings
from neuroweft.decoding.shuffling import Shuffling
from neuroweft.errors import InputError
from neuroweft.figures import palette
from neuroweft.trials import Trials
from neuroweft.wording import counted, listed

_USUAL_FOLDS = 5
_INNER_FOLDS = 4
_ROOM_FOR_P = 0.03  # a sampled p scatters, so the smallest possible must lie well below 0.05


@dataclass(frozen=True, eq=False)
class Fold:
    """Rows of the trials. ``inner`` deals the training rows into folds; ``None`` is one each."""

    train: Array
    test: Array
    inner: Array | None = None


@dataclass(frozen=True)
class Design:
    """Every array has one entry per trial, and rows are those of the trials.

    values : class numbers, or the quantity; meaningless for trials that are in no fold
    classes, colours : for each class number; none for a quantity
    units : what is held out whole, numbered: the group, the run or the trial itself
    used : the rows that take part
    groups : the names of the units, if they are the values of the column ``group``
    split : a sentence on how the trials were split
    notes : sentences on what was left out, and on what this design cannot show
    """

    label: str
    values: Array
    classes: tuple[str, ...]
    colours: tuple[str, ...]
    folds: tuple[Fold, ...]
    units: Array
    used: Array
    shuffling: Shuffling
    split: str
    group: str | None = None
    groups: tuple[str, ...] = ()
    confounds: Array | None = None
    notes: tuple[str, ...] = ()
    random_state: int = 0

    @property
    def class_label(self) -> str | None:
        """The label, unless it is a quantity."""
        return self.label if self.classes else None

    @property
    def chance(self) -> float:
        """The balanced accuracy of guessing, or the R² of always giving the mean."""
        return 1 / len(self.classes) if self.classes else 0.0

    @cached_property
    def tested(self) -> Array:
        """The rows that are scored, fold after fold: the order of all predictions."""
        return np.concatenate([fold.test for fold in self.folds])

    @property
    def fold_numbers(self) -> Array:
        """The fold of each of the ``tested`` rows."""
        return np.repeat(np.arange(len(self.folds)), [len(fold.test) for fold in self.folds])

    def permuted(self, count: int) -> Array:
        """(labelling, trial): ``values`` under the null; fewer if there are no more."""
        kind = np.min_scalar_type(-len(self.classes)) if self.classes else float
        rng = np.random.default_rng([self.random_state, 1])
        drawn = self.shuffling.draw(self.values[self.used].astype(kind), count, rng)
        labellings = np.zeros((len(drawn), len(self.values)), kind)
        labellings[:, self.used] = drawn
        return labellings


def make_design(trials: Trials, settings: DecodingSettings, random_state: int = 0) -> Design:
    """Honest folds and permutations for these trials, or an error that says why there are none."""
    label = _checked_label(trials, settings)
    automatic = settings.group == "auto"
    groups = [*columns.group_candidates(trials, label), None] if automatic else [settings.group]
    warnings: list[str] = []
    for group in groups:
        sample = take_sample(trials, settings, label, group)
        sample = replace(sample, notes=(*warnings, *sample.notes))
        if design := _design(trials, settings, label, sample, random_state):
            return design
        cause = (
            f"“{group}” cannot be held out: fewer than two classes of “{label}” would be on both "
            "sides of a split."
        )
        warnings = warnings or [f"{cause} The result may reflect “{group}” instead."]
    if group is not None:
        raise InputError(f"{cause} Hold out another column, or none.")
    raise InputError(
        f"There are too few trials to both train and test on “{label}”. At least two classes "
        "need a trial on each side of a split, and a quantity needs four values to train on."
    )


def _checked_label(trials: Trials, settings: DecodingSettings) -> str:
    label = settings.label or columns.suggest_label(trials) or next(iter(trials.table), None)
    if label is None:
        raise InputError("The trials have no labels. Import them with a column of conditions.")
    if reason := columns.label_obstacle(trials, label) or columns.decoder_obstacle(
        trials, settings.changed(label=label), settings.decoder
    ):
        raise InputError(reason)
    if label in (settings.group, settings.across, *settings.confounds):
        raise InputError(
            f"“{label}” is the label, so it cannot also be held out, regressed out or generalized "
            "across. Choose another column for that."
        )
    return label


def _design(
    trials: Trials, settings: DecodingSettings, label: str, sample: Sample, random_state: int
) -> Design | None:
    """Split the sample, and again without any class that the split could not test."""
    names = trials.classes(label)[1]
    while len(np.unique(sample.codes)) > 1:
        layout = lay_out(sample, [random_state, 0])
        folds, shuffling, split = _split(sample, layout, settings)
        if sample.quantity is not None:
            if not folds or min(len(fold.train) for fold in folds) < 4:
                return None
            break
        if not len(untestable := _untestable(sample.codes, folds)):
            break
        lost = np.isin(sample.codes, untestable)
        note = (
            f"We left out the {counted(lost.sum(), 'trial')} of class "
            f"{listed([names[code] for code in untestable], most=None)}, too few to both train and "
            "test on."
        )
        sample = sample.keeping(~lost, note)
    else:
        return None

    def spread(entries: Array) -> Array:
        everyone = np.full(len(trials), -1, entries.dtype)
        everyone[sample.rows] = entries
        return everyone

    present, codes = np.unique(sample.codes, return_inverse=True)
    classes = present if sample.quantity is None else present[:0]
    colours = palette.colours(len(names)) if sample.quantity is None else ()
    group_names = trials.classes(sample.group)[1] if sample.group else ()
    doubts = layout.caveat, _doubt_about_p(shuffling.smallest_p(codes), settings.permutations)
    return Design(
        label=label,
        values=spread(codes if sample.quantity is None else sample.quantity),
        classes=tuple(names[code] for code in classes),
        colours=tuple(colours[code] for code in classes),
        folds=tuple(Fold(sample.rows[f.train], sample.rows[f.test], f.inner) for f in folds),
        units=spread(layout.units),
        used=sample.rows,
        shuffling=shuffling,
        split=split,
        group=sample.group,
        groups=tuple(group_names[code] for code in np.unique(sample.groups) if sample.group),
        confounds=columns.confound_matrix(trials, settings.confounds),
        notes=(*sample.notes, *filter(None, doubts)),
        random_state=random_state,
    )


def _split(
    sample: Sample, layout: Layout, settings: DecodingSettings
) -> tuple[list[Fold], Shuffling, str]:
    """Folds of the sample's own rows, the permutations that go with them, and both in words."""
    shuffling = layout.shuffling
    if is_whole := columns.is_constant_within(sample.side, shuffling.units):
        shuffling = shuffling.within(sample.side)

    def fold(train: Array, test: Array, numbers: Array) -> Fold:
        inner = splits.merged(splits.renumbered(numbers[train]), _INNER_FOLDS)
        return Fold(
            np.flatnonzero(train),
            np.flatnonzero(test),
            inner if layout.related and inner.any() else None,
        )

    apart = not (sample.trains & sample.tests).any() and sample.trains.any() and sample.tests.any()
    if apart and is_whole and columns.is_constant_within(sample.side, layout.units):
        numbers = layout.deal(min(layout.most, _USUAL_FOLDS))
        return [fold(sample.trains, sample.tests, numbers)], shuffling, sample.sides

    numbers = layout.deal(_fold_count(sample, layout, shuffling, settings))
    sides = [
        (sample.trains & (numbers != number), sample.tests & (numbers == number))
        for number in np.unique(numbers)
    ]
    folds = [fold(train, test, numbers) for train, test in sides if train.any() and test.any()]
    words = (
        f"{sample.sides} Trials were split by {len(sides)}-fold cross-validation, {layout.words}."
    )
    return folds, shuffling.within(numbers), words.strip()


def _fold_count(
    sample: Sample, layout: Layout, shuffling: Shuffling, settings: DecodingSettings
) -> int:
    """As asked, or five; but fewer if only larger folds have enough labellings for a small p."""
    if settings.folds != "auto":
        return min(settings.folds, layout.most)
    most = min(_USUAL_FOLDS, layout.most)
    if sample.quantity is None and layout.related:  # no fold should lack a class
        units_by_class = np.bincount(sample.codes[splits.first_rows(shuffling.units)])
        most = min(most, max(2, int(np.median(units_by_class[units_by_class > 0]))))
    for count in range(most, 1, -1):
        if shuffling.within(layout.deal(count)).smallest_p(sample.codes) <= _ROOM_FOR_P:
            return count
    return most


def _untestable(codes: Array, folds: list[Fold]) -> Array:
    """The classes that are never tested, or are tested without having been trained on."""
    tested = [code for fold in folds for code in np.unique(codes[fold.test])]
    untrained = [np.setdiff1d(codes[fold.test], codes[fold.train]) for fold in folds]
    return np.unique(np.concatenate([np.setdiff1d(codes, tested), *untrained]))


def _doubt_about_p(smallest: float, permutations: int) -> str:
    if permutations and smallest >= 0.05:
        return (
            "This design cannot give a p below 0.05: its labels can be rearranged in too few ways "
            f"(the smallest p is about {smallest:.2g})."
        )
    if 0 < permutations < 20:
        return f"{counted(permutations, 'permutation')} cannot give a p below 0.05."
    return ""
