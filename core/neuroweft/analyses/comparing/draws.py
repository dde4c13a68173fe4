"""The mean of one analysis over several draws of channels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from neuroweft.analyses.comparing.lineup import Lineup, line_up
from neuroweft.analyses.comparing.pictures import drawn_figures
from neuroweft.analyses.comparing.together import summit_words
from neuroweft.analyses.comparing.verdicts import Verdicts, verdicts_task
from neuroweft.analyses.shared.by_class import mean_and_spread
from neuroweft.arrays import Array
from neuroweft.findings import Evidence, Findings, Measure, Page, Result, headline
from neuroweft.stats.scores import Z
from neuroweft.stats.significance import LEVEL
from neuroweft.tasks import finish


@dataclass(frozen=True)
class Averaged(Result):
    """Each measure's mean is an attribute of its name, such as ``accuracy``.

    So is whatever all ``draws`` have in common, such as ``times``.
    """

    draws: tuple[Result, ...]
    described: tuple[Findings, ...]

    @cached_property
    def measures(self) -> tuple[Measure, ...]:
        return tuple(_mean(each) for each in self._lineups)

    @property
    def interval(self) -> Array | None:
        return self.measures[0].interval

    @property
    def p_value(self) -> float | None:
        """Of this mean alone, with no correction for others."""
        return next((float(p.min()) for p in self._verdicts.above_chance.values()), None)

    @property
    def significant(self) -> Array:
        return np.asarray(self._verdicts.above_chance.get("", np.ones(self._shape)) <= LEVEL)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name in ("draws", "described", "measures"):
            raise AttributeError(name)
        for measure in self.measures:
            if measure.name == name:
                return measure.values
        first, *others = (getattr(each, name) for each in self.draws)
        if all(np.array_equal(first, other) for other in others):
            return first
        raise AttributeError(f"“{name}” differs between the draws. Take it from one of .draws.")

    def findings(self) -> Findings:
        first = self.described[0]
        caveats = tuple(dict.fromkeys(c for each in self.described for c in each.caveats))
        shared = {
            key: value
            for key, value in first.summary.items()
            if all(np.array_equal(each.summary.get(key, ()), value) for each in self.described)
        }
        found = replace(first, caveats=caveats, notes=(), summary=shared, tables={}, arrays={})
        if not self.measures:
            return replace(found, sentence=f"The first draw: {first.sentence}", measures=())
        mean, lineup, page = self._alone, self._lineups[0], first.main_page
        sentence = f"Over {len(self.draws)} draws, mean {mean.noun} {summit_words(mean)}."
        figures = drawn_figures(mean, lineup.values, self.significant) or tuple(
            replace(each, caption="From the first draw.") for each in (page.shown if page else ())
        )
        return replace(
            found,
            sentence=headline(sentence, caveats),
            pages=(Page(page.tab if page else "Decoding", figures),),
            arrays={f"{lineup.first.name}_by_draw": lineup.values},
            measures=self.measures,
        )

    @property
    def _shape(self) -> tuple[int, ...]:
        return np.shape(self.measures[0].values)

    @cached_property
    def _lineups(self) -> list[Lineup]:
        declared = {str(number): each.measures for number, each in enumerate(self.described)}
        return [each for each in line_up(declared, self.described[0].measures) if each.known]

    @property
    def _alone(self) -> Lineup:
        return Lineup(("",), self.measures[:1], self.measures[0].axes)

    @cached_property
    def _verdicts(self) -> Verdicts:
        return finish(verdicts_task(self._alone, differences=False))


def _mean(draws: Lineup) -> Measure:
    """The interval is the draws' mean one, widened by the error of a mean of so few."""
    (mean, spread), first = mean_and_spread(draws.values), draws.first
    error = Z * np.nan_to_num(spread) / np.sqrt(len(draws.names))
    below, above = np.hypot(draws.intervals.mean(axis=1) - mean, error)
    interval = np.array([mean - below, mean + above])

    def averaged(parts: Sequence[Array | float | None]) -> Array | None:
        if any(part is None for part in parts):
            return None
        pairs = zip(draws.measures, parts, strict=True)
        return np.asarray(np.mean([draws.on_axes(m, np.asarray(p)) for m, p in pairs], axis=0))

    baselines = {
        name: averaged([each.baselines.get(name) for each in draws.measures])
        for name in first.baselines
    }
    return replace(
        first,
        values=mean if draws.axes else float(mean),
        axes=draws.axes,
        interval=None if np.isnan(interval).all() else interval.clip(*first.bounds),
        by_design=averaged([each.by_design for each in draws.measures]),
        baselines={name: values for name, values in baselines.items() if values is not None},
        evidence=_pooled(draws),
    )


def _pooled(draws: Lineup) -> Evidence | None:
    pairs = [(each, each.evidence) for each in draws.measures if each.evidence]
    if len(pairs) < len(draws.measures) or len({own.key for _, own in pairs}) > 1:
        return None
    widest = min((own for _, own in pairs), key=lambda own: len(np.unique(own.units)))
    nulls = [(own.shuffles, draws.on_axes(m, own.null)) for m, own in pairs if own.null is not None]
    return replace(
        widest,
        earned=np.mean([draws.on_axes(m, own.earned) for m, own in pairs], axis=0),
        share=np.mean([draws.on_axes(m, own.share) for m, own in pairs], axis=0),
        null=_mean_null(nulls) if len(nulls) == len(pairs) else None,
        draws=draws.values if len(pairs) > 1 else None,
    )


def _mean_null(nulls: Sequence[tuple[int, Array]]) -> Array:
    """Draws with the same shuffles are averaged permutation by permutation, which is exact.

    The design check may have shuffled some draws in another way. Their mean would scatter too
    little, so it is given the most scatter that it could have.
    """
    count, parts = min(len(null) for _, null in nulls), dict[int, Array]()
    for shuffles, null in nulls:
        parts[shuffles] = parts.get(shuffles, 0) + null[:count] / len(nulls)
    total = np.sum(list(parts.values()), axis=0)
    if len(parts) == 1:
        return np.asarray(total)
    widest, centre = sum(part.std(axis=0) for part in parts.values()), total.mean(axis=0)
    return np.asarray(centre + (total - centre) * widest / np.maximum(total.std(axis=0), 1e-12))
