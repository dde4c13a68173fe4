"""One measure of several runs on the axes that they share, and its test across them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import stdtrit

from neuroweft.analyses.shared.by_class import mean_and_spread
from neuroweft.arrays import Array
from neuroweft.findings import FRACTION, Dimension, Measure
from neuroweft.stats.significance import find_clusters, p_value, sign_flips
from neuroweft.study.members import Member, resampled
from neuroweft.wording import joined, percent

_MOST_FLIPS, _MOST_FLIPPED_VALUES = 9999, 20_000_000


@dataclass(frozen=True)
class Scores:
    """``measures`` has that of each member, as it declared it; ``axes`` are what all share."""

    members: tuple[Member, ...]
    measures: tuple[Measure, ...]
    axes: tuple[Dimension, ...]

    @cached_property
    def values(self) -> Array:
        """(member, …)"""
        return np.array([self._on_axes(each, each.values) for each in self.measures])

    @cached_property
    def chance(self) -> Array:
        return np.array([each.chance for each in self.measures], float)

    @cached_property
    def mean(self) -> Measure:
        """With Student's interval over the members that have a value at each point."""
        (mean, spread), count = mean_and_spread(self.values), (~np.isnan(self.values)).sum(axis=0)
        margin = stdtrit(count - 1, 0.975) * spread / np.sqrt(np.maximum(count, 1))
        first = self.measures[0]
        chance = None if np.isnan(self.chance).any() else float(self.chance.mean())
        interval = np.array([mean - margin, mean + margin]) if len(self.members) > 1 else None
        return Measure(first.name, first.title, mean, self.axes, first.unit, chance, interval)

    @property
    def continuous(self) -> bool:
        """Whether its points have neighbours, as on a curve, and so can form clusters."""
        return bool(self.axes) and all(axis.ordered for axis in self.axes)

    @property
    def known(self) -> bool:
        return bool(np.isfinite(self.values).any())

    @property
    def noun(self) -> str:
        """The measure's title within a sentence, where “R²” and “AUC” keep their capitals."""
        title = self.mean.title
        return title[0].lower() + title[1:] if title[1:2].islower() else title

    @property
    def title(self) -> str:
        names = joined([axis.name.replace("_", " ") for axis in self.axes])
        return f"{self.measures[0].title} by {names}" if names else self.measures[0].title

    @property
    def confounded(self) -> bool:
        """Whether some value may lie above chance by an unknown amount, with nothing to find."""
        return any(
            caveat.kind == "no_test" or measure.by_design is None
            for member, measure in zip(self.members, self.measures, strict=True)
            for caveat in member.confounds
        )

    def words(self, value: float) -> str:
        if (unit := self.mean.unit) == FRACTION:
            return f"{percent(value)}%"
        return f"{value:.3g} {unit}".strip() if unit or abs(value) >= 1 else f"{value:.2f}"

    def against_chance(self) -> tuple[Array, int]:
        """Each point's p, corrected for the others, and the number of sign flips behind it."""
        leads = np.nan_to_num(self.values - list(map(self._floor, self.members, self.measures)))
        most = int(np.clip(_MOST_FLIPPED_VALUES // leads[0].size, 199, _MOST_FLIPS))
        flips = sign_flips(len(leads), most, np.random.default_rng(0))
        lead, null = leads.mean(axis=0), np.tensordot(flips, leads, 1) / len(leads)
        if self.continuous:
            return find_clusters(lead, null).p_of_points, len(flips)
        largest = null.reshape(len(flips), -1).max(axis=1)
        return np.reshape([p_value(each, largest) for each in lead.flat], lead.shape), len(flips)

    def _floor(self, member: Member, measure: Measure) -> Array:
        """What the member would score with nothing to find: a trend may lift that above chance."""
        chance = np.full(self.values.shape[1:], measure.chance)
        if measure.by_design is None or not member.confounds:
            return chance
        return np.maximum(self._on_axes(measure, measure.by_design), chance)

    def _on_axes(self, measure: Measure, values: Array | float) -> Array:
        array = np.broadcast_to(np.asarray(values, float), np.shape(measure.values))
        for index, (own, shared) in enumerate(zip(measure.axes, self.axes, strict=True)):
            if own.match == "interpolated":
                array = resampled(array, own.coordinates, shared.coordinates, index)
            else:
                places = {key: place for place, key in enumerate(_keys(own).tolist())}
                array = array.take([places[key] for key in shared.coordinates.tolist()], index)
        return array


def scores_of(members: Sequence[Member], wanted: Sequence[Measure]) -> list[Scores]:
    """One for each kind of the wanted measures, from all members that have it."""
    found = []
    for kind in dict.fromkeys(map(_kind, wanted)):
        having = [(each, own) for each in members for own in each.measures if _kind(own) == kind]
        owners, measures = zip(*having, strict=True)
        axes = zip(*(measure.axes for measure in measures), strict=True)
        found.append(Scores(owners, measures, tuple(map(_shared, axes))))
    return found


def _kind(measure: Measure) -> tuple[object, ...]:
    axes = ((axis.name, axis.unit, axis.ordered) for axis in measure.axes)
    return measure.name, measure.title, measure.unit, *axes


def _keys(axis: Dimension) -> Array:
    return axis.coordinates.round(9) if axis.ordered else axis.coordinates


def _shared(axes: Sequence[Dimension]) -> Dimension:
    """Those of the first one's coordinates that all have, which may be none."""
    first, keys = axes[0], _keys(axes[0])
    for other in map(_keys, axes[1:]):
        if first.match == "interpolated":
            keys = keys[(keys >= other.min()) & (keys <= other.max())]
        else:
            keys = keys[np.isin(keys, other) & (first.match == "equal")]
    return replace(first, coordinates=keys)
