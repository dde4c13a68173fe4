"""Repeat any analysis for each area, subject or electrode, from Python."""

from typing import Literal, cast

from neuroweft.analyses.comparing.each import Each
from neuroweft.analyses.registry import analyse
from neuroweft.data.trials import Trials
from neuroweft.errors import InputError
from neuroweft.recipe import Recipe
from neuroweft.settings import Auto


def for_each(
    trials: Trials,
    recipe: Recipe,
    column: str,
    *,
    channels: int | Literal["auto", "all"] = "auto",
    draws: int | Auto = "auto",
    neighbours: int | Auto = "auto",
) -> Each:
    """Run the recipe for each value of a column of either table, and compare the results.

    Parameters
    ----------
    column : of the trials or the channels, or "searchlight" for each electrode's neighbourhood
    channels : how many to draw from each value of a column of the channels, or "all"; "auto" is
        as many as the smallest has, of those with 20 or more
    draws : how often to draw them
    neighbours : how many of the nearest electrodes join each in a searchlight

    >>> import neuroweft as nw
    >>> from neuroweft.simulate import simulate
    >>> trials = simulate("emg", shape=(60, 8, 10)).trials
    >>> trials = trials.replace(channel_table={"limb": ["arm"] * 5 + ["hand"] * 3})
    >>> recipe = nw.Recipe(model={"kind": None}, decoding={"label": "direction", "permutations": 0})
    >>> each = nw.for_each(trials, recipe, "limb")
    >>> each.n_channels, each.results["arm"].accuracy > each.results["arm"].chance
    (3, True)
    """
    if not isinstance(column, str):
        raise InputError("Name a column of the trials or of the channels, or “searchlight”.")
    wanted = {"column": column, "channels": channels, "draws": draws, "neighbours": neighbours}
    return cast(Each, analyse(trials, recipe.changed(for_each=wanted)))
