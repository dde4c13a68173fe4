"""Channels weighed as the decoder weighed them, so that the modules shown are those that decoded.

Fitted to the values as recorded, a few modules would describe the loudest channels, even where
the decoder turned those down and read the others.
"""

from dataclasses import dataclass, replace

import numpy as np

from neuroweft.arrays import Array
from neuroweft.chunks import by_rows, summed
from neuroweft.data.trials import Trials
from neuroweft.decoding.candidates import Candidate
from neuroweft.decoding.plan import Plan
from neuroweft.decoding.scaling import SCALINGS, learn_scaler
from neuroweft.findings import Findings
from neuroweft.models.data import HUGE
from neuroweft.tasks import Task

DIVISORS = "channel_divisors"
"""The name among a result's arrays. It is absent if the modules are of the values as recorded."""
_MOST_MOVED = 0.5


@dataclass(frozen=True)
class Balance:
    """``trials`` have each channel divided by its entry of ``divisors``, if there are any."""

    trials: Trials
    divisors: Array | None = None
    words: str = ""

    def noted_in(self, modules: Findings) -> Findings:
        if self.divisors is None:
            return modules
        return replace(
            modules,
            notes=(self.words, *modules.notes),
            arrays={**modules.arrays, DIVISORS: self.divisors},
            methods=f"{self.words} {modules.methods}",
        )


def balance_task(plan: Plan, candidate: Candidate, rows: Array) -> Task[Balance]:
    """Each divisor is the factor by which the scaling shrinks that channel in these rows.

    A curved scaling has no one factor, so it counts only if it moves most of the power.
    """
    if candidate.scaling is None:
        return Balance(plan.trials)
    scaling, values = SCALINGS[candidate.scaling], plan.prepared.values[candidate.smoothing]
    scaler = yield from learn_scaler(candidate.scaling, values, rows, shared=False)

    def powers(block: Array) -> Array:
        both = replace(scaler, scaling=None)(block), scaler(block)
        return np.array([np.einsum("twpc,twpc->c", each, each, dtype=float) for each in both])

    before, after = yield from summed(powers, values, rows)
    if np.count_nonzero(live := after > 0) < 2:
        return Balance(plan.trials)
    moved = np.abs(before / before.sum() - after / after.sum()).sum() / 2
    if scaling.curved and moved <= _MOST_MOVED:
        return Balance(plan.trials)
    divisors = np.sqrt(before / np.where(live, after, 1)) / plan.prepared.factor
    divisors[~live] = np.median(divisors[live])
    words = (
        "Before the modules were fitted, each channel was divided by a constant, to weigh it as "
        f"the decoder’s scaling by {scaling.words} does. Their weights refer to those channels."
    )
    return Balance((yield from divided(plan.trials, divisors)), divisors, words)


def divided(trials: Trials, divisors: Array) -> Task[Trials]:
    column = divisors[:, None].astype(trials.data.dtype)
    dtype = np.float32 if trials.data.size >= HUGE else trials.data.dtype
    data = yield from by_rows(lambda block: (block / column).astype(dtype, copy=False), trials.data)
    return trials.replace(data=data, unit="")
