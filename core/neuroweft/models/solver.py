"""A whole fit: starts race on a smaller stand-in for the data, and the best is finished on all."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TypeAlias

import numpy as np

from neuroweft.arrays import Array
from neuroweft.models.data import Data, Work
from neuroweft.models.descent import Step, Stopping, Trace, descend
from neuroweft.models.structure import Factors, Structure, some_starts
from neuroweft.models.updates import Updates

Sweep: TypeAlias = Callable[[Data, Factors, Updates], Work[Array]]
"""Updates each factor once, coefficients first; returns the squared error less ``data.total``."""


@dataclass
class Solver:
    """``stage`` is the part of the whole fit that the present descent stands for."""

    structure: Structure
    sweep: Sweep
    updates: Updates
    stop: Stopping
    trace: Trace = field(default_factory=Trace)
    stage: tuple[float, float] = (0.0, 0.0)
    starts: Factors = field(default_factory=dict)

    @property
    def fraction(self) -> float:
        return self.stage[0] + (self.stage[1] - self.stage[0]) * min(self.trace.nearness, 1) ** 3

    def fit(self, data: Data, draft: Data, modules: Factors, *, polish: bool) -> Work[Factors]:
        """The best start's factors, from starting ``modules`` and a stand-in ``draft``."""
        factors = self.structure.with_zero_coefficients(modules, len(draft.values))
        self.starts, losses = yield from self._descend(draft, factors, (0.05, 0.7), fresh=True)
        factors = some_starts(self.starts, [int(losses.argmin())])
        sampled = len(draft.values) < len(data.values)
        if sampled:
            factors = self.structure.with_zero_coefficients(factors, len(data.values))
        if data.gaps or sampled or (polish and draft.bases):
            factors, _ = yield from self._descend(data, factors, (0.7, 1.0), fresh=sampled)
        return factors

    def project(self, data: Data, modules: Factors) -> Work[Factors]:
        """The coefficients that fit best with these modules, of one start."""
        held = frozenset(self.structure.modules)
        penalties = {k: v for k, v in self.updates.penalties.items() if k not in held}
        updates = replace(self.updates, fixed=held, penalties=penalties, exact=True)
        once = not data.gaps and len(self.structure.terms) == 1
        solver = replace(self, updates=updates, stop=Stopping(1e-7, 1 if once else 200))
        solver.trace = Trace()
        factors = self.structure.with_zero_coefficients(modules, len(data.values))
        return (yield from solver._descend(data, factors, (0.0, 1.0), fresh=True))[0]

    def _descend(
        self, data: Data, factors: Factors, stage: tuple[float, float], *, fresh: bool
    ) -> Work[tuple[Factors, Array]]:
        self.stage, self.trace.nearness = stage, 0.0
        floors: dict[str, float | None] = {
            name: None if name in self.updates.free else 0.0
            for name in self.structure.axes
            if name not in self.updates.fixed
        }
        return descend(self._squares_step(data, fresh), factors, floors, self.stop, self.trace)

    def _squares_step(self, data: Data, fresh: bool) -> Step:
        """Gaps take the model's own values before each sweep, so they add nothing to the error."""
        structure = self.structure
        opening = replace(self.updates, fresh=frozenset(structure.coefficients))

        def step(factors: Factors, first: bool) -> Work[Array]:
            starting = first and fresh
            if data.gaps and not starting:
                yield from data.fill(
                    lambda rows: structure.reconstruct(
                        structure.of_trials(factors, rows, 0), data.layout
                    )
                )
            error = yield from self.sweep(data, factors, opening if starting else self.updates)
            return (data.total + error) / (data.observed or 1.0)

        return step
