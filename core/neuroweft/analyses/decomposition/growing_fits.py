"""Fit a model with ever more modules, and measure each fit."""

from dataclasses import dataclass

import numpy as np

from neuroweft.analyses.decomposition.choice_settings import ChoiceSettings
from neuroweft.analyses.decomposition.quality import held_out, residuals
from neuroweft.arrays import Array
from neuroweft.data.trials import Trials
from neuroweft.models.base import Model
from neuroweft.models.factorization import Factorization
from neuroweft.models.matching import match_fits
from neuroweft.models.structure import one_start
from neuroweft.tasks import Task, portion

_USUAL_MOST = {1: 10, 2: 8, 3: 4}
"""By how many kinds of module there are."""


@dataclass(frozen=True)
class Rung:
    """One fit. What was not measured is NaN or ``None``.

    worst_channel : the least variance explained in any channel, by the chosen measure
    hidden_errors : see `HeldOut`
    stability : the mean cosine of the other starts' modules with the best start's
    chance_r2, chance_similarity : of a fit to shuffled data, and of its modules with these
    """

    model: Model
    worst_channel: float
    hidden_errors: Array | None
    stability: float
    chance_r2: float
    chance_similarity: float


@dataclass(frozen=True)
class Ladder:
    """Module numbers rise from ``first`` to ``last``, one module at a time.

    With several kinds, each step adds the kind that explains the most: per added parameter,
    unless the kinds are separate terms of a sum.
    """

    model: Model
    first: dict[str, int]
    last: dict[str, int]

    @classmethod
    def of(cls, model: Model, trials: Trials, shape: tuple[int, ...], most: int | None) -> "Ladder":
        """Numbers that are given stay as they are, unless all are given."""
        searched = [name for name, size in model.sizes.items() if size is None] or list(model.sizes)
        first = model.resized(dict.fromkeys(searched, model.smallest_size)).checked_sizes(shape)
        last, limits = dict(first), model.size_limits(shape)
        for name in searched:
            usual = _USUAL_MOST[len(model.sizes)]
            if trials.kind == "emg" and len(model.sizes) == 1:
                usual = round(0.75 * shape[1])
            last[name] = max(1, min(most, limits[name]) if most else min(usual, limits[name] - 1))
        return cls(model, first, last)

    def __len__(self) -> int:
        return sum(self.last.values()) - sum(self.first.values()) + any(self.first.values())

    def after(self, below: Model | None, data: Array) -> Task[Model]:
        """The fit that follows the one ``below``."""
        sizes = self.first if below is None else below.sizes_
        options = [
            sizes | {name: size + 1} for name, size in sizes.items() if size < self.last[name]
        ]
        if below is None and any(sizes.values()):
            options = [sizes]
        fits = yield from self.model.fit_sizes_task(data, options)
        if self.model.smallest_size == 0:
            # Per parameter, a cheap kind would win by mimicking a module of a dearer kind.
            return max(fits, key=lambda fit: fit.r2_)
        r2, count = (0.0, 0) if below is None else (below.r2_, below.n_parameters_)
        return max(fits, key=lambda fit: (fit.r2_ - r2) / (fit.n_parameters_ - count))


def measure_rung(
    model: Model, data: Array, options: ChoiceSettings, hide: bool, shuffled: Array | None
) -> Task[Rung]:
    """``hide`` asks for the held-out error, and ``shuffled`` data for the chance levels."""
    worst = stability = chance_r2 = chance_similarity = np.nan
    structure, errors = model.structure_, None
    if options.channel_threshold is not None:
        sums = yield from portion(residuals(model, data, model.coefficients_), 0, 0.1)
        worst = np.fmin.reduce(sums.explained(options.measure, 0))
    if isinstance(model, Factorization) and model.n_starts > 1:
        best, *others = (one_start(model.start_modules_, s) for s in range(model.n_starts))
        stability = float(np.mean([match_fits(structure, best, other)[1] for other in others]))
    if hide:
        hiding = held_out(model, data, model.random_state or 0)
        errors = (yield from portion(hiding, 0.1, 0.8)).errors
    if shuffled is not None:
        fitting = model.fit_sizes_task(shuffled, [model.sizes_], quick=True)
        (chance,) = yield from portion(fitting, 0.8, 1)
        chance_r2 = chance.r2_
        chance_similarity = match_fits(structure, model.modules_, chance.modules_)[1]
    return Rung(model, worst, errors, stability, chance_r2, chance_similarity)
