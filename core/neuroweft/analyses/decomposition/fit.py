"""Find the modules, with no labels needed."""

from dataclasses import dataclass, replace
from functools import partial

from neuroweft.analyses.registry import Analysis
from neuroweft.analyses.shared.describe import describe_model
from neuroweft.analyses.shared.related import design_if_any
from neuroweft.analyses.shared.reliable import Chooser
from neuroweft.arrays import Array
from neuroweft.data.trials import Trials
from neuroweft.errors import InputError
from neuroweft.findings import Findings, Result, headline
from neuroweft.models.base import Model
from neuroweft.models.table import build_model
from neuroweft.recipe import Recipe
from neuroweft.settings import Settings
from neuroweft.tasks import Task, portion

_NO_MODEL = "This analysis is about modules. Choose a model."


@dataclass(frozen=True)
class Fit(Result):
    """A fitted ``model``, and the (trial, feature) ``coefficients`` of its trials.

    fitted : the trials as the model saw them, after any baseline and scale
    reliability : each module's cosine between halves of the trials, keyed like ``model.sizes_``
    wild : the rows of trials that were left out of the fit, as artefacts
    """

    model: Model
    coefficients: Array
    described: Findings
    fitted: Trials
    reliability: dict[str, Array] | None
    wild: tuple[int, ...] = ()

    def findings(self) -> Findings:
        return self.described


def needs_model(trials: Trials, recipe: Recipe) -> str | None:
    return _NO_MODEL if recipe.model.kind is None else None


def model_of(recipe: Recipe) -> Model:
    if (model := build_model(recipe.model, recipe.random_state)) is None:
        raise InputError(_NO_MODEL)
    return model


def fit_task(trials: Trials, recipe: Recipe, _: Settings | None = None) -> Task[Fit]:
    design, label = (yield from design_if_any(trials, recipe))[0], recipe.decoding.label
    chooser = Chooser.of(trials, model_of(recipe), recipe, design)
    chosen = yield from portion(chooser.choose(partial(describe_model, label=label)), 0.0, 0.9)
    features = yield from portion(chosen.coefficients_task(), 0.9, 1.0, "Coefficients")
    found = chosen.findings(label, features)
    found = replace(found, sentence=headline(found.sentence, found.caveats))
    return Fit(chosen.model, features, found, chosen.trials, chosen.reliability, chosen.wild)


ANALYSIS = Analysis(
    "Find modules",
    "Which channels act together, and when? No label is needed.",
    "Modules",
    fit_task,
    uses=("model", "decoding.label"),
    obstacle=needs_model,
)
