"""A whole fit: starts race on a smaller stand-in for the data, and the best is finished on all."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TypeAlias

import numpy as np

from neuroweft.arrays import Array
from neuroweft.models.anchors import anchored
from neuroweft.models.data import Data, Work
from neuroweft.models.descent import Step, Stopping, Trace, descend
from neuroweft.models.poisson import lifted, poisson_step
from neuroweft.models.structure import Factors, Structure, some_starts
from neuroweft.models.updates import Updates

Sweep: TypeAlias = Callable[[Data, Factors, Updates], Work[Array]]
"""Updates each factor once, coefficients first; returns the squared error less ``data.total``."""

_SAME_LOSS = 2e-4
_LARGE = 500_000
"""From this many entries, more work on a small draft costs little beside the rest of the fit."""
_MOST_CONTENDERS, _TRIAL_ITERATIONS = 4, 16
_TOO_LARGE_TO_TRY = 10_000_000
_SMALLEST_RELIABLE_LOSS = 1e-2


@dataclass
class Solver:
    """Fits one model.

    settled_loss : that of the finished fit, once modules are held
    stage : the part of the whole fit that the present descent stands for
    """

    structure: Structure
    sweep: Sweep
    updates: Updates
    stop: Stopping
    poisson: bool = False
    settled_loss: float | None = None
    trace: Trace = field(default_factory=Trace)
    stage: tuple[float, float] = (0.0, 0.0)

    @property
    def fraction(self) -> float:
        return self.stage[0] + (self.stage[1] - self.stage[0]) * min(self.trace.nearness, 1) ** 3

    @property
    def plain(self) -> bool:
        """Whether the loss is the squared error and nothing else."""
        return not (self.poisson or self.updates.penalties)

    def fit(self, data: Data, draft: Data, modules: Factors) -> Work[tuple[Factors, Factors]]:
        """From these starting modules: the best fit to the data, and every start's to the draft."""
        if data.values.dtype == float:
            self.stop = replace(self.stop, least_loss=0.02 * data.spread / data.observed + 1e-9)
        large = self.stop.polish and data.values.size > max(2 * draft.values.size, _LARGE)
        starts, losses = yield from self._race(draft, modules, second_round=large)
        best, end = some_starts(starts, [0]), 0.7 if self.poisson else 1.0
        if data.gaps or len(draft.values) < len(data.values):
            self.trace.restart()
        if len(draft.values) < len(data.values):
            best, _ = yield from self._from_modules(data, best, end)
        elif data.gaps or (self.stop.polish and draft.bases):
            if data.gaps and large and data.values.size < _TOO_LARGE_TO_TRY:
                best = yield from self._best_despite_gaps(data, starts, losses)
            best, _ = yield from self._descend(self._squares_step(data, False), best, end)
        if self.poisson:
            best = yield from self._refine_for_counts(data, best)
        if self.updates.penalties:  # they shrink the coefficients of the modules that they shape
            best = yield from self.project(data, best, self.trace.losses[-1])
        return best, starts

    def project(self, data: Data, modules: Factors, loss: float) -> Work[Factors]:
        """The coefficients that fit best with the modules of one start, fitted at this ``loss``."""
        held = frozenset(self.structure.modules)
        penalties = {k: v for k, v in self.updates.penalties.items() if k not in held}
        updates = replace(self.updates, fixed=held, penalties=penalties, exact=True)
        solver = replace(self, updates=updates, stop=Stopping(1e-7, 300), trace=Trace())
        solver.settled_loss = loss
        once = not data.gaps and len(self.structure.coefficients) == 1
        squares = replace(solver, stop=Stopping(0, 1)) if once else solver
        factors, _ = yield from squares._from_modules(data, modules, 1.0)
        return (yield from solver._refine_for_counts(data, factors)) if self.poisson else factors

    def squared_error(self, data: Data, factors: Factors) -> Work[float]:
        """The last loss serves, unless it holds other terms or is too small for float32."""
        loss = self.trace.losses[-1]
        if not self.plain or data.gaps or loss < _SMALLEST_RELIABLE_LOSS:
            return (yield from data.squared_error(self.estimate(data, factors)))
        return loss * data.observed

    def _race(
        self, draft: Data, modules: Factors, second_round: bool
    ) -> Work[tuple[Factors, Array]]:
        """The best start comes first. A second round tries to better a fit that only one found."""
        factors, losses = _best_first(*(yield from self._from_modules(draft, modules, 0.4)))
        if second_round and len(losses) > 1 and losses[1] > losses[0] * (1 + _SAME_LOSS):
            renewed = {name: _partly_renewed(factors[name][0], modules[name]) for name in modules}
            others, other_losses = _best_first(*(yield from self._aside(draft, renewed)))
            self._accept(factors, losses, others, other_losses[:1], margin=0)
        # Among equally good fits, prefer the one whose modules overlap least.
        count = len(losses) if self.stop.race is None else 1
        modules = {name: factors[name][:count] for name in modules}
        if (distinct := anchored(self.structure, modules, self.updates.free)) is not None:
            self._accept(factors, losses, *(yield from self._aside(draft, distinct)), _SAME_LOSS)
        return factors, losses

    def _best_despite_gaps(self, data: Data, starts: Factors, losses: Array) -> Work[Factors]:
        """A draft has the mean in its gaps, which can upset the order of starts that are close."""
        distinct = np.diff(losses, prepend=-1) > _SAME_LOSS * losses
        close = np.flatnonzero(distinct & (losses <= 1.02 * losses[0] + 1e-6))[:_MOST_CONTENDERS]
        if len(close) < 2:
            return some_starts(starts, [0])
        tried = []
        for start in close:
            brief = replace(self, stop=Stopping(0, _TRIAL_ITERATIONS), trace=Trace([losses[start]]))
            step = brief._squares_step(data, False)
            tried.append((yield from brief._descend(step, some_starts(starts, [start]), 1.0)))
        return min(tried, key=lambda each: float(each[1][0]))[0]

    def _aside(self, draft: Data, modules: Factors) -> Work[tuple[Factors, Array]]:
        """A descent that may come to nothing, and so is not shown."""
        return replace(self, trace=Trace())._from_modules(draft, modules, 1.0)

    def _accept(
        self, factors: Factors, losses: Array, others: Factors, other_losses: Array, margin: float
    ) -> None:
        """Put ``others`` in the place of the leading starts, where they are as good."""
        slack = 5e-5 * self.stop.least_loss
        good = np.flatnonzero(other_losses <= losses[: len(other_losses)] * (1 + margin) + slack)
        losses[good] = other_losses[good]
        for name in factors:
            factors[name][good] = others[name][good]
        if 0 in good:
            self.trace.losses.append(float(losses[0]))

    def _from_modules(
        self, data: Data, modules: Factors, end: float
    ) -> Work[tuple[Factors, Array]]:
        factors = self.structure.with_zero_coefficients(modules, data.values)
        return self._descend(self._squares_step(data, True), factors, end)

    def _refine_for_counts(self, data: Data, factors: Factors) -> Work[Factors]:
        step = yield from poisson_step(self.structure, data, self.updates, self._pull(data))
        self.trace.restart()
        factors = factors | {name: lifted(factors[name]) for name in self._moving}
        return (yield from self._descend(step, factors, 1.0, floor=0.3))[0]

    @property
    def _moving(self) -> list[str]:
        names = self.structure.amplitudes + self.structure.modules
        return [name for name in names if name not in self.updates.fixed]

    def _descend(
        self, step: Step, factors: Factors, end: float, floor: float = 0.0
    ) -> Work[tuple[Factors, Array]]:
        self.stage, self.trace.nearness = (self.stage[1], end), 0.0
        floors = {name: None if name in self.updates.free else floor for name in self._moving}
        return descend(step, factors, floors, self.stop, self.trace)

    def _pull(self, data: Data) -> float:
        loss = self.trace.losses[-1] if self.settled_loss is None else self.settled_loss
        return data.prior_weight(loss, self.structure.count(self.structure.amplitudes))

    def estimate(self, data: Data, factors: Factors) -> Callable[[slice], Array]:
        structure = self.structure
        return lambda rows: structure.reconstruct(
            structure.of_trials(factors, rows, 0), data.layout
        )

    def _squares_step(self, data: Data, fresh: bool) -> Step:
        """Gaps take the model's own values before each sweep, so they add nothing to the error."""
        opening = replace(self.updates, fresh=frozenset(self.structure.coefficients))

        def step(factors: Factors, first: bool) -> Work[Array]:
            starting = first and fresh
            if data.gaps and not starting:
                estimate, pull = self.estimate(data, factors), self._pull(data)
                if self.plain and self.settled_loss is None:
                    missed = yield from data.fill_and_score(estimate, pull)
                    self.trace.errors.append(missed / data.observed)
                else:
                    yield from data.fill(estimate, pull)
            error = yield from self.sweep(data, factors, opening if starting else self.updates)
            return (data.total + error) / (data.observed or 1.0)

        return step


def _best_first(factors: Factors, losses: Array) -> tuple[Factors, Array]:
    order = np.argsort(losses, kind="stable")
    return some_starts(factors, order), losses[order]


def _partly_renewed(best: Array, random: Array) -> Array:
    """Copies of the best modules, each with a different few of them random again."""
    starts, count = random.shape[:2]
    renewed = np.arange(count) % starts == np.arange(starts)[:, None]
    return np.where(renewed.T, random.T, best.T[..., None]).T
