"""Find the modules, with no labels needed."""

from dataclasses import dataclass

from neuroweft.analyses.registry import Analysis
from neuroweft.analyses.shared.describe import describe_model
from neuroweft.arrays import Array
from neuroweft.data.trials import Trials
from neuroweft.errors import InputError
from neuroweft.findings import Findings, Result
from neuroweft.models.base import Model
from neuroweft.models.table import build_model
from neuroweft.recipe import Recipe
from neuroweft.settings import Settings
from neuroweft.tasks import Task, portion

_NO_MODEL = "This analysis is about modules. Choose a model."


@dataclass(frozen=True)
class Fit(Result):
    """A fitted ``model``, and the (trial, feature) ``coefficients`` of its trials."""

    model: Model
    coefficients: Array
    described: Findings

    def findings(self) -> Findings:
        return self.described


def needs_model(trials: Trials, recipe: Recipe) -> str | None:
    return _NO_MODEL if recipe.model.kind is None else None


def model_of(recipe: Recipe) -> Model:
    if (model := build_model(recipe.model, recipe.random_state)) is None:
        raise InputError(_NO_MODEL)
    return model


def fit_task(trials: Trials, model: Model, label: str | None = None) -> Task[Fit]:
    if label is not None:
        trials.column(label)
    fitting = model.fit_task(trials.data, lambda forming: describe_model(forming, trials, label))
    yield from portion(fitting, 0.0, 0.9)
    features = yield from portion(model.transform_task(trials.data), 0.9, 1.0, "Coefficients")
    return Fit(model, features, describe_model(model, trials, label, features))


def _run(trials: Trials, recipe: Recipe, options: Settings) -> Task[Fit]:
    return fit_task(trials, model_of(recipe), recipe.decoding.label)


ANALYSIS = Analysis(
    "Find modules",
    "Which channels act together, and when? No label is needed.",
    "Modules",
    _run,
    uses=("model", "decoding.label"),
    obstacle=needs_model,
)
