"""The parts into which an explainer divides a trial: channels, time windows or modules."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from neuroweft.analyses.probes.fitting import chooser_for
from neuroweft.analyses.shared.measures import by_channel, by_module
from neuroweft.arrays import Array
from neuroweft.data.trials import Trials
from neuroweft.decoding.plan import Plan
from neuroweft.decoding.trained import Trained, plan_features
from neuroweft.findings import Dimension, Page
from neuroweft.recipe import Recipe
from neuroweft.tasks import Task

_MOST_WINDOWS = 10


@dataclass(frozen=True)
class Parts:
    """``owners`` gives the part of each of a decoder's values, as (1, time or 1, channel or 1)."""

    dimension: Dimension
    owners: Callable[[Trained], Array]
    pages: tuple[Page, ...] = ()

    @property
    def noun(self) -> str:
        return self.dimension.title.lower()

    @property
    def names(self) -> tuple[str, ...]:
        return self.dimension.axis.names


def channels(trials: Trials) -> Parts:
    owners = np.arange(len(trials.channels))[None, None]
    return Parts(by_channel(trials), lambda _: owners)


def time_windows(trials: Trials) -> Parts:
    n_bins, half = len(trials.times), trials.bin_width / 2
    windows = np.array_split(trials.times, min(n_bins, _MOST_WINDOWS))
    of_bins = np.repeat(np.arange(len(windows)), [len(each) for each in windows])
    edges = np.round([(each[0] - half, each[-1] + half) for each in windows], 9) + 0.0

    def owners(trained: Trained) -> Array:
        weights = trained.plan.prepared.weights[trained.candidate.smoothing]
        return (of_bins if weights is None else of_bins[weights[0].argmax(axis=1)])[None, :, None]

    names = tuple(f"{start:.4g} to {end:.4g} {trials.time_unit}" for start, end in edges)
    return Parts(Dimension("time_window", "Time window", np.array(names)), owners)


def module_parts(plan: Plan, recipe: Recipe) -> Task[tuple[Plan, Parts]]:
    """A plan that decodes coefficients, in the first fold only: other folds have other modules."""
    fold = plan.design.folds[0]
    chosen = yield from chooser_for(plan.trials, recipe, plan.design).choose(rows=fold.train)
    model, coefficients = chosen.model, (yield from chosen.coefficients_task())
    kinds = list(model.modules_)
    indices = np.transpose([model.feature_indices()[kind] for kind in kinds])
    combinations, owners = np.unique(indices, axis=0, return_inverse=True)
    names = tuple(
        " × ".join(f"{kind} {i + 1}" for kind, i in zip(kinds, row, strict=True) if i >= 0)
        for row in combinations
    )
    note = (
        f"The decoder read the coefficients of {model.counted(model.sizes_)}. Modules differ from "
        "fold to fold, so only the first fold was used."
    )
    design = replace(plan.design, folds=(fold,), split=f"{plan.design.split} {note}")
    shown = chosen.findings(design.label, coefficients)
    parts = Parts(by_module(names), lambda _: owners.reshape(1, 1, -1), shown.pages)
    return (yield from plan_features(replace(plan, design=design), coefficients)), parts
