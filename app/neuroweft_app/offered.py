"""Analyses as the window offers them. One that is missing or broken says why it cannot run."""

import logging
from typing import NoReturn

from neuroweft.analyses.registry import Analysis, find_analysis, obstacle_of
from neuroweft.data.trials import Trials
from neuroweft.errors import InputError
from neuroweft.models.settings import MODELS
from neuroweft.recipe import Recipe
from neuroweft.settings import Settings


def offered_analysis(name: str) -> Analysis:
    try:
        return find_analysis(name)
    except InputError as error:
        reason = str(error)

    def refuse(*_: object) -> NoReturn:
        raise InputError(reason)

    question = f"“{name}” is not available."
    return Analysis(name, question, "Probes", refuse, Settings, (), refuse)


def obstacle(trials: Trials, recipe: Recipe) -> str:
    """Why the recipe cannot run, if so. One plug-in's fault must not block the other analyses."""
    analysis = offered_analysis(recipe.analysis)
    try:
        if "model" in analysis.uses and recipe.model.kind is not None:
            MODELS.load(recipe.model.kind)
        return obstacle_of(trials, recipe) or ""
    except InputError as error:
        return str(error)
    except Exception as error:
        logging.getLogger(__name__).exception("The obstacle of %s failed", recipe.analysis)
        return f"This analysis has a fault ({type(error).__name__}: {error})."
