"""Columns that are not held out, but within whose values the labels are permuted."""

from dataclasses import dataclass

import numpy as np

from neuroweft.arrays import Array
from neuroweft.stats import splits
from neuroweft.stats.columns import is_constant_within
from neuroweft.stats.evidence import CLEAR, FAINT, means_by, p_of_difference
from neuroweft.stats.sample import Sample
from neuroweft.stats.structure.factors import Factor

_MOST_COVARIATES, _UNITS_PER_RANGE, _MOST_RANGES = 3, 6, 10


@dataclass(frozen=True)
class Walls:
    """Labels are permuted ``within`` the values of all these, and of what is held out.

    across : each fixes the label within a held-out group, as the session of a crossover does, so
        labels are permuted within its values but across the groups, as a test of its own
    telling : those of either kind that could fake a result
    """

    within: tuple[Factor, ...]
    across: tuple[Factor, ...]
    telling: tuple[Factor, ...]


def p_of_shares(factor: Factor, rows: Array, within: Array | None = None) -> float:
    """Whether the label differs between its values, among these rows of its sample."""
    within = np.zeros_like(rows) if within is None else within
    return p_of_difference(factor.sample.signs[rows], factor.parts[rows], within)


def find_walls(
    sample: Sample,
    activity: Array,
    units: Array,
    outer: Factor | None,
    others: list[Factor],
    measurements: dict[str, Array],
) -> Walls:
    """Every file or day, and the other columns that go with both the label and the activity."""
    rows, activity = splits.first_rows(units), means_by(activity, units)
    groups = outer.parts if outer else units * 0
    labels = sample.codes[rows]
    if sample.quantity is not None:
        labels = splits.quantiles(sample.quantity[rows], 5)

    def is_seen(factor: Factor, within: Array) -> bool:
        level = FAINT if len(rows) < len(units) else CLEAR  # subjects are few
        return (
            p_of_difference(activity, factor.parts[rows], splits.renumbered(within, labels)) < level
        )

    fixing = [
        each
        for each in others
        if outer and is_constant_within(sample.codes, splits.renumbered(groups, each.parts))
    ]
    across = [each for each in fixing if p_of_shares(each, rows) < 0.5 and is_seen(each, rows * 0)]
    sittings = [each for each in others if each.is_sitting and each not in fixing]
    within = splits.renumbered(groups, *(each.parts for each in sittings))[rows]
    rest = [each for each in others if not each.is_sitting and each.count < len(rows) / 4]
    rest = [each for each in rest if each not in fixing]
    named = {each.name for each in (*rest, *sittings, *fixing)}
    graded = [
        _in_ranges(name, values, sample, units)
        for name, values in measurements.items()
        if name not in named and np.array_equal(values, values[rows][units], equal_nan=True)
    ]
    graded = [each for each in graded if not _restates(each, rows)]

    def p_of_link(factor: Factor, within: Array) -> float:
        if factor not in graded:
            return p_of_shares(factor, rows, within)
        return p_of_difference(factor.parts[rows, None].astype(float), labels, within)

    found: list[Factor] = []
    for factor in sorted(rest + graded, key=lambda each: p_of_link(each, within)):
        if len(found) == _MOST_COVARIATES or p_of_link(factor, within) > FAINT:
            continue
        finer = splits.renumbered(within, factor.parts[rows])
        varied = splits.varies_within(labels, finer)
        if (not found or varied.mean() > 0.5) and is_seen(factor, within):
            found, within = [*found, factor], finer
    uneven = [each for each in sittings if p_of_shares(each, rows, groups[rows]) < CLEAR]
    return Walls((*sittings, *found), tuple(across), (*found, *across, *uneven))


def _in_ranges(name: str, values: Array, sample: Sample, units: Array) -> Factor:
    own = values[splits.first_rows(units)]
    count = int(np.clip(len(own) // _UNITS_PER_RANGE, 1, _MOST_RANGES))
    codes = np.full(sample.rows.max() + 1, -1)
    codes[sample.rows] = np.where(np.isnan(own), -1, splits.ranges(own, count))[units]
    return Factor(name, codes, None, sample)


def _restates(factor: Factor, rows: Array) -> bool:
    """Whether it explains nearly all of the label, as what the label was made from does."""
    signs, parts = factor.sample.signs[rows], splits.renumbered(factor.parts[rows])
    return bool(means_by(signs, parts)[parts].var(axis=0).sum() > 0.75 * signs.var(axis=0).sum())
