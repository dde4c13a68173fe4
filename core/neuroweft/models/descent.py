"""Repeat a model's step for several starts at once: extrapolation, stopping and racing."""

from collections.abc import Callable
from dataclasses import dataclass, field
from math import log
from typing import TypeAlias

import numpy as np

from neuroweft.arrays import Array
from neuroweft.models.data import Work
from neuroweft.models.structure import Factors, some_starts

Step: TypeAlias = Callable[[Factors, bool], Work[Array]]
"""Improves factors in place, and returns each start's relative loss. The flag marks the first."""

_CALM_ITERATIONS = 4


@dataclass(frozen=True)
class Stopping:
    """A start ends once its loss has fallen by less than ``tol`` per iteration for a while.

    With ``race``, it also ends once it could not catch the leader in so many more iterations.
    Without ``polish``, a fit to compressed data is not finished on the data itself.
    A loss below ``least_loss`` counts as that much, since rounding hides smaller changes.
    """

    tol: float
    max_iter: int
    race: int | None = None
    polish: bool = True
    least_loss: float = 0.02


@dataclass
class Trace:
    """What a fit shows of itself: the leading start, its losses, and how near its end it is.

    errors : with gaps, the relative squared errors of the other entries, which no loss gives
    since : the first of the losses that can be compared with the last
    """

    losses: list[float] = field(default_factory=list)
    errors: list[float] = field(default_factory=list)
    since: int = 0
    factors: Factors = field(default_factory=dict)
    leader: int = 0
    nearness: float = 0.0
    converged: bool = True

    @property
    def curve(self) -> list[float]:
        return list(self.errors or self.losses[self.since :])

    def restart(self) -> None:
        """What follows is measured on other values, or in another way."""
        self.errors, self.since = [], len(self.losses)


def descend(
    step: Step, factors: Factors, floors: dict[str, float | None], stop: Stopping, trace: Trace
) -> Work[tuple[Factors, Array]]:
    """Return every start's factors and loss.

    Before each step, the factors in ``floors`` are carried on along their last move, down to
    their floor at most. This momentum builds up, and falls back when the loss rises.
    """
    n_starts = len(next(iter(factors.values())))
    running = np.arange(n_starts)
    ended: dict[int, Factors] = {}
    final, last = np.full((2, n_starts), np.inf)
    lowest, streak = [final.copy()], np.zeros(n_starts, np.float32)
    previous = factors
    for iteration in range(stop.max_iter):
        if iteration:
            previous, factors = factors, _ahead(factors, previous, streak / (streak + 3), floors)
        loss = yield from step(factors, iteration == 0)
        streak = np.where(loss <= last, streak + (iteration > 0), np.float32(0))
        final[running] = last = loss
        lowest.append(np.minimum(lowest[-1], final))
        trace.factors, trace.leader = factors, int(loss.argmin())
        trace.losses.append(float(final.min()))
        done = _finished(lowest, running, stop, trace) & (streak > 0)
        if iteration + 1 == stop.max_iter:
            trace.converged = bool(done[trace.leader] or final.min() < loss.min())
            done[:] = True
        if done.any():
            ended |= {running[i]: some_starts(factors, [int(i)]) for i in np.flatnonzero(done)}
            if done.all():
                break
            running, last, streak = running[~done], last[~done], streak[~done]
            factors, previous = some_starts(factors, ~done), some_starts(previous, ~done)
    starts = [ended[start] for start in range(n_starts)]
    return {name: np.concatenate([start[name] for start in starts]) for name in factors}, final


def _ahead(
    factors: Factors, previous: Factors, momentum: Array, floors: dict[str, float | None]
) -> Factors:
    """New arrays, so that the last iteration's stay as they are for whoever is watching."""
    moved = {}
    for name, factor in factors.items():
        if name not in floors:
            moved[name] = factor.copy()
            continue
        ahead = factor - previous[name]
        ahead *= momentum.reshape(-1, *[1] * (factor.ndim - 1))
        ahead += factor
        if (floor := floors[name]) is not None:
            np.maximum(ahead, floor * factor if floor else np.zeros_like(factor[0]), out=ahead)
        moved[name] = ahead
    return moved


def _finished(lowest: list[Array], running: Array, stop: Stopping, trace: Trace) -> Array:
    if len(lowest) <= _CALM_ITERATIONS + 1:
        return np.zeros(len(running), bool)
    now = lowest[-1][running]
    pace = (lowest[-1 - _CALM_ITERATIONS][running] - now) / _CALM_ITERATIONS
    relative = pace / np.maximum(now, stop.least_loss)
    goal = min(max(stop.tol, 1e-12), 0.5)
    by_pace = log(max(float(relative.max()), goal)) / log(goal)
    trace.nearness = max(trace.nearness, by_pace, (len(lowest) - 1) / stop.max_iter)
    done = relative <= stop.tol
    if stop.race is not None:
        done |= now - stop.race * pace > lowest[-1].min()
    return done
