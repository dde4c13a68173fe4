"""The table of analyses, and the one way to run any of them."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from neuroweft import decoding, modules, probes
from neuroweft.errors import InputError
from neuroweft.findings import Result, Tab
from neuroweft.recipe import Recipe
from neuroweft.settings import Settings
from neuroweft.tasks import Task, finish
from neuroweft.trials import Trials

ANALYSES = {
    name: f"{package.__name__}.{module}"
    for package in (decoding, modules, probes)
    for name, module in package.ANALYSES.items()
}
"""Each analysis's name in recipes, and the module whose ``ANALYSIS`` it is."""


@dataclass(frozen=True)
class Analysis:
    """One question that can be asked of trials.

    title : two or three words, for menus and the list of runs
    question : what it answers, in a scientist's words
    run : takes the trials, the recipe and an instance of ``options``
    uses : the sections of the recipe that matter to it, or single fields such as
        "decoding.label"; the form hides the rest
    obstacle : why it cannot apply to these trials and settings, if so; quick to answer
    """

    title: str
    question: str
    tab: Tab
    run: Callable[[Trials, Recipe, Any], Task[Result]]
    options: type[Settings] = Settings
    uses: tuple[str, ...] = ("model", "decoding")
    obstacle: Callable[[Trials, Recipe], str | None] = lambda trials, recipe: None


def find_analysis(name: str) -> Analysis:
    if name not in ANALYSES:
        raise InputError(f"There is no analysis “{name}”. Choose from: {', '.join(ANALYSES)}.")
    return import_module(ANALYSES[name]).ANALYSIS


def analysis_task(trials: Trials, recipe: Recipe) -> Task[Result]:
    analysis = find_analysis(recipe.analysis)
    options = analysis.options.checked(recipe.options)
    if reason := analysis.obstacle(trials, recipe):
        raise InputError(reason)
    return (yield from analysis.run(trials, recipe, options))


def analyse(trials: Trials, recipe: Recipe) -> Any:
    """Run the recipe's analysis on the trials, as the window and the command line do."""
    return finish(analysis_task(trials, recipe))
