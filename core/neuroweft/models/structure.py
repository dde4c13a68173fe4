"""A model's form as sums of products of factors, and all that follows from the form alone."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache, reduce
from math import prod
from typing import Any, TypeAlias

import numpy as np

from neuroweft.arrays import Array

Factors: TypeAlias = dict[str, Array]
"""Arrays by name. While a solver holds them, each has one more axis in front: the starts."""

_PUBLIC_ORDER = "nlprct"


@dataclass(frozen=True)
class Structure:
    """A trial is a sum of ``terms``, each the product of named factors with einsum subscripts.

    n, c and t are trial, channel and time; l, p and r count modules. The one factor of a term
    that has an n holds its coefficients, and the others are its modules.
    """

    terms: tuple[Mapping[str, str], ...]
    sizes: Mapping[str, int]

    @cached_property
    def axes(self) -> dict[str, str]:
        return {name: axes for term in self.terms for name, axes in term.items()}

    @cached_property
    def modules(self) -> list[str]:
        return [name for name, axes in self.axes.items() if "n" not in axes]

    @cached_property
    def coefficients(self) -> list[str]:
        return [name for name, axes in self.axes.items() if "n" in axes]

    @property
    def amplitudes(self) -> list[str]:
        """The coefficients that grow with the data."""
        return self.coefficients

    def shape(self, axes: str, n_trials: int = 1) -> tuple[int, ...]:
        return tuple(n_trials if axis == "n" else self.sizes[axis] for axis in axes)

    def count(self, names: list[str]) -> int:
        """How many numbers these factors hold, for one trial."""
        return sum(prod(self.shape(self.axes[name])) for name in names)

    def with_zero_coefficients(self, modules: Factors, trials: Array) -> Factors:
        """Factors of the type of ``trials``, with room for as many."""
        starts = len(modules[self.modules[0]])
        return {name: modules[name].astype(trials.dtype) for name in self.modules} | {
            name: np.zeros((starts, *self.shape(self.axes[name], len(trials))), trials.dtype)
            for name in self.coefficients
        }

    def of_trials(self, factors: Factors, rows: slice, start: int | None = None) -> Factors:
        """Views of the factors for some trials, and for one start if they hold several."""
        chosen = {}
        for name, axes in self.axes.items():
            factor = factors[name] if start is None else factors[name][start]
            chosen[name] = factor[tuple(rows if axis == "n" else slice(None) for axis in axes)]
        return chosen

    def reconstruct(self, factors: Factors, layout: str = "nct") -> Array:
        return reduce(np.add, (self._product(term, factors, layout) for term in self.terms))

    def back_project(self, name: str, weights: Array, factors: Factors, layout: str) -> Array:
        """The derivative, by one factor, of the reconstruction's inner product with ``weights``."""
        term = next(term for term in self.terms if name in term)
        others = {other: axes for other, axes in term.items() if other != name}
        return self._product({"": layout} | others, {"": weights} | factors, term[name])

    def scaled(self, factors: Factors, scale: float) -> Factors:
        return factors | {name: factors[name].astype(float) * scale for name in self.amplitudes}

    def normalised(self, factors: Factors) -> Factors:
        """Modules of unit length in a stable order, with the scale in the coefficients.

        Temporal modules, with any that are paired to them, go by their peak; others by their size.
        """
        factors = {name: factor.astype(float) for name, factor in factors.items()}
        for term in self.terms:
            holder = next(name for name in term if "n" in term[name])
            modules = [name for name in term if name in self.modules]
            for name in modules:
                rows = factors[name].reshape(len(factors[name]), -1)
                lengths = np.linalg.norm(rows, axis=1)
                rows[lengths == 0] = 1
                rows /= np.linalg.norm(rows, axis=1, keepdims=True)
                factors[name] = rows.reshape(factors[name].shape)
                factors[holder] *= lengths.reshape(
                    [-1 if axis == term[name][0] else 1 for axis in term[holder]]
                )
            for axis in dict.fromkeys(term[name][0] for name in modules):
                name = next(name for name in modules if term[name][0] == axis)
                if "t" in term[name] and "c" not in term[name]:
                    order = np.argsort(factors[name].argmax(axis=1), kind="stable")
                else:
                    sizes = np.einsum(f"{term[holder]}->{axis}", factors[holder] ** 2)
                    order = np.argsort(-sizes, kind="stable")
                for other, axes in term.items():
                    if axis in axes:
                        factors[other] = factors[other].take(order, axes.index(axis))
        return factors

    def by_trial(self, factors: Factors) -> Factors:
        """The coefficients with trials first, then modules, then channel or time."""
        return {
            name: np.einsum(f"{self.axes[name]}->{self.public_axes(name)}", factors[name])
            for name in self.coefficients
        }

    def features(self, factors: Factors) -> Array:
        """All coefficients as (trial, feature)."""
        return np.hstack([part.reshape(len(part), -1) for part in self.by_trial(factors).values()])

    def from_features(self, features: Array) -> Factors:
        ends = np.cumsum([self.count([name]) for name in self.coefficients])
        return {
            name: np.einsum(
                f"{self.public_axes(name)}->{self.axes[name]}",
                part.reshape(self.shape(self.public_axes(name), len(features))),
            )
            for name, part in zip(self.coefficients, np.hsplit(features, ends[:-1]), strict=True)
        }

    def public_axes(self, name: str) -> str:
        return "".join(sorted(self.axes[name], key=_PUBLIC_ORDER.index))

    @staticmethod
    def _product(term: Mapping[str, str], factors: Factors, result: str) -> Array:
        return contract(f"{','.join(term.values())}->{result}", *(factors[name] for name in term))


def contract(subscripts: str, *operands: Array) -> Array:
    """``einsum`` in the cheapest order."""
    order = _cheapest_order(subscripts, tuple(operand.shape for operand in operands))
    return np.einsum(subscripts, *operands, optimize=order)


@lru_cache(maxsize=1024)
def _cheapest_order(subscripts: str, shapes: tuple[tuple[int, ...], ...]) -> list[Any]:
    operands = (np.broadcast_to(0, shape) for shape in shapes)
    # The default limit on intermediate sizes can rule out every order that uses BLAS.
    return np.einsum_path(subscripts, *operands, optimize=("optimal", 2**60))[0]


def one_start(factors: Factors, start: int) -> Factors:
    return {name: factor[start] for name, factor in factors.items()}


def some_starts(factors: Factors, starts: Array | list[int]) -> Factors:
    return {name: factor[starts] for name, factor in factors.items()}
