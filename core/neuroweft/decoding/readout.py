"""Train a decoder on a fold's features, in batches of windows and labellings that fit the cache."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self, TypeAlias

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


@dataclass(frozen=True)
class Centred:
    """Features (trial, window, feature), the training trials first, less their mean ``centre``.

    silent : (window,), whether nothing varies in training
    scatter : of the training trials, if it is known already
    """

    features: Array
    centre: Array
    silent: Array
    scatter: Array | None = None

    @classmethod
    def of(cls, features: Array, n_train: int | None = None) -> Self:
        """In place."""
        origin, train = features[0].copy(), features[:n_train]
        features -= origin
        mean = train.mean(axis=0)
        features -= mean
        deviation = np.sqrt(np.einsum("twf,twf->wf", train, train) / len(train))
        return cls.steadied(features, origin + mean, deviation)

    @classmethod
    def steadied(
        cls, features: Array, centre: Array, deviation: Array, scatter: Array | None = None
    ) -> Self:
        """With zeros for features that vary by rounding alone."""
        if (steady := deviation <= 3e-7 * np.abs(centre)).any():
            features[:, steady] = 0
            if scatter is not None:
                scatter[steady] = scatter.mT[steady] = 0
        return cls(features, centre, np.all(steady, axis=-1), scatter)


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
            centred = Centred.of(np.take(self.features, windows[part], axis=1), n_train)
            yield from self.teach(centred, windows[part], batches, receive)

    def teach(
        self,
        centred: Centred,
        windows: Array,
        batches: list[tuple[Array, Targets]],
        receive: Receiver,
    ) -> Task[None]:
        """Each batch has the numbers of some labellings, and their targets."""
        n_train = self.targets.values.shape[1]
        train, test, white = centred.features[:n_train], centred.features[n_train:], None
        if self.decoder.shrinks:
            white = yield from whiten(
                train, self.shrinkage, centred.scatter, with_leverage=self.tuned
            )
            n_outputs = sum(len(taught) * taught.n_outputs for _, taught in batches)
            if not self.portable and 2 * n_outputs > len(centred.features):
                white, test = yield from white.whitened(test)
        training = Training(train, centred.centre, white, self.shrinkage, self.tuned)
        for labellings, taught in batches:
            weights = yield from self.decoder.train(training, taught)
            if self.targets.n_classes:  # with nothing to go on, no class is favoured
                weights.offsets[centred.silent] = 0
            held = self.features[n_train:]
            receive(Batch(windows, labellings, weights, centred.centre, test, held))
            yield TICK
