"""Columns that could be recognised in place of the label. Structure decides; names break ties."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from neuroweft.arrays import Array
from neuroweft.decoding import columns, splits
from neuroweft.decoding.columns import is_constant_within
from neuroweft.decoding.sample import Sample
from neuroweft.decoding.settings import DecodingSettings
from neuroweft.decoding.structure.evidence import p_of_difference
from neuroweft.trials import Trials

_UNEVEN, _FAINTLY_UNEVEN = 0.01, 0.05


@dataclass(frozen=True, eq=False)
class Factor:
    """A column whose values repeat. ``codes`` has an entry for every trial, -1 if it is missing.

    role : what its name or the user says that it is
    pure : whether each of its values has a single value of the label
    """

    name: str
    codes: Array
    role: columns.Role | None
    pure: bool

    def of(self, sample: Sample) -> Array:
        return splits.renumbered(self.codes[sample.rows] + 1)


@dataclass(frozen=True)
class Grouping:
    """One way to treat the columns.

    held_out : its values stay on one side of every split
    whole : within ``held_out``, its values are permuted whole; it may be that very column
    crossed : its values come again in every subject, and are held out and permuted whole too
    walls : labels are permuted within their values
    uneven : those of ``held_out`` and ``walls`` whose values differ in their share of the classes
    """

    held_out: Factor | None = None
    whole: Factor | None = None
    crossed: Factor | None = None
    walls: tuple[Factor, ...] = ()
    uneven: tuple[Factor, ...] = ()


class Factors:
    """The table's columns, as they stand to the label in a sample of trials in recorded order."""

    def __init__(
        self, trials: Trials, settings: DecodingSettings, sample: Sample, activity: Array
    ) -> None:
        self._settings, self._sample, self._activity = settings, sample, activity[sample.rows]
        self._labels = splits.renumbered(sample.codes)
        marked = [
            name for name in (settings.group, settings.subjects) if name not in ("auto", None)
        ]
        skipped = {sample.label, settings.order, *settings.stimulus, *columns.MADE_UP}
        found = [
            self._factor(trials, str(name))
            for name in dict.fromkeys([*marked, *trials.table])
            if name in marked or not (name in skipped or columns.counts_trials(trials, name))
        ]
        self.given = next((each for each in found if each.name == settings.group), None)
        self.all = [each for each in found if self._repeats(each)]

    def _factor(self, trials: Trials, name: str) -> Factor:
        role, subjects = columns.role_of(name), self._settings.subjects
        if subjects != "auto":
            role = "people" if name == subjects else None if role == "people" else role
        codes = trials.classes(name)[0]
        return Factor(name, codes, role, is_constant_within(self._labels, codes[self._sample.rows]))

    def _repeats(self, factor: Factor) -> bool:
        codes = factor.codes[self._sample.rows]
        count = len(np.unique(codes[codes >= 0]))
        if factor.role:
            return 1 < count < len(codes)
        return 1 < count <= 0.6 * len(codes) and (codes < 0).mean() < 0.1

    def groupings(self) -> Iterator[Grouping]:
        """The safest first. Each later one is for when the classes allow no split by the former."""
        if self._settings.group != "auto":
            yield self._grouping(self.given)
            return
        for factor in [*self._safest_first(), None]:
            yield self._grouping(factor)

    def _safest_first(self) -> list[Factor]:
        """The columns that ought to be held out."""
        nests = self._nests(None)
        people = [each for each in self.all if each.role == "people"]
        days = [each for role in ("days", "folders") for each in self.all if each.role == role]
        others = sorted(
            (each for each in self.all if self._is_uneven_sitting(each)), key=self._count
        )
        inner = nests[0].of(self._sample) if nests else None
        wider = [
            each
            for each in (*days, *others)
            if inner is None or is_constant_within(each.of(self._sample), inner)
        ]
        return list(dict.fromkeys([*people, *wider, *nests, *days]))

    def unheeded(self, held_out: Factor | None) -> Factor | None:
        """The column that ought to be held out, if holding out this one does not see to it."""
        for factor in self._safest_first():
            if factor.pure and (self._values_by_class(factor) > 1).sum() < 2:
                continue
            covered = held_out and is_constant_within(
                held_out.of(self._sample), factor.of(self._sample)
            )
            return None if covered or (held_out and not factor.pure) else factor
        return None

    def renaming(self) -> list[Factor]:
        """The columns that give the label away, but of which some class has only one value.

        One that is just another name for the classes is left out, unless its name says more.
        """
        found = [
            each
            for each in self.all
            if each.pure
            and (counts := self._values_by_class(each)).min() < 2
            and (each.role or counts.max() > 1)
        ]
        return sorted(found, key=lambda each: [*columns.ROLES, None].index(each.role))

    def conditions(self) -> Array:
        """Numbers for the classes, crossed with the other things that the experiment varied."""
        cells = self._labels
        for factor in sorted(self.all, key=self._count):
            finer = splits.renumbered(cells, factor.of(self._sample))
            if not factor.role and self._crosses_label(factor) and finer.max() < len(cells) / 4:
                cells = finer
        return cells

    def _grouping(self, held_out: Factor | None) -> Grouping:
        grouping = Grouping(held_out, held_out if held_out and held_out.pure else None)
        if held_out and not held_out.pure:
            outer = held_out.of(self._sample)
            for nest in self._nests(outer):
                if not nest.pure or is_constant_within(outer, nest.of(self._sample)):
                    grouping = replace(grouping, whole=grouping.whole or nest)
                elif held_out.role == "people" and not grouping.crossed:
                    grouping = replace(grouping, crossed=nest)
        units = np.arange(len(self._labels))
        if grouping.whole and held_out:
            units = splits.renumbered(held_out.of(self._sample), grouping.whole.of(self._sample))
        walls = self._walls(held_out, units)
        uneven = [
            each
            for each in (held_out, *walls)
            if each and not each.pure and self._p_of_shares(each, units) < _FAINTLY_UNEVEN
        ]
        return replace(grouping, walls=walls, uneven=tuple(uneven))

    def _nests(self, outer: Array | None) -> list[Factor]:
        """Columns within whose values the label never changes, the widest first.

        With ``outer``, values may be numbered anew within each of its groups.
        """
        found = []
        for factor in self.all:
            codes = factor.of(self._sample)
            if not factor.pure and outer is not None:
                codes = splits.renumbered(outer, codes)
            if not is_constant_within(self._labels, codes):
                continue
            counts = self._values_by_class(factor, codes)
            if (
                outer is not None
                and codes.max() + 1 <= len(np.unique(splits.renumbered(outer, self._labels)))
                and not factor.role
            ):
                continue  # no finer than the label, such as a hand that is assigned to each class
            if (factor.role and (counts > 1).sum() > 1 and codes.max() + 1 < len(codes)) or (
                counts.min() > 1 and self._is_no_accident(codes) and not self._is_derived(factor)
            ):
                found.append(factor)
        found.sort(key=lambda each: (self._count(each), not each.role))
        # An age that two patients happen to share must not displace the patient.
        alike = [each for each in found if self._count(each) < 1.5 * self._count(found[0])]
        alike.sort(key=lambda each: (not each.role, -self._count(each)))
        return list(dict.fromkeys([*alike, *found]))

    def _values_by_class(self, factor: Factor, codes: Array | None = None) -> Array:
        firsts = splits.first_rows(factor.of(self._sample) if codes is None else codes)
        if self._sample.quantity is not None:
            return np.full(2, len(firsts) // 2)
        return np.bincount(self._labels[firsts], minlength=self._labels.max() + 1)

    def _is_no_accident(self, codes: Array) -> bool:
        agreeing = ((np.bincount(self._labels) / len(codes)) ** 2).sum()
        return bool(agreeing ** (len(codes) - codes.max() - 1) < 1e-3)

    def _is_derived(self, factor: Factor) -> bool:
        """Whether it merely names the combinations of the label and another condition."""
        codes = factor.of(self._sample)
        return any(
            not other.role
            and self._crosses_label(other)
            and is_constant_within(other.of(self._sample), codes)
            and is_constant_within(codes, splits.renumbered(self._labels, other.of(self._sample)))
            for other in self.all
        )

    def _crosses_label(self, factor: Factor) -> bool:
        pairs = splits.renumbered(self._labels, factor.of(self._sample)).max() + 1
        return bool(pairs >= 0.9 * self._count(factor) * (self._labels.max() + 1))

    def _count(self, factor: Factor) -> int:
        return int(factor.of(self._sample).max()) + 1

    def _is_sitting(self, factor: Factor) -> bool:
        """Such as a file or a day: named as one, or each value is one stretch of trials."""
        stretches = splits.runs_of(factor.of(self._sample))[-1] + 1
        follows_label = is_constant_within(factor.of(self._sample), self._labels)
        if factor.role in ("people", "days"):
            return True
        return not follows_label and (bool(factor.role) or stretches <= 1.2 * self._count(factor))

    def _is_uneven_sitting(self, factor: Factor) -> bool:
        if (
            factor.pure
            or not self._is_sitting(factor)
            or self._count(factor) < 3 - bool(factor.role)
        ):
            return False
        nests = self._nests(None)
        units = nests[0].of(self._sample) if nests else np.arange(len(self._labels))
        return (
            factor.name not in self._settings.confounds
            and self._p_of_shares(factor, units) < _UNEVEN
        )

    def _p_of_shares(self, factor: Factor, units: Array) -> float:
        rows = splits.first_rows(units)
        parts = factor.of(self._sample)[rows]
        return p_of_difference(self._sample.signs[rows], parts, np.zeros_like(parts))

    def _walls(self, held_out: Factor | None, units: Array) -> tuple[Factor, ...]:
        """Every sitting, and the one other column that goes most with both label and activity."""
        others = [
            each
            for each in self.all
            if each is not held_out
            and each.name not in self._settings.confounds
            and not each.pure
            and is_constant_within(each.of(self._sample), units)
        ]
        sittings = [each for each in others if self._is_sitting(each)]
        rows = splits.first_rows(units)
        within = splits.renumbered(
            np.zeros_like(units),
            *(each.of(self._sample) for each in (held_out, *sittings) if each and not each.pure),
        )[rows]
        classes = self._labels[rows]
        if self._sample.quantity is not None:
            classes = splits.quantiles(self._sample.quantity[rows], 5)
        suspects = {}
        for factor in others:
            parts = factor.of(self._sample)[rows]
            if factor in sittings or parts.max() >= len(rows) / 4:
                continue
            p = p_of_difference(self._sample.signs[rows], parts, within)
            seen = (
                p < _FAINTLY_UNEVEN
                and p_of_difference(self._activity[rows], parts, splits.renumbered(within, classes))
                < _UNEVEN
            )
            if seen:
                suspects[factor] = p
        return (*sittings, *sorted(suspects, key=suspects.__getitem__)[:1])
