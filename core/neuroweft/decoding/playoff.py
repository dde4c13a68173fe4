"""With many classes, the search's finalists are tried with the decoder itself.

Ridge predictions of many classes then rank some features above others that classify better, such
as a logarithm above a square root. Only labellings far above chance need this, and the same rule
holds for permuted ones, so a test costs next to nothing more and stays exact.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from neuroweft.arrays import Array
from neuroweft.decoding.batch import Batch
from neuroweft.decoding.features import Steps
from neuroweft.decoding.plan import Plan
from neuroweft.decoding.readout import read_out
from neuroweft.decoding.search import Search, search
from neuroweft.decoding.targets import Targets
from neuroweft.stats import scores
from neuroweft.stats.folds import Fold
from neuroweft.tasks import Task, portion

_FAR_ABOVE_CHANCE = 10
_INNER_FOLDS = 3


def settled_search(
    plan: Plan, fold: Fold, steps: Sequence[Steps], targets: Targets, earlier: Search | None = None
) -> Task[Search]:
    """`search`, and the playoff where there is one."""
    found = yield from portion(search(plan, fold, steps, targets, earlier), 0, 0.8)
    if not plan.plays_off:
        return found
    families = plan.families
    hits = np.zeros((len(targets), len(families)))
    clear = found.fitness[0].max(axis=(1, 2)) * np.sqrt(found.n_outcomes) > _FAR_ABOVE_CHANCE
    for number, family in enumerate(families if clear.any() else []):
        candidates, shrinkages = found.choose(plan, family)
        choices = candidates[:, clear], shrinkages[:, clear]
        trying = _inner_accuracy(plan, fold, steps, targets[clear], choices)
        hits[clear, number] = yield from portion(trying, 0.8, 0.8)
    return replace(found, hits=hits)


def _inner_accuracy(
    plan: Plan, fold: Fold, steps: Sequence[Steps], targets: Targets, choices: tuple[Array, Array]
) -> Task[Array]:
    """(labelling,), from the training trials alone."""
    rows, inner = fold.train, fold.inner
    if inner is None:
        inner = np.random.default_rng(0).permutation(len(rows)) % _INNER_FOLDS
    predicted = np.empty((len(targets), len(rows)), int)
    for number in np.unique(inner):
        held = np.flatnonzero(inner == number)

        def keep(batch: Batch, held: Array = held) -> None:
            predicted[np.ix_(batch.labellings, held)] = batch.predictions()[0].T

        part = Fold(rows[inner != number], rows[held])
        yield from read_out(plan, part, steps, targets, choices, keep)
    actual = targets.values[:, rows]
    return (scores.shares(actual, targets.n_classes) * (predicted == actual)).sum(axis=1)
