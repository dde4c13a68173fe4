"""Train a decoder on a fold's features, in batches of windows and labellings that fit the cache."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from neuroweft.arrays import Array
from neuroweft.chunks import MOST_PRODUCTS, TICK, slices
from neuroweft.decoding.decoders import Decoder, Training, Weights
from neuroweft.decoding.targets import Targets
from neuroweft.decoding.whitening import whiten
from neuroweft.tasks import Task

_BATCH_VALUES = 400_000


@dataclass(frozen=True)
class Batch:
    """Decoders for some windows and labellings.

    test : the test trials' features of these windows, in the form that the weights take
    held : their plain features, of all windows
    """

    windows: Array
    labellings: Array
    weights: Weights
    centre: Array
    test: Array
    held: Array

    def outputs(self) -> Array:
        """(window, trial, labelling, output)"""
        return self.weights.outputs(self.test)

    def outputs_across(self) -> Array:
        """(window, trial, other window, labelling, output), of portable decoders."""
        n_windows, n_labellings, n_outputs, n_features = self.weights.slopes.shape
        middle = self.centre.mean(axis=0)
        shift = np.einsum("wlkf,wf->wlk", self.weights.slopes, middle - self.centre)
        outputs = (self.held - middle).reshape(-1, n_features) @ (
            self.weights.slopes.reshape(-1, n_features).T
        )
        outputs = outputs.reshape(*self.held.shape[:2], n_windows, n_labellings, n_outputs)
        return np.moveaxis(outputs + (self.weights.offsets + shift).astype(outputs.dtype), 2, 0)


Receiver: TypeAlias = Callable[[Batch], object]


def _centre(features: Array, n_train: int) -> tuple[Array, Array]:
    """Take the training mean off in place. Returns it, and the windows in which nothing varies."""
    origin, train = features[0].copy(), features[:n_train]
    features -= origin
    mean = train.mean(axis=0)
    features -= mean
    deviation = np.sqrt(np.einsum("twf,twf->wf", train, train) / n_train)
    if (steady := deviation <= 3e-7 * np.abs(origin + mean)).any():  # they vary by rounding alone
        features[:, steady] = 0
    return origin + mean, np.all(steady, axis=-1)


@dataclass(frozen=True)
class Readout:
    """``features`` is (trial, window, feature); the first trials are those of ``targets``.

    tuned : whether the shrinkage was left to the search
    portable : keep the weights in terms of the features, to apply them to others
    reach : how many windows each decoder will be applied to
    """

    decoder: Decoder
    features: Array
    targets: Targets
    shrinkage: float
    tuned: bool
    portable: bool = False
    reach: int = 1

    def train(self, windows: Array, labellings: Array, receive: Receiver) -> Task[None]:
        n_trials, _, n_features = self.features.shape
        n_train, n_outputs = self.targets.values.shape[1], self.targets.n_outputs
        rank = min(n_train, n_features)
        scored = n_trials if self.decoder.iterates else (n_trials - n_train) * self.reach
        each = n_outputs * max(scored, rank, n_outputs)
        fitting = n_outputs * n_features * max(scored, rank)
        per_batch = max(1, min(_BATCH_VALUES / each, MOST_PRODUCTS / fitting))
        batches = [
            (labellings[p], self.targets[labellings[p]]) for p in slices(len(labellings), per_batch)
        ]
        room = min(per_batch / len(batches[0][0]), _BATCH_VALUES / (n_trials * n_features))
        for part in slices(len(windows), room):
            yield from self._teach(windows[part], batches, receive)

    def _teach(
        self, windows: Array, batches: list[tuple[Array, Targets]], receive: Receiver
    ) -> Task[None]:
        """Each batch has the numbers of some labellings, and their targets."""
        n_train, features = self.targets.values.shape[1], np.take(self.features, windows, axis=1)
        centre, silent = _centre(features, n_train)
        train, test, white = features[:n_train], features[n_train:], None
        if self.decoder.shrinks:
            white = yield from whiten(train, self.shrinkage, with_leverage=self.tuned)
            n_outputs = sum(len(taught) * taught.n_outputs for _, taught in batches)
            if not self.portable and 2 * n_outputs > len(features):
                white, test = yield from white.whitened(test)
        training = Training(train, centre, white, self.shrinkage, self.tuned)
        for labellings, taught in batches:
            weights = yield from self.decoder.train(training, taught)
            if self.targets.n_classes:  # with nothing to go on, no class is favoured
                weights.offsets[silent] = 0
            held = self.features[n_train:]
            receive(Batch(windows, labellings, weights, centre, test, held))
            yield TICK
