"""Which trials are related, whether or not there is a label."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from neuroweft.arrays import Array
from neuroweft.data.trials import Trials
from neuroweft.decoding.plan import design_for
from neuroweft.errors import InputError
from neuroweft.findings import Caveat
from neuroweft.recipe import Recipe
from neuroweft.stats import splits
from neuroweft.stats.columns import is_constant_within, source_column
from neuroweft.stats.design import Design
from neuroweft.tasks import Task


@dataclass(frozen=True)
class Related:
    """Trials with one number in ``units`` belong together; -1 is for no value of ``column``."""

    units: Array
    column: str | None = None

    @classmethod
    def by(cls, trials: Trials, column: str | None) -> "Related":
        """By the values of a column; without one, each trial is on its own."""
        return cls(np.arange(len(trials)) if column is None else trials.classes(column)[0], column)

    @cached_property
    def members(self) -> list[Array]:
        """The rows of each unit."""
        return [rows for rows in _rows_by(self.units) if self.units[rows[0]] >= 0]

    @property
    def groups(self) -> list[Array]:
        """The rows of each subject, day or the like, with those of none as one more."""
        return _rows_by(self.units) if self.column else [np.arange(len(self.units))]

    @property
    def together(self) -> bool:
        return len(self.members) < len(self.units)

    @property
    def words(self) -> str:
        if self.column is not None:
            return f"values of “{self.column}”"
        return "sets of related trials" if self.together else "trials"

    @property
    def count(self) -> str:
        return f"{len(self.members)} {self.words}"

    def halves(self, rows: Array, classes: Array, seed: int) -> tuple[Array, Array] | None:
        """Two parts of ``rows`` that share no unit, and have like shares of the ``classes``."""
        units, kinds = splits.renumbered(self.units[rows] + 1), splits.renumbered(classes[rows] + 1)
        if not units.any():
            return None
        if not is_constant_within(kinds, units):
            kinds = np.zeros_like(kinds)
        sides = splits.dealt(units, kinds, 2, np.random.default_rng([seed, 9]))
        return rows[sides == 0], rows[sides == 1]


def design_if_any(trials: Trials, recipe: Recipe) -> Task[tuple[Design | None, tuple[Caveat, ...]]]:
    """The folds for the recipe's label, and what qualifies them; or none, and perhaps why."""
    if recipe.decoding.label is None:
        return None, ()
    trials.column(recipe.decoding.label)
    try:
        design = yield from design_for(trials, recipe)
    except InputError as error:
        return None, (Caveat("left_out", "decoding", f"Decoding was left out. {error}"),)
    return design, (*design.caveats, Caveat("precaution", "split", design.split))


def related_trials(trials: Trials, recipe: Recipe) -> Task[Related]:
    """As decoding would hold them out; without a label, by the column of people, days or files."""
    return related_by(trials, (yield from design_if_any(trials, recipe))[0], recipe.decoding.group)


def related_by(trials: Trials, design: Design | None, group: str | None) -> Related:
    source = source_column(trials) if group == "auto" else group
    # Trials of one person are related even if the label says who that is.
    if design is None or design.label == source:
        return Related.by(trials, source)
    if design.group is not None:
        return Related.by(trials, design.group)
    # Modules are also fitted to the trials that decoding has no use for.
    return Related(np.where(design.units < 0, len(trials) + np.arange(len(trials)), design.units))


def _rows_by(units: Array) -> list[Array]:
    order = np.argsort(units, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(units[order])) + 1)
