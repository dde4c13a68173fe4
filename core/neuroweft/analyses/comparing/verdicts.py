"""Which of several results lie above chance, and which differ. Each family is corrected whole."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np

from neuroweft.analyses.comparing.lineup import Lineup
from neuroweft.arrays import Array
from neuroweft.chunks import TICK
from neuroweft.findings import Evidence
from neuroweft.stats.scores import FEWEST_UNITS
from neuroweft.stats.significance import LEVEL, family_p_values, spread_evenly
from neuroweft.stats.splits import renumbered
from neuroweft.tasks import Task

FLIPS = 1999
MOST_IN_PAIRS = 12
"""Of more results than these, each is set against the mean of the others."""
OTHERS = "the others"
_SHARED_TRAINING = 2.0
"""Near chance, folds that share training trials make a score's variance up to this much larger."""


@dataclass(frozen=True)
class Difference:
    """``first`` less ``second`` at each point, with its corrected two-sided p."""

    first: str
    second: str
    values: Array
    p: Array
    paired: bool


@dataclass(frozen=True)
class Verdicts:
    """``above_chance`` has the corrected p of each point, for the names that could be tested."""

    above_chance: Mapping[str, Array] = field(default_factory=dict)
    differences: tuple[Difference, ...] = ()

    def significant(self, lineup: Lineup) -> Array:
        """(name, …)"""
        none = np.ones(lineup.values.shape[1:])
        return np.array([self.above_chance.get(name, none) for name in lineup.names]) <= LEVEL


def verdicts_task(lineup: Lineup, *, differences: bool = True) -> Task[Verdicts]:
    if not lineup.known:
        return Verdicts()
    above = yield from _above_chance(lineup)
    return Verdicts(above, (yield from _differences(lineup)) if differences else ())


def _above_chance(lineup: Lineup) -> Task[dict[str, Array]]:
    """Results on the same trials had the same permutations, so their maxima go together."""
    maps = {
        name: np.concatenate([values[None], lineup.on_axes(measure, measure.evidence.null)])
        for name, values, measure in zip(lineup.names, lineup.values, lineup.measures, strict=True)
        if measure.evidence and measure.evidence.null is not None
    }
    count, rng = max(map(len, maps.values()), default=0), np.random.default_rng(0)

    def filled(own: Array) -> Array:
        """A design with few labellings has each of them several times."""
        return np.concatenate([own, own[rng.integers(len(own), size=count - len(own))]])

    every = (spread_evenly(filled(each)) for each in maps.values())
    return dict(zip(maps, (yield from family_p_values(every, lineup.continuous)), strict=True))


@dataclass(frozen=True)
class _Flipped:
    """A result's sums under each flip of its held-out units, (flip, …), and its trials’ key."""

    earned: Array
    share: Array
    key: bytes


def _differences(lineup: Lineup) -> Task[tuple[Difference, ...]]:
    """With no difference, a unit's lead over the common score could as well have the other sign.

    Results on the same trials share their flips, so that what they have in common cancels.
    """
    flipped = yield from _flipped(lineup)
    values = dict(zip(lineup.names, np.nan_to_num(lineup.values), strict=True))
    chance = dict(zip(lineup.names, lineup.chance, strict=True))
    contrasts = [
        (name, others)
        for name, candidates in _contrasts(list(flipped))
        if (others := [other for other in candidates if chance[other] == chance[name]])
    ]

    def mean(parts: Iterable[Array]) -> Array:
        return np.asarray(np.mean(list(parts), axis=0))

    def lead(name: str, others: list[str]) -> Array:
        return np.asarray(values[name] - mean(values[other] for other in others))

    def both_ways() -> Iterator[Array]:
        for name, others in contrasts:
            common = mean(values[each] for each in (name, *others))
            own, *rest = (flipped[n].earned - common * flipped[n].share for n in (name, *others))
            null = own - sum(rest) / len(rest)
            maps = np.concatenate([lead(name, others)[None], null])
            # With few errors at a point, its flips scatter too little to be trusted alone.
            spread = np.sqrt(np.mean(null**2, axis=0))
            maps /= np.maximum(spread, max(0.5 * spread.mean(), 1e-9))
            yield from (maps, -maps)

    p = yield from family_p_values(both_ways(), lineup.continuous)
    return tuple(
        Difference(
            name,
            others[0] if len(flipped) <= MOST_IN_PAIRS else OTHERS,
            lead(name, others),
            np.minimum(p[2 * index], p[2 * index + 1]),
            all(flipped[name].key == flipped[other].key for other in others),
        )
        for index, (name, others) in enumerate(contrasts)
    )


def _contrasts(names: list[str]) -> list[tuple[str, list[str]]]:
    if len(names) <= MOST_IN_PAIRS:
        return [(first, [second]) for first, second in combinations(names, 2)]
    return [(name, [other for other in names if other != name]) for name in names]


def _flipped(lineup: Lineup) -> Task[dict[str, _Flipped]]:
    """Of the results that have enough held-out units. Paired ones take the widest among them."""
    having = [
        (name, measure, measure.evidence)
        for name, measure in zip(lineup.names, lineup.measures, strict=True)
        if measure.evidence and _n_units(measure.evidence) >= FEWEST_UNITS
    ]
    widest = {each.key: each for *_, each in sorted(having, key=lambda h: -_n_units(h[2]))}
    found = {}
    for number, (name, measure, own) in enumerate(having):
        units = renumbered(widest[own.key].units)
        signs = _signs(units.max() + 1, [0, list(widest).index(own.key)])
        sums = []
        for by_trial in own.earned, own.share:
            on_axes = lineup.on_axes(measure, by_trial)
            by_unit = np.zeros((signs.shape[1], *on_axes.shape[1:]), np.float32)
            np.add.at(by_unit, units, on_axes)
            sums.append(np.tensordot(signs, by_unit, 1) * np.float32(_SHARED_TRAINING**0.5))
            yield TICK
        if (draws := own.draws) is not None:  # another set of draws would give another mean
            errors = lineup.on_axes(measure, draws - draws.mean(axis=0))
            errors = errors / np.sqrt(len(draws) * (len(draws) - 1))
            sums[0] += np.tensordot(_signs(len(draws), [1, number]), errors, 1)
        found[name] = _Flipped(sums[0], sums[1], own.key)
    return found


def _n_units(evidence: Evidence) -> int:
    return len(np.unique(evidence.units))


def _signs(count: int, seed: list[int]) -> Array:
    bits = np.random.default_rng(seed).integers(2, size=(FLIPS, count), dtype=np.int8)
    return (1 - 2 * bits).astype(np.float32)
