"""Decoding with each of several sets of module numbers, on the same folds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from neuroweft.analyses.decoding.exploration import pooled_search, run_and_explore
from neuroweft.data.trials import Trials
from neuroweft.decoding.candidates import candidates_for
from neuroweft.decoding.fold_runner import each_fold
from neuroweft.decoding.plan import make_plan
from neuroweft.decoding.validation import outcome, outcome_of
from neuroweft.models.base import Model
from neuroweft.recipe import Recipe
from neuroweft.stats.design import Design
from neuroweft.stats.scores import Outcome
from neuroweft.tasks import Task, portion


@dataclass(frozen=True)
class Decodability:
    """``each`` has a column for each set of numbers; its best is optimistic, unlike ``nested``.

    chosen : the index of the fewest modules within a standard error of the best, on inner folds
    """

    design: Design
    each: Outcome
    nested: Outcome
    chosen: int


def fewest_trials(trials: Trials, design: Design | None) -> tuple[int, ...]:
    """The smallest shape of data that a model will be fitted to."""
    count = len(trials) if design is None else min(len(fold.train) for fold in design.folds)
    return count, *trials.data.shape[1:]


def decodability(
    trials: Trials, recipe: Recipe, design: Design, model: Model, grid: Sequence[Mapping[str, int]]
) -> Task[Decodability]:
    """``grid`` goes from few modules to many."""
    trials = yield from design.evened_out(trials)
    planning = make_plan(trials, design, recipe.decoding, model.resized(grid[-1]))
    plan = yield from portion(planning, 0, 0.05)
    by_sizes = [candidates_for(trials, model.resized(s), recipe.decoding, None) for s in grid]
    candidates = tuple(  # scaling by scaling, so that each is one ladder of fits, as under Auto
        replace(candidate, smoothing=plan.candidates[0].smoothing)
        for alike in zip(*by_sizes, strict=True)
        for candidate in alike
    )
    plan = replace(plan, candidates=candidates)
    done = yield from portion(each_fold(plan, partial(run_and_explore, plan)), 0.05, 1)
    tested = [each for each, _ in done]
    each = outcome(design, design.folds, [np.reshape(p, (len(p), -1)) for _, p in done])
    compact = candidates[pooled_search(tested).choose(plan, errors=1)[0].item()]
    chosen = [dict(sizes) for sizes in grid].index(dict(compact.sizes))
    return Decodability(design, each, outcome_of(design, tested), chosen)
