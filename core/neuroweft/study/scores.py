"""One measure of several runs on the axes that they share, and its test across them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import stdtrit

from neuroweft.analyses.comparing.lineup import Lineup, line_up
from neuroweft.analyses.shared.by_class import mean_and_spread
from neuroweft.arrays import Array
from neuroweft.findings import Measure
from neuroweft.stats.significance import find_clusters, p_value, sign_flips
from neuroweft.study.members import Member

_MOST_FLIPS, _MOST_FLIPPED_VALUES = 9999, 20_000_000


@dataclass(frozen=True)
class Scores(Lineup):
    members: tuple[Member, ...]

    @cached_property
    def mean(self) -> Measure:
        """With Student's interval over the members that have a value at each point."""
        (mean, spread), count = mean_and_spread(self.values), (~np.isnan(self.values)).sum(axis=0)
        margin = stdtrit(count - 1, 0.975) * spread / np.sqrt(np.maximum(count, 1))
        first, chance = self.first, self.mean_chance
        interval = np.array([mean - margin, mean + margin]) if len(self.members) > 1 else None
        return Measure(first.name, first.title, mean, self.axes, first.unit, chance, interval)

    @property
    def confounded(self) -> bool:
        """Whether some value may lie above chance by an unknown amount, with nothing to find."""
        return any(
            caveat.kind == "no_test" or measure.by_design is None
            for member, measure in zip(self.members, self.measures, strict=True)
            for caveat in member.confounds
        )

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
        return np.maximum(self.on_axes(measure, measure.by_design), chance)


def scores_of(members: Sequence[Member], wanted: Sequence[Measure]) -> list[Scores]:
    """One for each kind of the wanted measures, from all members that have it."""
    by_name = {member.name: member for member in members}
    return [
        Scores(each.names, each.measures, each.axes, tuple(by_name[name] for name in each.names))
        for each in line_up({member.name: member.measures for member in members}, wanted)
    ]
