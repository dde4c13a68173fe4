"""Everything about a decoding analysis that is settled before anything is learned."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from neuroweft.arrays import Array
from neuroweft.data.trials import Trials
from neuroweft.decoding.candidates import SHRINKAGES, Candidate, Smoothing, candidates_for
from neuroweft.decoding.coverage import covered_windows
from neuroweft.decoding.decoders import DECODERS, Decoder
from neuroweft.decoding.targets import Targets
from neuroweft.decoding.windows import Windows, magnitude, whole_trial_weights, windowed
from neuroweft.errors import InputError
from neuroweft.models.base import Model
from neuroweft.models.table import build_model
from neuroweft.recipe import Recipe
from neuroweft.stats.design import Design
from neuroweft.stats.reading import design_task, outline_design
from neuroweft.stats.settings import DecodingSettings
from neuroweft.tasks import Task

_SMALL, _HUGE = 200_000, 50_000_000


@dataclass(frozen=True)
class Plan:
    """``values`` has the trials as (trial, window, part, channel), for each smoothing.

    A whole trial is one window. ``weights`` and ``factor`` make such values from data.
    ``present`` is (trial, window), if some trials are too short for some windows.
    """

    trials: Trials
    design: Design
    settings: DecodingSettings
    model: Model | None
    windows: Windows | None
    candidates: tuple[Candidate, ...]
    weights: Mapping[Smoothing, Array | None]
    factor: float
    values: Mapping[Smoothing, Array]
    present: Array | None = None

    @property
    def decoder(self) -> Decoder:
        usual = "lda" if self.design.classes else "ridge"
        return DECODERS[usual if self.settings.decoder == "auto" else self.settings.decoder]

    @property
    def shrinkages(self) -> tuple[float, ...]:
        return SHRINKAGES if self.settings.shrinkage == "auto" else (self.settings.shrinkage,)

    @property
    def searches(self) -> bool:
        return len(self.candidates) > 1 or (len(self.shrinkages) > 1 and self.decoder.shrinks)

    @cached_property
    def has_gaps(self) -> bool:
        return any(np.isnan(values.min()) for values in self.values.values())

    @property
    def permutes(self) -> bool:
        return bool(self.settings.permutations and self.design.nulls)

    @property
    def reads_across(self) -> bool:
        """Whether each window's decoder is applied to all windows."""
        return self.windows is not None and self.windows.shared

    @property
    def n_windows(self) -> int:
        return 1 if self.windows is None else len(self.windows.ends)

    @property
    def parallel(self) -> bool:
        """Threads slow small problems down, and each holds its own copy of the features."""
        return _SMALL < self.trials.data.size < _HUGE

    def targets(self, labellings: Array | None = None) -> Targets:
        """Of all trials; the observed labels unless others are given."""
        values = self.design.values[None] if labellings is None else labellings
        return Targets(values, len(self.design.classes))


def make_plan(
    trials: Trials,
    design: Design,
    settings: DecodingSettings,
    model: Model | None,
    windows: Windows | None = None,
) -> Task[Plan]:
    candidates = candidates_for(trials, model, settings, windows)
    n_bins, factor = len(trials.times), magnitude(trials.data)
    weights, values = {}, {}
    for smoothing in dict.fromkeys(candidate.smoothing for candidate in candidates):
        weights[smoothing] = (
            whole_trial_weights(n_bins, smoothing.bins, smoothing.step)
            if windows is None
            else windows.weights(n_bins, smoothing.bins)
        )
        values[smoothing] = yield from windowed(trials.data, weights[smoothing], factor)
    return Plan(trials, design, settings, model, windows, candidates, weights, factor, values)


def plan_for(trials: Trials, recipe: Recipe, windows: Windows | None = None) -> Task[Plan]:
    """Its ``trials`` are the ones to decode: the design may have evened them out."""
    design = yield from design_task(trials, recipe.decoding, recipe.random_state)
    trials, present = (yield from design.evened_out(trials)), None
    if windows is not None:
        windows, present = yield from covered_windows(trials, design, windows)
    model = build_model(recipe.model, recipe.random_state)
    plan = yield from make_plan(trials, design, recipe.decoding, model, windows)
    return replace(plan, present=present)


def obstacle(trials: Trials, recipe: Recipe) -> str | None:
    """Why these trials cannot be decoded with these settings, if so."""
    try:
        design = outline_design(trials, recipe.decoding, recipe.random_state)
        if (model := build_model(recipe.model)) is not None:
            fewest = np.min([len(fold.train) for fold in design.folds])
            model.checked_sizes((int(fewest), *trials.data.shape[1:]))
    except InputError as error:
        return str(error)
    return None
