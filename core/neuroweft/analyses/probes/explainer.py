"""A shallow network that learns which parts of a trial a black box needs to keep its answer."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from neuroweft.arrays import Array
from neuroweft.tasks import Progress, Task

STEPS, HIDDEN = 250, 32
_TRIALS, _MASKS = 32, 6
_RATES = (0.01, 0.01, 0.1)
_MEMORY = 0.5


@dataclass(frozen=True)
class Explainer:
    """One hidden layer. ``biases`` hold what is true of all trials, and learn fastest."""

    inward: Array
    outward: Array
    biases: Array

    def scores(self, inputs: Array) -> Array:
        """(trial, part): how likely each part is to be kept."""
        return expit(self.hidden(inputs) @ self.outward + self.biases)

    def hidden(self, inputs: Array) -> Array:
        return np.tanh(inputs @ self.inward / np.sqrt(len(self.inward), dtype=np.float32))


def train_explainer(
    inputs: Array,
    n_parts: int,
    reward: Callable[[Array, Array], Array],
    rng: np.random.Generator,
) -> Task[Explainer]:
    """REINFORCE with Adam. ``reward`` takes rows of ``inputs`` and masks (mask, trial, part)."""
    weights = [
        rng.standard_normal((inputs.shape[1], HIDDEN), np.float32),
        np.zeros((HIDDEN, n_parts), np.float32),
        np.ones(n_parts, np.float32),
    ]
    network, baselines = Explainer(*weights), np.full(len(inputs), np.nan)
    moments = [np.zeros((2, *each.shape), np.float32) for each in weights]
    for step in range(1, STEPS + 1):
        rows = rng.permutation(len(inputs))[:_TRIALS]
        hidden, scores = network.hidden(inputs[rows]), network.scores(inputs[rows])
        masks = rng.random((_MASKS, *scores.shape), np.float32) < scores
        rewards = reward(rows, masks)
        # Each trial has its own moving average. A mask's baseline must not depend on that mask.
        others = (rewards.sum(axis=0) - rewards) / (_MASKS - 1)
        usual = np.where(np.isnan(baselines[rows]), others, baselines[rows])
        usual = _MEMORY * usual + (1 - _MEMORY) * others
        baselines[rows] = usual.mean(axis=0)
        pull = ((rewards - usual)[..., None] * (masks - scores)).mean(axis=0, dtype=np.float32)
        back = pull @ network.outward.T * (1 - hidden**2)
        gradients = inputs[rows].T @ back, hidden.T @ pull, pull.sum(axis=0)
        for each, (mean, square), slope, rate in zip(
            weights, moments, gradients, _RATES, strict=True
        ):
            mean += 0.1 * (slope - mean)
            square += max(0.01, 1 / step) * (slope**2 - square)
            each += rate * mean / (np.sqrt(square) + 1e-8)
        yield Progress(step / STEPS)
    return network
