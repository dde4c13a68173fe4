"""Train a decoder on a fold's features, in batches of windows and labellings that fit the cache."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from neuroweft.arrays import Array
from neuroweft.decoding.chunks import MOST_PRODUCTS, TICK, slices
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
        batches = [labellings[part] for part in slices(len(labellings), per_batch)]
        targets = [self.targets[batch] for batch in batches]
        room = min(per_batch / len(batches[0]), _BATCH_VALUES / (n_trials * n_features))
        for part in slices(len(windows), room):
            chosen = windows[part]
            features, centre, silent = _centred(self.features, chosen, n_train)
            train, test, white = features[:n_train], features[n_train:], None
            if self.decoder.shrinks:
                white = yield from whiten(train, self.shrinkage, with_leverage=self.tuned)
                if not self.portable and 2 * len(labellings) * n_outputs > n_trials:
                    white, test = yield from white.whitened(test)
            training = Training(train, centre, white, self.shrinkage, self.tuned)
            for batch, taught in zip(batches, targets, strict=True):
                weights = yield from self.decoder.train(training, taught)
                if self.targets.n_classes:  # with nothing to go on, no class is favoured
                    weights.offsets[silent] = 0
                receive(Batch(chosen, batch, weights, centre, test, self.features[n_train:]))
                yield TICK


def _centred(features: Array, windows: Array, n_train: int) -> tuple[Array, Array, Array]:
    """Some windows less their training mean, that mean, and whether nothing in a window varies.

    Variation by rounding alone is zeroed.
    """
    origin = features[0, windows]
    features = np.take(features, windows, axis=1)
    features -= origin
    train = features[:n_train]
    mean = train.mean(axis=0)
    features -= mean
    deviation = np.sqrt(np.einsum("twf,twf->wf", train, train) / n_train)
    if (steady := deviation <= 3e-7 * np.abs(origin)).any():
        features[:, steady] = 0
    return features, origin + mean, steady.all(axis=-1)
