"""Where the settings start for trials that have just been opened."""

from neuroweft.data.trials import Trials
from neuroweft.recipe import Recipe


def starting_recipe(trials: Trials) -> Recipe:
    """Decode the likeliest label, or find modules alone where there is none."""
    from neuroweft.stats.columns import suggest_label

    label = suggest_label(trials)
    return Recipe.checked({"analysis": "decode" if label else "fit", "decoding": {"label": label}})
