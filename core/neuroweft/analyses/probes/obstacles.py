"""Why a probe cannot run on these trials with these settings, if so."""

from neuroweft.data.trials import Trials
from neuroweft.decoding.plan import obstacle
from neuroweft.errors import InputError
from neuroweft.models.table import build_model
from neuroweft.recipe import Recipe
from neuroweft.stats.reading import outline_design

NO_MODEL = "This works on the coefficients of modules. Choose a model."


def classes_obstacle(trials: Trials, recipe: Recipe) -> str | None:
    if reason := obstacle(trials, recipe):
        return reason
    design = outline_design(trials, recipe.decoding, recipe.random_state)
    if not design.classes:
        return f"This needs classes, but “{design.label}” is a quantity. Choose another label."
    return None


def modules_obstacle(trials: Trials, recipe: Recipe) -> str | None:
    if (model := build_model(recipe.model)) is None:
        return NO_MODEL
    try:
        model.checked_sizes(trials.data.shape)
    except InputError as error:
        return str(error)
    return None


def across_obstacle(recipe: Recipe) -> str | None:
    if recipe.decoding.across:
        return "This makes its own comparison. Switch “Generalize across” off."
    return None
