"""Why a probe cannot run on these trials with these settings, if so."""

from neuroweft.data.trials import Trials
from neuroweft.decoding.plan import obstacle, outline_for
from neuroweft.decoding.trained import linear_obstacle
from neuroweft.errors import InputError
from neuroweft.models.table import build_model
from neuroweft.recipe import Recipe

NO_MODEL = "This works on the coefficients of modules. Choose a model."


def classes_obstacle(trials: Trials, recipe: Recipe) -> str | None:
    if reason := obstacle(trials, recipe):
        return reason
    design = outline_for(trials, recipe)
    if not design.classes:
        return f"This needs classes, but “{design.label}” is a quantity. Choose another label."
    return None


def weights_obstacle(trials: Trials, recipe: Recipe) -> str | None:
    """For a probe that looks into a linear decoder of classes."""
    return linear_obstacle(recipe.decoding) or classes_obstacle(trials, recipe)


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
