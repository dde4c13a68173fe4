"""What to hold out, and to permute whole or within. Structure decides; names break ties."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from neuroweft.arrays import Array
from neuroweft.data.naming import ROLES
from neuroweft.stats import columns, splits
from neuroweft.stats.columns import is_constant_within
from neuroweft.stats.evidence import CLEAR, FAINT, p_of_difference, p_of_interaction
from neuroweft.stats.sample import Sample
from neuroweft.stats.settings import DecodingSettings
from neuroweft.stats.structure.factors import Factor, values_by_class
from neuroweft.stats.structure.walls import Walls, find_walls, p_of_shares

_MANY = 5


@dataclass(frozen=True)
class Grouping:
    """One way to treat the columns.

    held_out : its values stay on one side of every split
    whole : within ``held_out``, its values are permuted whole; it may be that very column
    crossed : its values come again in every subject, and are held out and permuted whole too
    walls : the columns within whose values labels are permuted
    uneven : whether the values of ``held_out`` differ in their share of the classes
    own_codes : whether its values may each have a code of their own, as people do
    """

    held_out: Factor | None
    whole: Factor | None
    crossed: Factor | None
    walls: Walls
    uneven: bool
    own_codes: bool


@dataclass(frozen=True)
class Groupings:
    """``activity`` has a row for each trial of the sample."""

    factors: list[Factor]
    measurements: dict[str, Array]
    settings: DecodingSettings
    sample: Sample
    activity: Array

    def __iter__(self) -> Iterator[Grouping]:
        """The safest first. Each later one is for when the classes allow no split by the former."""
        given = next((each for each in self.factors if each.name == self.settings.group), None)
        return map(self._holding_out, [*self._wanted, None] if self._automatic else [given])

    def unheeded(self, held_out: Factor | None) -> Factor | None:
        """The column that ought to be held out, if the user's choice does not see to it."""
        possible = (each for each in self._wanted if not self._is_single(each))
        if self._automatic or (factor := next(possible, None)) is None:
            return None
        covered = held_out and (held_out.holds(factor.parts) or not factor.pure)
        return None if covered else factor

    def would_guard(self, factor: Factor) -> bool:
        """Whether a column that the user set aside goes with the label enough to fake it."""
        if not factor.repeats:
            return False
        if factor.pure:
            return bool(values_by_class(self.sample, factor.parts).min() > 1)
        rows = np.arange(len(self.sample.rows))
        return p_of_shares(factor, rows) < CLEAR or self._has_own_codes(factor)

    def renaming(self) -> list[Factor]:
        """The columns that give the label away, but of which some class has only one value.

        One that is just another name for the classes is left out, unless its name says more.
        """
        found = [
            each
            for each in self.factors
            if each.pure
            and (counts := values_by_class(self.sample, each.parts)).min() < 2
            and (each.role or (counts.max() > 1 and not each.counts))
        ]
        return sorted(found, key=lambda each: [*ROLES, None].index(each.role))

    @property
    def _automatic(self) -> bool:
        return self.settings.group == "auto"

    def _is_single(self, factor: Factor) -> bool:
        return factor.pure and (values_by_class(self.sample, factor.parts) > 1).sum() < 2

    @cached_property
    def _wanted(self) -> list[Factor]:
        """The columns that ought to be held out, the widest relation first."""
        nests = self._nests(None)
        units = nests[0].parts if nests else np.arange(len(self.sample.rows))
        people = [each for each in self.factors if each.role == "people"]
        days = [each for role in ("days", "folders") for each in self.factors if each.role == role]
        others = sorted(self._others(None), key=lambda each: each.count)
        risky = [
            each
            for each in others
            if self._is_uneven(each, units)
            or self._has_own_codes(each)
            # Few subjects in each litter could not be permuted if folds cut across litters.
            or (nests and each.is_sitting and each.count >= _MANY)
        ]
        wider = [each for each in (*days, *risky) if each.holds(units)]
        varied = [each for each in people if not each.pure]
        return list(dict.fromkeys([*varied, *wider, *nests, *people, *days]))

    def _is_uneven(self, factor: Factor, units: Array) -> bool:
        can_hold_out = factor.is_sitting and (factor.role or factor.count > 2)
        return bool(can_hold_out and p_of_shares(factor, splits.first_rows(units)) < CLEAR)

    def _has_own_codes(self, factor: Factor) -> bool:
        """Such as repetitions that were each cut into windows, or people under another name.

        A condition may also change the code, but then the classes mostly keep a common one.
        """
        if self.sample.quantity is not None or factor.count < 3 or not factor.has_every_class:
            return False
        if columns.is_named_for_condition(factor.name):
            return False
        own, shared = p_of_interaction(self.activity, self.sample.codes, factor.parts)
        return own < CLEAR / 2 and bool(factor.role or factor.counts or shared > CLEAR)

    def _others(self, held_out: Factor | None) -> list[Factor]:
        return [
            each
            for each in self.factors
            if not (each is held_out or each.pure or each.name in self.settings.confounds)
        ]

    def _holding_out(self, held_out: Factor | None) -> Grouping:
        whole, crossed, outer = held_out, None, None
        units = np.arange(len(self.sample.rows))
        if held_out and not held_out.pure:
            outer, nests = held_out, self._nests(held_out.parts)
            inside = [each for each in nests if not each.pure or held_out.holds(each.parts)]
            whole = next(iter(inside), None)
            if held_out.role == "people":
                items = (each for each in nests if not (each in inside or each.counts))
                crossed = next(items, None)
        if whole and held_out:
            units = splits.renumbered(held_out.parts, whole.parts)
        others = [each for each in self._others(held_out) if each.holds(units) and not each.counts]
        walls = find_walls(self.sample, self.activity, units, outer, others, self.measurements)
        uneven = outer is not None and p_of_shares(outer, splits.first_rows(units)) < FAINT
        own = outer is not None and (outer.role == "people" or self._has_own_codes(outer))
        return Grouping(held_out, whole, crossed, walls, uneven, own)

    def _nests(self, outer: Array | None) -> list[Factor]:
        """Columns within whose values the label never changes, the widest first.

        With ``outer``, values may be numbered anew within each of its groups.
        """
        found = [each for each in self.factors if self._is_nest(each, outer)]
        # An age that two patients happen to share must not displace the patient.
        finest = max((each.count for each in found), default=0)
        lucky = [each for each in found if not (each.role or self._agree(finest - each.count))]
        lucky = [each for each in lucky if each.count < finest]
        return sorted(found, key=lambda each: (each in lucky, each.count, not each.role))

    def _agree(self, repeats: int) -> bool:
        """Whether so many repeats would hardly have the same label by luck."""
        labels = self.sample.codes
        return bool(((np.bincount(labels) / len(labels)) ** 2).sum() ** repeats < CLEAR)

    def _is_nest(self, factor: Factor, outer: Array | None) -> bool:
        labels, parts = self.sample.codes, factor.parts
        if outer is not None and not factor.pure:
            parts = splits.renumbered(outer, parts)
            # Such as the hand that each subject was told to use for each class.
            if not factor.role and is_constant_within(parts, splits.renumbered(outer, labels)):
                return False
        if not is_constant_within(labels, parts):
            return False
        counts, repeats = values_by_class(self.sample, parts), len(parts) - parts.max() - 1
        if factor.role:
            return bool((counts > 1).sum() > 1 and repeats)
        if counts.min() < 2 or not self._agree(repeats // 2) or self._is_derived(factor):
            return False
        # A few trigger codes that leave no trace in the activity cannot be recognised.
        unknown = counts.min() >= _MANY or not self.activity.any()
        return unknown or p_of_difference(self.activity, parts, labels) < FAINT

    def _is_derived(self, factor: Factor) -> bool:
        """Whether it merely names the combinations of the label and another condition."""
        return any(
            other.crosses_label
            and other.holds(factor.parts)
            and factor.holds(splits.renumbered(self.sample.codes, other.parts))
            for other in self.factors
        )
