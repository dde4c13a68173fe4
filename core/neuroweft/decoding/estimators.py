"""A scikit-learn estimator as the decoder, fitted anew for each window and labelling."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, Self, TypeAlias

import numpy as np
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.validation import has_fit_parameter

from neuroweft.arrays import Array
from neuroweft.chunks import TICK
from neuroweft.data.trials import class_name
from neuroweft.decoding.batch import Batch, Receiver
from neuroweft.decoding.targets import Targets
from neuroweft.errors import InputError
from neuroweft.stats.design import Design
from neuroweft.stats.estimator import Estimator
from neuroweft.tasks import Task

_Balance: TypeAlias = Literal["own", "class_weight", "priors", "sample_weight", "none"]
_BALANCE_WORDS: Mapping[_Balance, str] = {
    "own": "with the classes weighted as the estimator was set to",
    "class_weight": "with the classes weighted to count alike (class_weight)",
    "priors": "with equal priors",
    "sample_weight": "with the trials weighted so that the classes count alike (sample_weight)",
    "none": "which takes no weights, so that larger classes counted for more in training",
}
_LEAST_PROBABILITY = 1e-30


@dataclass(frozen=True)
class EstimatorDecoder:
    """``unfitted`` is seeded, and knows the classes by their numbers."""

    call: str
    unfitted: Any
    balance: _Balance | None

    shrinks: ClassVar = False
    iterates: ClassVar = True
    references: ClassVar[tuple[str, ...]] = ()

    @classmethod
    def of(cls, given: Estimator, design: Design) -> Self:
        estimator = clone(given.unfitted)
        seeds = [name for name, seed in _named(estimator, "random_state").items() if seed is None]
        estimator.set_params(**dict.fromkeys(seeds, design.random_state))
        if not design.classes:
            return cls(given.call, estimator, None)
        for name, weights in _named(estimator, "class_weight").items():
            if isinstance(weights, Mapping):
                estimator.set_params(**{name: _by_number(weights, design.classes)})
        return cls(given.call, estimator, _balance(_last_step(estimator)[1]))

    @property
    def words(self) -> str:
        words = f"the scikit-learn estimator {self.call}"
        return f"{words}, {_BALANCE_WORDS[self.balance]}" if self.balance else words

    def train(
        self,
        features: Array,
        targets: Targets,
        windows: Array,
        labellings: Array,
        receive: Receiver,
    ) -> Task[None]:
        """``features`` is (trial, window, feature); the first trials are those of ``targets``."""
        train, held = np.split(features, [targets.values.shape[1]])
        for window in windows[:, None]:
            taught = train[:, window[0]]
            for labelling in labellings[:, None]:
                try:
                    # A copy, because some estimators work in place.
                    fitted = self._fit(taught.astype(float), targets.values[labelling[0]])
                    receive(_Fitted(window, labelling, held, fitted, taught, targets.n_classes))
                except ValueError as error:
                    raise InputError(f"The decoder {self.call} failed. {error}") from error
                yield TICK

    def _fit(self, features: Array, labels: Array) -> Any:
        if self.balance and np.ptp(labels) == 0:  # a permutation can leave a fold with one class
            return DummyClassifier().fit(features, labels)
        estimator, weights = clone(self.unfitted), {}
        prefix, last = _last_step(estimator)
        if self.balance == "class_weight":
            last.set_params(**dict.fromkeys(_named(last, "class_weight"), "balanced"))
        elif self.balance == "priors":
            count = len(np.unique(labels))
            last.set_params(**dict.fromkeys(_named(last, "priors"), np.full(count, 1 / count)))
        elif self.balance == "sample_weight":
            weights[f"{prefix}sample_weight"] = compute_sample_weight("balanced", labels)
        estimator.fit(features, labels, **weights)
        return estimator


@dataclass(frozen=True)
class _Fitted(Batch):
    """One estimator, and the features that it was ``taught``."""

    estimator: Any
    taught: Array
    n_classes: int

    def outputs(self) -> Array:
        if not self.n_classes:
            return self.predictions()[..., None]
        outputs = np.full((len(self.held), self.n_classes), -np.inf)
        outputs[:, self.estimator.classes_] = _evidence(self.estimator, self._features())
        return outputs[None, :, None]

    def predictions(self) -> Array:
        """The estimator's own, which need not be the class with the highest output."""
        return np.reshape(self.estimator.predict(self._features()), (1, -1, 1))

    def predictions_across(self) -> Array:
        predicted = self.estimator.predict(self.held.reshape(-1, self.held.shape[2]).astype(float))
        return np.reshape(predicted, (1, *self.held.shape[:2], 1))

    def hearing(self, heard: Array) -> Self:
        return replace(self, held=np.where(heard, self.held, self.taught.mean(axis=0)))

    def _features(self) -> Array:
        return self.held[:, self.windows[0]].astype(float)


def _evidence(classifier: Any, features: Array) -> Array:
    """(trial, class that it knows): the more, the likelier."""
    by_pairs = "ovo" in _named(classifier, "decision_function_shape").values()
    if hasattr(classifier, "decision_function") and not (by_pairs and len(classifier.classes_) > 2):
        values = classifier.decision_function(features)
        return np.c_[np.zeros(len(values)), values] if values.ndim == 1 else values
    if hasattr(classifier, "predict_proba"):
        return np.log(np.maximum(classifier.predict_proba(features), _LEAST_PROBABILITY))
    return classifier.predict(features)[:, None] == classifier.classes_


def _balance(classifier: Any) -> _Balance:
    weights, priors = _named(classifier, "class_weight"), _named(classifier, "priors")
    settings = weights | priors | _named(classifier, "class_prior")
    if any(value is not None for value in settings.values()):
        return "own"
    if weights or priors:
        return "class_weight" if weights else "priors"
    return "sample_weight" if has_fit_parameter(classifier, "sample_weight") else "none"


def _by_number(weights: Mapping[Any, float], classes: tuple[str, ...]) -> dict[int, float]:
    named = {class_name(value): weight for value, weight in weights.items()}
    if unknown := sorted(named.keys() - set(classes)):
        raise InputError(
            f"The decoder's class_weight names “{unknown[0]}”, but the classes are "
            f"{', '.join(classes)}."
        )
    return {classes.index(name): weight for name, weight in named.items()}


def _named(estimator: Any, name: str) -> dict[str, Any]:
    """The parameters of this name, its own and those of the estimators within it."""
    return {path: v for path, v in estimator.get_params().items() if path.split("__")[-1] == name}


def _last_step(estimator: Any) -> tuple[str, Any]:
    """What decides in a pipeline, after the prefix that routes arguments to it."""
    prefix = ""
    while isinstance(estimator, Pipeline):
        name, estimator = estimator.steps[-1]
        prefix += f"{name}__"
    return prefix, estimator
