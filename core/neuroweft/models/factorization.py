"""The estimator behind every non-negative model. A model adds only its form and its sweep."""

from collections.abc import Mapping, Sequence
from functools import partial
from numbers import Integral, Real
from typing import ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from neuroweft.arrays import Array
from neuroweft.errors import InputError
from neuroweft.models.base import Describe, Model, reported
from neuroweft.models.data import Data, Work, load, row_blocks
from neuroweft.models.descent import Stopping
from neuroweft.models.penalties import Penalty
from neuroweft.models.solver import Solver
from neuroweft.models.structure import Factors, Structure, one_start
from neuroweft.models.updates import Updates
from neuroweft.tasks import Progress, Task, portion
from neuroweft.trials import as_trial_array

Loss = Literal["squares", "poisson"]
_RACE_ITERATIONS = 30
_QUICK_TOL = 1e-4


class Factorization(Model):
    """Non-negative modules; coefficients are non-negative too unless the data has negative values.

    Parameters
    ----------
    loss : "squares", or "poisson" for counts
    sparseness : from 0 up; about 0.1 to 1 sets the weights of weak channels to zero
    smoothness : the reach, in bins, of a penalty on steps in time
    n_starts : random starts, of which the best is kept
    tol : a fit ends when its loss falls by less than this share per iteration, several times over
    max_iter : the most iterations in each stage of a fit

    Attributes
    ----------
    start_modules_ : like ``modules_``, for each start
    converged_ : whether the fit ended before ``max_iter``
    """

    layout: ClassVar[str] = "nct"
    loss: Loss
    sparseness: float
    smoothness: float
    n_starts: int
    tol: float
    max_iter: int
    random_state: int | None

    @staticmethod
    def _sweep(data: Data, factors: Factors, updates: Updates) -> Work[Array]:
        raise NotImplementedError

    def _draft(self, data: Data, sizes: dict[str, int]) -> Work[Data]:
        """A smaller stand-in for the data, good enough to tell the best start."""
        raise NotImplementedError

    def fit_task(self, X: ArrayLike, describe: Describe | None = None) -> Task[Self]:
        trials = as_trial_array(X)
        sizes = self.checked_sizes(trials.shape)
        data, draft = yield from reported(self._prepare(trials, sizes), lambda: Progress(0.0))
        return (yield from self._fit(data, draft, sizes, describe))

    def fit_sizes_task(
        self, X: ArrayLike, sizes: Sequence[Mapping[str, int]], *, quick: bool = False
    ) -> Task[list[Self]]:
        trials = as_trial_array(X)
        models = [self.resized(each) for each in sizes]
        checked = [model.checked_sizes(trials.shape) for model in models]
        largest = {name: max(each[name] for each in checked) for name in self.size_axes}
        data, draft = yield from reported(self._prepare(trials, largest), lambda: Progress(0.0))
        for index, (model, each) in enumerate(zip(models, checked, strict=True)):
            fit = model._fit(data, draft, each, None, quick)
            yield from portion(fit, index / len(models), (index + 1) / len(models))
        return models

    def transform_task(self, X: ArrayLike) -> Task[Array]:
        return reported(self._transform(self._matching(X)), lambda: Progress(0.0))

    def activations(self, X: ArrayLike) -> Array:
        trials, structure = self._matching(X), self.structure_
        modules = {name: part.astype(trials.dtype) for name, part in self.modules_.items()}
        features = []
        for rows in row_blocks(trials.shape):
            block = self.filled(trials[rows])
            projections = {
                name: structure.back_project(name, block, modules, "nct")
                for name in structure.coefficients
            }
            features.append(structure.features(projections))
        return np.vstack(features, dtype=float)

    def _prepare(self, trials: Array, sizes: dict[str, int]) -> Work[tuple[Data, Data]]:
        self._check_parameters()
        data = yield from load(trials, self.layout)
        if not data.observed:
            raise InputError("Every value of the data is zero, so there are no modules to find.")
        return data, (yield from self._draft(data, sizes))

    def _fit(
        self,
        data: Data,
        draft: Data,
        sizes: dict[str, int],
        describe: Describe | None,
        quick: bool = False,
    ) -> Task[Self]:
        structure = self._structure(sizes, *data.mean.shape)
        solver = self._solver(structure, data.signed, max(self.tol, _QUICK_TOL * quick))

        def adopt(model: Self, factors: Factors, losses: list[float]) -> Self:
            factors = structure.normalised(factors)
            model.sizes_, model.signed_, model.mean_ = sizes, data.signed, data.mean * data.scale
            model.modules_ = {name: factors[name] for name in structure.modules}
            model.coefficients_ = structure.features(factors) * data.scale
            model.errors_ = np.sqrt(np.maximum(losses, 0))
            model.error_ = float(model.errors_[-1])
            return model

        def report() -> Progress:
            trace, snapshot = solver.trace, None
            if describe is not None and trace.factors:
                leader = one_start(trace.factors, trace.leader)
                forming = partial(adopt, self.resized({}), leader, list(trace.losses))
                snapshot = lambda: describe(forming())  # noqa: E731
            return Progress(solver.fraction, "Fitting modules", snapshot)

        work = solver.fit(data, draft, self._starts(structure), polish=not quick)
        factors = yield from reported(work, report)
        self.start_modules_ = {name: solver.starts[name] for name in structure.modules}
        self.converged_ = solver.trace.converged
        return adopt(self, one_start(factors, 0), solver.trace.losses)

    def _transform(self, trials: Array) -> Work[Array]:
        structure = self.structure_
        data = yield from load(trials, self.layout, self.mean_)
        modules = {name: part[None] for name, part in self.modules_.items()}
        factors = yield from self._solver(structure, self.signed_, self.tol).project(data, modules)
        return structure.features(one_start(factors, 0)).astype(float) * data.scale

    def _starts(self, structure: Structure) -> Factors:
        """Each start has a seed of its own, so that more starts only add to the first ones."""
        starts = []
        for rng in np.random.default_rng(self.random_state).spawn(self.n_starts):
            shapes = {name: structure.shape(structure.axes[name]) for name in structure.modules}
            starts.append({name: rng.random(shape) ** 3 for name, shape in shapes.items()})
        return {name: np.stack([start[name] for start in starts]) for name in structure.modules}

    def _solver(self, structure: Structure, signed: bool, tol: float) -> Solver:
        penalties = {}
        for name, axes in structure.axes.items():
            sparseness = self.sparseness if "c" in axes else 0.0
            smoothness = self.smoothness if "t" in axes else 0.0
            if sparseness or smoothness:
                lengths = [structure.sizes[axis] if axis in axes else 1 for axis in "ct"]
                penalties[name] = Penalty((lengths[0], lengths[1]), sparseness, smoothness)
        updates = Updates(frozenset(structure.coefficients if signed else ()), penalties)
        return Solver(
            structure, self._sweep, updates, Stopping(tol, self.max_iter, _RACE_ITERATIONS)
        )

    def _check_parameters(self) -> None:
        if self.loss not in ("squares", "poisson"):
            raise InputError(f"The loss must be “squares” or “poisson”, not {self.loss!r}.")
        for name in ("n_starts", "max_iter"):
            if not isinstance(value := getattr(self, name), Integral) or int(value) < 1:
                raise InputError(f"{name} must be a whole number from 1 up, not {value!r}.")
        for name in ("sparseness", "smoothness", "tol"):
            if not isinstance(value := getattr(self, name), Real) or not 0 <= float(value) < np.inf:
                raise InputError(f"{name} must be a number from 0 up, not {value!r}.")
