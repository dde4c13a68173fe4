"""The table of analyses, and the one way to run any of them."""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Any, TypeAlias

from neuroweft.analyses.wrapped import Wrapped
from neuroweft.data.trials import Trials
from neuroweft.errors import InputError
from neuroweft.findings import Describable, Findings, Result, Tab
from neuroweft.plugins import Registry
from neuroweft.recipe import Recipe
from neuroweft.settings import Settings
from neuroweft.tasks import Task, finish

_Run: TypeAlias = Callable[
    [Trials, Recipe, Any], Task[Describable | Findings] | Describable | Findings
]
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
    run : takes the trials, the recipe and an instance of ``options``. It returns a `Result`,
        anything else with ``findings()``, or plain `Findings`.
    uses : the sections of the recipe that matter to it, or single fields such as
        "decoding.label"; the form hides the rest
    obstacle : why it cannot apply to these trials and settings, if so; quick to answer
    """

    title: str
    question: str
    tab: Tab
    run: _Run
    options: type[Settings] = Settings
    uses: tuple[str, ...] = ("model", "decoding")
    obstacle: Callable[[Trials, Recipe], str | None] = lambda trials, recipe: None


def find_analysis(name: str) -> Analysis:
    return ANALYSES.load(name)


def analysis_task(trials: Trials, recipe: Recipe, run: _Run | None = None) -> Task[Result]:
    """``run`` takes the place of the analysis's own."""
    given = {"given": trials, "recipe": recipe}
    trials, recipe = recipe.applied_to(trials)
    analysis = find_analysis(recipe.analysis)
    options = analysis.options.checked(recipe.options)
    if reason := analysis.obstacle(trials, recipe):
        raise InputError(reason)
    work = (run or analysis.run)(trials, recipe, options)
    outcome = (yield from work) if isinstance(work, Generator) else work
    result = outcome if isinstance(outcome, Result) else Wrapped(outcome)
    own = trials if result.trials is None else result.trials
    vars(result).update(given, trials=own)
    return result


def analyse(trials: Trials, recipe: Recipe) -> Result:
    """Run the recipe's analysis on the trials, as the window and the command line do.

    >>> import neuroweft as nw
    >>> from neuroweft.simulate import simulate
    >>> trials = simulate("emg", shape=(60, 8, 10)).trials
    >>> recipe = nw.Recipe(analysis="fit", model={"kind": "pca", "n_modules": 2})
    >>> nw.analyse(trials, recipe).findings().arrays["spatial_modules"].shape
    (2, 8)
    """
    return finish(analysis_task(trials, recipe))
