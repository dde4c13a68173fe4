"""The table of analyses, and the one way to run any of them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from neuroweft.data.trials import Trials
from neuroweft.errors import InputError
from neuroweft.findings import Result, Tab
from neuroweft.plugins import Registry
from neuroweft.recipe import Recipe
from neuroweft.settings import Settings
from neuroweft.tasks import Task, finish

_BUILT_IN = {
    "decoding": (
        *("decode", "over_time", "across_time", "controls", "module_roles", "training_size"),
        "bin_width",
    ),
    "decomposition": (
        *("fit", "choose_modules", "compare_models", "inspect_fit", "module_intervals"),
        "module_timing",
    ),
    "probes": (
        *("drop_channels", "reliance", "contrast", "new_groups", "subgroups", "memorisation"),
        *("synthesis", "repair", "pooling", "dimensions"),
    ),
}
ANALYSES = Registry(
    "analysis",
    "neuroweft.analyses",
    {
        name: f"neuroweft.analyses.{package}.{name}:ANALYSIS"
        for package, names in _BUILT_IN.items()
        for name in names
    },
    lambda part: isinstance(part, Analysis),
)
"""By their names in recipes."""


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
    return ANALYSES.load(name)


def analysis_task(trials: Trials, recipe: Recipe) -> Task[Result]:
    analysis = find_analysis(recipe.analysis)
    options = analysis.options.checked(recipe.options)
    if reason := analysis.obstacle(trials, recipe):
        raise InputError(reason)
    return (yield from analysis.run(trials, recipe, options))


def analyse(trials: Trials, recipe: Recipe) -> Any:
    """Run the recipe's analysis on the trials, as the window and the command line do."""
    return finish(analysis_task(trials, recipe))
