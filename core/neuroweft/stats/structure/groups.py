"""What to hold out, and to permute whole or within. Structure decides; names break ties."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from neuroweft.arrays import Array
from neuroweft.stats import columns, splits
from neuroweft.stats.columns import is_constant_within
from neuroweft.stats.evidence import p_of_difference
from neuroweft.stats.sample import Sample
from neuroweft.stats.settings import DecodingSettings
from neuroweft.stats.structure.factors import Factor, values_by_class

_CLEAR, _FAINT = 0.01, 0.05
_MOST_COVARIATES = 3


@dataclass(frozen=True)
class Grouping:
    """One way to treat the columns.

    held_out : its values stay on one side of every split
    whole : within ``held_out``, its values are permuted whole; it may be that very column
    crossed : its values come again in every subject, and are held out and permuted whole too
    sittings : other files or days, within which labels are permuted
    covariates : go with both label and activity, so labels are permuted within them too
    uneven : whether the values of ``held_out`` differ in their share of the classes
    """

    held_out: Factor | None
    whole: Factor | None
    crossed: Factor | None
    sittings: tuple[Factor, ...]
    covariates: tuple[Factor, ...]
    uneven: bool


@dataclass(frozen=True)
class Groupings:
    """``activity`` has a row for each trial of the sample."""

    factors: list[Factor]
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

    def renaming(self) -> list[Factor]:
        """The columns that give the label away, but of which some class has only one value.

        One that is just another name for the classes is left out, unless its name says more.
        """
        found = [
            each
            for each in self.factors
            if each.pure
            and (counts := values_by_class(self.sample, each.parts)).min() < 2
            and (each.role or counts.max() > 1)
        ]
        return sorted(found, key=lambda each: [*columns.ROLES, None].index(each.role))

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
        uneven = [
            each
            for each in sorted(self._others(None), key=lambda each: each.count)
            if each.is_sitting
            and (each.role or each.count > 2)
            and self._p_of_shares(each, splits.first_rows(units)) < _CLEAR
        ]
        wider = [each for each in (*days, *uneven) if each.holds(units)]
        return list(dict.fromkeys([*people, *wider, *nests, *days]))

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
                crossed = next((each for each in nests if each not in inside), None)
        if whole and held_out:
            units = splits.renumbered(held_out.parts, whole.parts)
        rows = splits.first_rows(units)
        others = [each for each in self._others(held_out) if each.holds(units)]
        sittings = tuple(each for each in others if each.is_sitting)
        within = splits.renumbered(units * 0, *(each.parts for each in (outer, *sittings) if each))
        rest = [each for each in others if not each.is_sitting and each.count < len(rows) / 4]
        uneven = outer is not None and self._p_of_shares(outer, rows) < _FAINT
        covariates = self._covariates(rest, rows, within[rows])
        return Grouping(held_out, whole, crossed, sittings, covariates, uneven)

    def _nests(self, outer: Array | None) -> list[Factor]:
        """Columns within whose values the label never changes, the widest first.

        With ``outer``, values may be numbered anew within each of its groups.
        """
        found = [each for each in self.factors if self._is_nest(each, outer)]
        found.sort(key=lambda each: each.count)
        # An age that two patients happen to share must not displace the patient.
        alike = [each for each in found if each.count < 1.5 * found[0].count]
        alike.sort(key=lambda each: (not each.role, -each.count))
        return list(dict.fromkeys([*alike, *found]))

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
        by_luck = ((np.bincount(labels) / len(labels)) ** 2).sum() ** repeats
        return counts.min() > 1 and by_luck < 1e-3 and not self._is_derived(factor)

    def _is_derived(self, factor: Factor) -> bool:
        """Whether it merely names the combinations of the label and another condition."""
        return any(
            other.crosses_label
            and other.holds(factor.parts)
            and factor.holds(splits.renumbered(self.sample.codes, other.parts))
            for other in self.factors
        )

    def _p_of_shares(self, factor: Factor, rows: Array, within: Array | None = None) -> float:
        within = np.zeros_like(rows) if within is None else within
        return p_of_difference(self.sample.signs[rows], factor.parts[rows], within)

    def _covariates(self, others: list[Factor], rows: Array, within: Array) -> tuple[Factor, ...]:
        """The closest to the label first, and more only while it still varies within them."""
        labels, found = self.sample.codes[rows], list[Factor]()
        if self.sample.quantity is not None:
            labels = splits.quantiles(self.sample.quantity[rows], 5)
        for factor in sorted(others, key=lambda each: self._p_of_shares(each, rows, within)):
            if len(found) == _MOST_COVARIATES or self._p_of_shares(factor, rows, within) > _FAINT:
                continue
            parts, cells = factor.parts[rows], splits.renumbered(within, labels)
            finer = splits.renumbered(within, parts)
            varied = np.bincount(finer, labels != labels[splits.first_rows(finer)][finer]) > 0
            room = not found or varied[finer].mean() > 0.5
            if room and p_of_difference(self.activity[rows], parts, cells) < _CLEAR:
                found, within = [*found, factor], finer
        return tuple(found)
