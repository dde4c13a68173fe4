"""How certain are the modules? Bootstrap intervals."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated

import numpy as np
from pydantic import Field
from scipy.special import stdtrit

from neuroweft.analyses.decomposition.fit import Fit, fit_task, needs_model
from neuroweft.analyses.registry import Analysis
from neuroweft.analyses.shared.factor_figures import courses_figure, weights_figure
from neuroweft.analyses.shared.factors import ModelView
from neuroweft.analyses.shared.related import Related, related_trials
from neuroweft.arrays import Array
from neuroweft.chunks import taken
from neuroweft.data.trials import Trials
from neuroweft.errors import InputError
from neuroweft.figures.axes import channel_axis, time_axis
from neuroweft.figures.spec import Figure, Image
from neuroweft.findings import Caveat, CaveatKind, Findings, Frames, Measure, Page, Result, headline
from neuroweft.models.base import Model
from neuroweft.models.matching import match_fits
from neuroweft.models.structure import Factors
from neuroweft.parallel import gather
from neuroweft.recipe import Recipe
from neuroweft.settings import Auto, Settings, Shown
from neuroweft.stats.scores import FEWEST_UNITS
from neuroweft.tasks import Task, portion

_BIAS_ALLOWANCE = 1.2
"""Noise blends modules a little, alike in every resample. This makes up for it in simulations."""
_LEAST_SPREAD = 0.25
"""Of a module's mean spread. A faint weight can be held at zero in every resample."""
_PARALLEL_ENTRIES = range(500_000, 50_000_000)


class IntervalSettings(Settings):
    resamples: Annotated[
        int, Field(ge=20, le=10_000), Shown("Resamples", "How often to draw trials and fit again.")
    ] = 100
    resample_by: Annotated[
        Auto | str | None,
        Shown(
            "Draw whole",
            "Draw all trials of a subject or day together, for intervals that hold for new ones. "
            "Auto looks for such a column.",
            choices="columns",
            labels={None: "Single trials"},
        ),
    ] = "auto"


@dataclass(frozen=True)
class Intervals(Result):
    """``draws`` has each resample's matched modules and their mean cosine with the fit's."""

    fit: Fit
    view: ModelView
    draws: tuple[tuple[Factors, float], ...]
    drawn: Related
    caveats: tuple[Caveat, ...]

    @cached_property
    def bounds(self) -> Factors:
        """By kind of module, (2, module, …): the ends of the 95% intervals.

        Percentiles of the resamples are too narrow for few units, so this is Student's t.
        """
        sizes = np.array([len(rows) for rows in self.drawn.members])
        # Unequal units count for fewer.
        freedom = max(sizes.sum() ** 2 / (sizes @ sizes) - 1, 1)
        reach = stdtrit(min(freedom, len(self.draws)), 0.975) * np.sqrt(1 + 1 / freedom)
        bounds = {}
        for kind, modules in self.fit.model.modules_.items():
            departures = np.array([each[kind] for each, _ in self.draws]) - modules
            spread = np.sqrt(np.mean(departures**2, axis=0))
            usual = spread.mean(axis=tuple(range(1, spread.ndim)), keepdims=True)
            half = _BIAS_ALLOWANCE * reach * np.maximum(spread, _LEAST_SPREAD * usual)
            bounds[kind] = np.clip([modules - half, modules + half], -int(modules.min() < 0), 1)
        return bounds

    @property
    def similarity(self) -> float:
        return float(np.mean([cosine for _, cosine in self.draws]))

    def findings(self) -> Findings:
        described, tables = self.fit.described, {}
        labels, single, overview = [], [], []
        for kind, modules in self.fit.model.modules_.items():
            names, (low, high) = self.view.module_names(kind), self.bounds[kind]
            table = dict(described.tables[f"{kind}_modules"])
            for index, name in enumerate(names):
                table |= {f"{name} low": low[index].ravel(), f"{name} high": high[index].ravel()}
                labels.append(f"{name}, {kind}")
                single.append((self._figure(kind, slice(index, index + 1), name, ("",)),))
            tables[f"{kind}_modules"] = table
            if modules.ndim == 2:
                overview.append(
                    self._figure(kind, slice(None), f"{kind.capitalize()} modules", names)
                )
        model, count, units = self.fit.model, len(self.draws), self.drawn.words
        return replace(
            described,
            sentence=headline(
                f"Over {count} resamples of the {units}, {model.counted(model.sizes_)} "
                f"({model.title}) came back with a mean cosine of {self.similarity:.3f}.",
                self.caveats,
            ),
            pages=(
                Page(
                    "Modules",
                    tuple(overview),
                    Frames("Module", tuple(labels), tuple(single), together=True),
                ),
            ),
            caveats=(*self.caveats, *described.caveats),
            summary={
                **described.summary,
                "resampled_similarity": self.similarity,
                "resampled_by": self.drawn.column,
            },
            tables={**described.tables, **tables},
            measures=(
                Measure("resampled_similarity", "Cosine with resamples", self.similarity),
                *described.measures,
            ),
            arrays={**described.arrays, **{f"{k}_intervals": b for k, b in self.bounds.items()}},
            methods=f"{described.methods} Each of {count} bootstrap resamples of the {units} was "
            "fitted from new random starts, and matched to the modules shown by the "
            "Hungarian method. The 95% intervals are Student's t times the root mean square "
            "difference from those modules, corrected for the number of units drawn and widened "
            f"by {_BIAS_ALLOWANCE - 1:.0%} for the bias of the fit.",
        )

    def _figure(self, kind: str, rows: slice, title: str, names: tuple[str, ...]) -> Figure:
        trials, modules = self.view.trials, self.fit.model.modules_[kind][rows]
        low, high = self.bounds[kind][:, rows]
        if kind != "spatiotemporal":
            draw = weights_figure if kind == "spatial" else courses_figure
            figure = draw(title, trials, modules, names, (low, high), id=f"{kind}_modules")
            drawn = not isinstance(figure.layers[0], Image)
            return replace(figure, title=title + " (95% interval)" * drawn)
        width: Array = (high - low)[0]
        image = Image(
            trials.times[: width.shape[1]], np.arange(len(width)), width, "Width (weight)"
        )
        return Figure(
            f"95% interval of {title}",
            time_axis(trials),
            channel_axis(trials),
            (image,),
            id=f"{kind}_modules",
        )


def _resample(
    model: Model, data: Array, units: list[Array], seed: list[int]
) -> Task[tuple[Factors, float]]:
    rng = np.random.default_rng(seed)
    drawn = rng.integers(len(units), size=len(units))
    rows = np.concatenate([units[unit] for unit in drawn])
    sample = yield from taken(data, rows)
    # A start from the fit's own modules would hide the other solutions.
    anew = model.resized(model.sizes_).set_params(random_state=int(rng.integers(2**31)))
    refitted = yield from anew.fit_task(sample)
    return match_fits(model.structure_, model.modules_, refitted.modules_)


def _what_to_draw(
    trials: Trials, recipe: Recipe, asked: str | None
) -> Task[tuple[Related, tuple[Caveat, ...]]]:
    if asked not in ("auto", None):
        related = Related.by(trials, asked)
    else:
        related = yield from related_trials(trials, recipe)
        if related.together and asked is None:
            why = f"Single trials were drawn, as asked, although they come in {related.count}."
            return Related.by(trials, None), (_only_these("override", related, why),)
        if related.together and len(related.members) < FEWEST_UNITS:
            why = (
                f"An interval for new ones takes at least {FEWEST_UNITS} {related.words}, but "
                f"there are {len(related.members)}, so single trials were drawn."
            )
            return Related.by(trials, None), (_only_these("limit", related, why),)
    caveats = []
    if related.together:
        text = f"The {related.count} were drawn whole, so that the intervals hold for new ones."
        caveats.append(Caveat("precaution", "groups", text, column=related.column))
    if missing := int((related.units < 0).sum()):
        text = f"Trials with no “{related.column}” were in no resample: {missing}."
        caveats.append(Caveat("left_out", "groups", text, column=related.column))
    return related, tuple(caveats)


def _only_these(kind: CaveatKind, related: Related, why: str) -> Caveat:
    headline = f"The intervals hold for these {related.count} only, not for new ones."
    return Caveat(kind, "groups", f"{why} {headline}", headline, related.column)


def _run(trials: Trials, recipe: Recipe, options: IntervalSettings) -> Task[Intervals]:
    drawn, caveats = yield from _what_to_draw(trials, recipe, options.resample_by)
    if len(units := drawn.members) < FEWEST_UNITS:
        raise InputError(
            f"Intervals need at least {FEWEST_UNITS} {drawn.words}, but there are {len(units)}."
        )
    fit = yield from portion(fit_task(trials, recipe), 0, 0.1)
    trials = fit.fitted
    units = [kept for rows in units if len(kept := rows[~np.isin(rows, fit.wild)])]
    view = ModelView(fit.model, trials, fit.coefficients)

    def describe(done: Mapping[int, tuple[Factors, float]]) -> Findings:
        return Intervals(fit, view, tuple(done.values()), drawn, caveats).findings()

    seeds = ([recipe.random_state, 7, index] for index in range(options.resamples))
    tasks = [_resample(fit.model, trials.data, units, seed) for seed in seeds]
    parallel = trials.data.size in _PARALLEL_ENTRIES
    draws = yield from portion(
        gather(tasks, "Resample", parallel=parallel, describe=describe), 0.1, 1
    )
    return Intervals(fit, view, tuple(draws), drawn, caveats)


ANALYSIS = Analysis(
    "Module intervals",
    "How much would the modules differ with other trials?",
    "Modules",
    _run,
    IntervalSettings,
    uses=("model", "decoding.label", "decoding.group"),
    obstacle=needs_model,
)
