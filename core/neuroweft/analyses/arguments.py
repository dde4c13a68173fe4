"""From the arguments of a Python call to the recipe that the window would run."""

from collections.abc import Mapping
from typing import Any, Literal, TypeAlias

from neuroweft.data.trials import Trials, class_name
from neuroweft.errors import InputError
from neuroweft.models.base import Model
from neuroweft.models.settings import ModelSettings
from neuroweft.models.table import settings_of
from neuroweft.recipe import Recipe
from neuroweft.settings import Settings
from neuroweft.stats.settings import DecodingSettings

ModelArgument: TypeAlias = Model | Literal["auto"] | None


def run_call(
    analysis: str,
    trials: Trials,
    arguments: Mapping[str, Any],
    options: type[Settings] = Settings,
) -> Any:
    from neuroweft.analyses.registry import analyse  # which imports the analyses

    return analyse(trials, recipe_of(analysis, trials, arguments, options))


def recipe_of(
    analysis: str,
    trials: Trials,
    arguments: Mapping[str, Any],
    options: type[Settings] = Settings,
) -> Recipe:
    """``arguments`` are ``model``, ``random_state`` and fields of the settings or ``options``."""
    if not isinstance(trials, Trials):
        raise InputError("The first argument must be Trials: neuroweft.Trials(data, table=…).")
    settings = dict(arguments)
    own = {name: settings.pop(name) for name in options.model_fields if name in settings}
    model = settings.pop("model", "auto")
    seed = settings.pop("random_state", getattr(model, "random_state", 0))
    for name in settings.keys() & {"confounds", "stimulus", "train_on", "test_on"}:
        several = isinstance(settings[name], list | tuple | set)
        settings[name] = tuple(map(class_name, settings[name] if several else [settings[name]]))
    recipe = {
        "analysis": analysis,
        "random_state": seed or 0,
        "model": ModelSettings()
        if isinstance(model, str) and model == "auto"
        else settings_of(model),
        "decoding": DecodingSettings.checked(settings),
        "options": own,
    }
    return Recipe.checked(recipe)
