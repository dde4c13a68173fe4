"""How certain are the modules? Bootstrap intervals."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated

import numpy as np
from pydantic import Field

from neuroweft.analysis import Analysis
from neuroweft.arrays import Array
from neuroweft.errors import InputError
from neuroweft.figures.axes import channel_axis, time_axis
from neuroweft.figures.spec import Figure, Image
from neuroweft.findings import Findings, Frames, Page
from neuroweft.models.base import Model
from neuroweft.models.data import row_blocks
from neuroweft.models.matching import match_fits
from neuroweft.models.structure import Factors
from neuroweft.modules.factors import ModelView, courses_figure, weights_figure
from neuroweft.modules.fit import Fit, fit_task, model_of, needs_model
from neuroweft.parallel import gather
from neuroweft.recipe import Recipe
from neuroweft.settings import Settings, Shown
from neuroweft.tasks import Progress, Task, portion
from neuroweft.trials import Trials

_FEWEST_UNITS = 5
_PARALLEL_ENTRIES = range(500_000, 50_000_000)


class IntervalSettings(Settings):
    resamples: Annotated[
        int, Field(ge=20, le=10_000), Shown("Resamples", "How often to draw trials and fit again.")
    ] = 100
    resample_by: Annotated[
        str | None,
        Shown(
            "Draw whole",
            "Draw all trials of a subject or day together, for intervals that hold for new ones.",
            choices="columns",
        ),
    ] = None


@dataclass(frozen=True)
class Intervals:
    """``draws`` has each resample's matched modules and their mean cosine with the fit's."""

    fit: Fit
    view: ModelView
    draws: tuple[tuple[Factors, float], ...]
    units: str
    notes: tuple[str, ...]

    @cached_property
    def bounds(self) -> Factors:
        """By kind of module, (2, module, …): the ends of the 95% intervals."""
        return {
            kind: np.quantile([modules[kind] for modules, _ in self.draws], (0.025, 0.975), axis=0)
            for kind in self.fit.model.modules_
        }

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
        model, count = self.fit.model, len(self.draws)
        return replace(
            described,
            sentence=f"Over {count} resamples of the {self.units}, {model.counted(model.sizes_)} "
            f"({model.title}) came back with a mean cosine of {self.similarity:.3f}.",
            pages=(
                Page("Modules", tuple(overview), Frames("Module", tuple(labels), tuple(single))),
            ),
            notes=(*self.notes, *described.notes),
            summary={**described.summary, "resampled_similarity": self.similarity},
            tables={**described.tables, **tables},
            arrays={**described.arrays, **{f"{k}_intervals": b for k, b in self.bounds.items()}},
            methods=f"{described.methods} The 95% intervals are percentiles over {count} bootstrap "
            f"resamples of the {self.units}, each fitted again and matched to the modules of all "
            "trials by the Hungarian method.",
        )

    def _figure(self, kind: str, rows: slice, title: str, names: tuple[str, ...]) -> Figure:
        trials, modules = self.view.trials, self.fit.model.modules_[kind][rows]
        low, high = self.bounds[kind][:, rows]
        if kind != "spatiotemporal":
            draw = weights_figure if kind == "spatial" else courses_figure
            figure = draw(title, trials, modules, names, (low, high))
            drawn = not isinstance(figure.layers[0], Image)
            return replace(figure, title=title + " (95% interval)" * drawn)
        width: Array = (high - low)[0]
        image = Image(
            trials.times[: width.shape[1]], np.arange(len(width)), width, "Width (weight)"
        )
        return Figure(f"95% interval of {title}", time_axis(trials), channel_axis(trials), (image,))


def _resample(
    model: Model, data: Array, units: list[Array], seed: list[int]
) -> Task[tuple[Factors, float]]:
    drawn = np.random.default_rng(seed).integers(len(units), size=len(units))
    rows = np.concatenate([units[unit] for unit in drawn])
    sample = np.empty((len(rows), *data.shape[1:]), data.dtype)
    for block in row_blocks(sample.shape):
        sample[block] = data[rows[block]]
        yield Progress(0.0)
    refitted = yield from model.refit_task(sample)
    return match_fits(model.structure_, model.modules_, refitted.modules_)


def _run(trials: Trials, recipe: Recipe, options: IntervalSettings) -> Task[Intervals]:
    codes, words = np.arange(len(trials)), "trials"
    if options.resample_by is not None:
        codes, words = trials.classes(options.resample_by)[0], f"values of “{options.resample_by}”"
    units = [np.flatnonzero(codes == code) for code in np.unique(codes[codes >= 0])]
    missing = int((codes < 0).sum())
    notes = (f"Trials with no “{options.resample_by}” were in no resample: {missing}.",) * (
        missing > 0
    )
    if len(units) < _FEWEST_UNITS:
        raise InputError(
            f"Intervals need at least {_FEWEST_UNITS} {words}, but there are {len(units)}."
        )
    fit = yield from portion(fit_task(trials, model_of(recipe)), 0, 0.1)
    view = ModelView(fit.model, trials, fit.coefficients)

    def describe(done: Mapping[int, tuple[Factors, float]]) -> Findings:
        return Intervals(fit, view, tuple(done.values()), words, notes).findings()

    seeds = ([recipe.random_state, 7, index] for index in range(options.resamples))
    tasks = [_resample(fit.model, trials.data, units, seed) for seed in seeds]
    parallel = trials.data.size in _PARALLEL_ENTRIES
    draws = yield from portion(
        gather(tasks, "Resample", parallel=parallel, describe=describe), 0.1, 1
    )
    return Intervals(fit, view, tuple(draws), words, notes)


ANALYSIS = Analysis(
    "Module intervals",
    "How much would the modules differ with other trials?",
    "Modules",
    _run,
    IntervalSettings,
    uses=("model",),
    obstacle=needs_model,
)
