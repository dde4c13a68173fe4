"""Nested cross-validation: one fold's work, for the observed labels and for permuted ones."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from neuroweft.arrays import Array
from neuroweft.decoding.batch import Batch
from neuroweft.decoding.features import Steps, learn_steps
from neuroweft.decoding.fold_runner import each_fold
from neuroweft.decoding.plan import Plan
from neuroweft.decoding.playoff import settled_search
from neuroweft.decoding.question import Question
from neuroweft.decoding.readout import read_out
from neuroweft.decoding.search import Search
from neuroweft.decoding.targets import Targets
from neuroweft.findings import Findings
from neuroweft.stats import scores
from neuroweft.stats.design import Design
from neuroweft.stats.folds import Fold
from neuroweft.stats.scores import Outcome
from neuroweft.tasks import Task, portion


@dataclass(frozen=True)
class Tested:
    """What one fold learned, and what it made of its test trials.

    candidates, shrinkages : (window,), the indices of what the search chose
    predicted : (trial, window), or (trial, window, test window) if decoders read every window
    outputs : (trial, window, output), for each decoder's own window
    """

    fold: Fold
    steps: Sequence[Steps]
    search: Search
    candidates: Array
    shrinkages: Array
    predicted: Array
    outputs: Array


def run_folds(
    plan: Plan, describe: Callable[[list[Tested]], Findings] | None = None
) -> Task[list[Tested]]:
    """``describe`` makes a snapshot from the folds that are done."""
    return each_fold(plan, partial(run_fold, plan), describe and (lambda _, done: describe(done)))


def run_fold(plan: Plan, fold: Fold) -> Task[Tested]:
    share = 0.5 if plan.model is not None else 0.05
    steps = yield from portion(learn_steps(plan, fold.train), 0, share)
    found = yield from portion(settled_search(plan, fold, steps, plan.targets()), share, 0.85)
    choices = found.choose(plan)
    targets, shape = plan.targets(), (len(fold.test), plan.n_windows)
    outputs = np.empty((*shape, targets.n_outputs), np.float32 if targets.n_classes else float)
    predicted = np.empty(shape + shape[1:] * plan.reads_across, _prediction_type(plan))

    def keep(batch: Batch) -> None:
        outputs[:, batch.windows] = batch.outputs()[:, :, 0].swapaxes(0, 1)
        read = batch.predictions_across() if plan.reads_across else batch.predictions()
        predicted[:, batch.windows] = read[..., 0].swapaxes(0, 1)

    yield from portion(read_out(plan, fold, steps, targets, choices, keep), 0.85, 1)
    if plan.present is not None:
        present = plan.present[fold.test, None] if plan.reads_across else plan.present[fold.test]
        predicted = np.where(present, predicted, scores.absent(targets.n_classes))
    return Tested(fold, steps, found, choices[0][:, 0], choices[1][:, 0], predicted, outputs)


def null_scores(plan: Plan, tested: Sequence[Tested]) -> Task[Array]:
    """(permutation, window[, test window]): the score of each permutation, search and all.

    Scaling and modules see no labels, so each fold's are used again. Where a result must beat
    several null hypotheses, a permutation scores as the best of one from each.
    """
    design, labellings = plan.design, plan.design.permuted(plan.settings.permutations)
    targets = plan.targets(labellings.reshape(-1, labellings.shape[-1]))
    actual, present = targets.values[:, design.tested], plan.present
    kinds, of_windows = np.ones((1, len(design.tested)), bool), np.zeros(plan.n_windows, int)
    if present is not None:
        kinds, of_windows = np.unique(present[design.tested].T, axis=0, return_inverse=True)
    shares = [scores.shares(actual, targets.n_classes, each) for each in kinds]
    ends = np.cumsum([len(each.fold.test) for each in tested])
    by_fold = np.split(np.array(shares), ends[:-1], axis=2)

    def permute(fold: Fold) -> Task[Array]:
        index = [each.fold is fold for each in tested].index(True)
        return _null_fold(plan, tested[index], targets, by_fold[index], of_windows.ravel())

    parts = yield from each_fold(plan, permute, name="Permutations, fold")
    null = np.sum(parts, axis=0) + (not design.classes)
    return null.reshape(*labellings.shape[:2], *null.shape[1:]).max(axis=0)


def _null_fold(
    plan: Plan, tested: Tested, targets: Targets, shares: Array, of_windows: Array
) -> Task[Array]:
    """``shares`` is (kind, labelling, trial), a kind being windows that the same trials reach."""
    fold, n_classes = tested.fold, targets.n_classes
    actual, across = targets.values[:, fold.test], plan.reads_across
    earned = np.zeros((len(targets), plan.n_windows, plan.n_windows if across else 1))

    def add(batch: Batch) -> None:
        predicted = batch.predictions_across() if across else batch.predictions()[:, :, None]
        gains = scores.gains(actual[batch.labellings].T[:, None], predicted, n_classes)
        weights = np.ascontiguousarray(shares[:, batch.labellings].mT)
        if len(weights) == 1:
            total = np.einsum("wtvl,tl->lwv", gains, weights[0])
        elif across:
            total = np.einsum("wtvl,vtl->lwv", gains, weights[of_windows])
        else:
            total = np.einsum("wtvl,wtl->lwv", gains, weights[of_windows[batch.windows]])
        earned[np.ix_(batch.labellings, batch.windows)] = total

    middle = 0.5 * plan.searches
    searching = settled_search(plan, fold, tested.steps, targets, tested.search)
    found = yield from portion(searching, 0, middle)
    reading = read_out(plan, fold, tested.steps, targets, found.choose(plan), add)
    yield from portion(reading, middle, 1)
    return earned if across else earned[..., 0]


def _prediction_type(asked: Question) -> np.dtype:
    n_classes = len(asked.design.classes)
    return np.min_scalar_type(-n_classes) if n_classes else np.dtype(float)


def outcome(design: Design, folds: Sequence[Fold], predicted: Sequence[Array]) -> Outcome:
    """Pool the predictions of some folds."""
    rows = np.concatenate([fold.test for fold in folds])
    return Outcome(
        design.values[rows], np.concatenate(predicted), design.units[rows], len(design.classes)
    )


def outcome_of(design: Design, tested: Sequence[Tested]) -> Outcome:
    return outcome(design, [each.fold for each in tested], [each.predicted for each in tested])
