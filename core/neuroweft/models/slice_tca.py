"""sliceTCA: the sum of a spatial, a temporal and a spatiotemporal matrix factorization."""

from collections.abc import Mapping
from typing import ClassVar, TypeAlias

import numpy as np

from neuroweft.arrays import Array
from neuroweft.errors import InputError
from neuroweft.models.data import Data, Work
from neuroweft.models.factorization import Factorization, Loss
from neuroweft.models.settings import MAX_ITER, N_STARTS, TOL
from neuroweft.models.structure import Factors, Structure, contract
from neuroweft.models.updates import Updates

_Term: TypeAlias = Mapping[str, str]
_TERMS: dict[str, _Term] = {
    "n_spatial": {"spatial": "lc", "time_courses": "lnt"},
    "n_temporal": {"temporal": "pt", "weights": "pnc"},
    "n_spatiotemporal": {"spatiotemporal": "rct", "coefficients": "rn"},
}


class SliceTCA(Factorization):
    """Components that are each a vector along one axis times a slice over the other two.

    The features are the spatial modules' time courses, then the temporal modules' channel
    weights, then the spatiotemporal modules' amplitudes. The other parameters are those of every
    `Factorization`.

    Parameters
    ----------
    n_spatial, n_temporal, n_spatiotemporal : the numbers of channel-, time- and trial-slicing
        components, of which two may be 0. ``None`` lets an analysis choose; a plain fit takes 2.
    nonnegative : ``False`` frees the sign of every factor. The fit is then made unique: what
        several kinds could hold is shared for the least total squared norm, and within a kind
        the components are the singular vectors.

    >>> import neuroweft as nw
    >>> from neuroweft.simulate import simulate
    >>> trials = simulate("emg", shape=(20, 8, 12)).trials
    >>> nw.SliceTCA(2, 1, 0).fit(trials).spatial_modules_.shape
    (2, 8)
    """

    title = "sliceTCA"
    method = (
        "Trials were factorized into {modules}, that is, trial-, time- and channel-slicing "
        "components (sliceTCA; Pellegrino et al., 2024)."
    )
    reference = (
        "Pellegrino A, Stein H, Cayco-Gajic NA (2024). Dimensionality reduction beyond neural "
        "subspaces with slice tensor component analysis. Nature Neuroscience 27:1199–1210."
    )
    size_axes: ClassVar = {"n_spatial": "c", "n_temporal": "t", "n_spatiotemporal": "n"}
    smallest_size = 0

    def __init__(
        self,
        n_spatial: int | None = None,
        n_temporal: int | None = None,
        n_spatiotemporal: int | None = None,
        *,
        nonnegative: bool = True,
        loss: Loss = "squares",
        sparseness: float = 0.0,
        smoothness: float = 0.0,
        n_starts: int = N_STARTS,
        tol: float = TOL,
        max_iter: int = MAX_ITER,
        random_state: int | None = 0,
    ) -> None:
        self.n_spatial = n_spatial
        self.n_temporal = n_temporal
        self.n_spatiotemporal = n_spatiotemporal
        self.nonnegative = nonnegative
        self.loss = loss
        self.sparseness = sparseness
        self.smoothness = smoothness
        self.n_starts = n_starts
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state

    def _default_size(self, axis: str, limit: int) -> int:
        return min(2, limit // 2)

    def _structure(self, sizes: dict[str, int], n_channels: int, n_bins: int) -> Structure:
        if not any(sizes.values()):
            raise InputError("sliceTCA needs at least one module of some kind.")
        counts = dict(zip("lpr", (sizes[name] for name in _TERMS), strict=True))
        terms = tuple(term for name, term in _TERMS.items() if sizes[name])
        return Structure(terms, counts | {"c": n_channels, "t": n_bins})

    def _free(self, structure: Structure, signed: bool) -> list[str]:
        if not self.nonnegative and self.loss == "poisson":
            raise InputError("The Poisson loss needs non-negative factors. Change one of the two.")
        return super()._free(structure, signed) if self.nonnegative else list(structure.axes)

    def _settled(self, factors: Factors, modules_too: bool) -> Factors:
        if modules_too and not self.nonnegative:
            return _least_norm(factors)
        if "weights" in factors and "time_courses" in factors:
            signed = min(factors["weights"].min(), factors["time_courses"].min()) < 0
            return _shared_evenly(factors) if signed else factors
        return factors

    @staticmethod
    def _sweep(data: Data, factors: Factors, updates: Updates) -> Work[Array]:
        terms = [term for term in _TERMS.values() if next(iter(term)) in factors]
        grams = {name: updates.gram(name, _flat(factors[name])) for name, _ in terms}
        sums = {name: np.zeros_like(factors[name]) for name, _ in terms}
        for rows, block in data.blocks():
            part = factors | {name: factors[name][:, :, rows] for _, name in terms}
            for term in terms:
                (modules, module_axes), (name, axes) = term.items()
                target = contract(f"s{module_axes},nct->s{axes}", part[modules], block)
                target = target - _overlap(name, term, terms, part)
                yield from updates.improve(name, _flat(part[name]), grams[modules], _flat(target))
                sums[modules] += contract(f"s{axes},nct->s{module_axes}", part[name], block)
            yield
        error = np.zeros(1)
        for index, term in enumerate(terms):
            name, coefficients = term
            gram = updates.gram(coefficients, _flat(factors[coefficients]))
            # Each pair of terms enters the error once: when the later of the two is updated.
            target = sums[name] - _overlap(name, term, terms[:index], factors)
            later = _overlap(name, term, terms[index:], factors)
            yield from updates.improve(name, _flat(factors[name]), gram, _flat(target - later))
            error = error + updates.error(name, _flat(factors[name]), gram, _flat(target))
            yield
        return error


def _flat(factor: Array) -> Array:
    return factor.reshape(*factor.shape[:2], -1)


def _overlap(name: str, term: _Term, terms: list[_Term], factors: Factors) -> Array | float:
    """What the other terms already explain of the target of one factor of ``term``."""
    partner = next(other for other in term if other != name)
    total: Array | float = 0.0
    for other in terms:
        if other is not term:
            inputs = ",".join(f"s{axes}" for axes in (term[partner], *other.values()))
            operands = (factors[each] for each in (partner, *other))
            total = total + contract(f"{inputs}->s{term[name]}", *operands)
    return total


def _shared_evenly(factors: Factors) -> Factors:
    """Give spatial and temporal modules half each of what lies in the span of both."""
    spatial, temporal = factors["spatial"], factors["temporal"]
    courses, weights = factors["time_courses"], factors["weights"]
    excess = (courses @ np.linalg.pinv(temporal) - (weights @ np.linalg.pinv(spatial)).T) / 2
    return factors | {
        "time_courses": courses - excess @ temporal,
        "weights": weights + excess.T @ spatial,
    }


def _least_norm(factors: Factors) -> Factors:
    """Each kind's vectors span a space along its own axis.

    What lies in two or three of these spaces is shared equally between their kinds.
    """
    terms = [term for term in _TERMS.values() if next(iter(term)) in factors]
    roles = [sorted(term, key=lambda name: len(term[name])) for term in terms]
    bases = {
        term[vector][1]: np.linalg.qr(factors[vector].T.astype(float))[0].T
        for term, (vector, _) in zip(terms, roles, strict=True)
    }

    def within(slices: Array, axes: str, position: int) -> Array:
        if (basis := bases.get(axes[position])) is None:
            return np.zeros_like(slices)
        return basis.T @ (basis @ slices) if position == 1 else slices @ basis.T @ basis

    settled: Factors = {}
    for term, (vector, name) in zip(terms, roles, strict=True):
        basis, axes = bases[term[vector][1]], term[name]
        slices = np.zeros(factors[name].shape)
        for other in terms:
            subscripts = f"k{term[vector][1]},{','.join(other.values())}->k{axes[1:]}"
            slices += contract(subscripts, basis, *(factors[each] for each in other))
        first, second = within(slices, axes, 1), within(slices, axes, 2)
        slices += within(first, axes, 2) / 3 - (first + second) / 2
        turn = np.linalg.eigh(contract("kij,mij->km", slices, slices))[1].T
        settled |= {vector: turn @ basis, name: np.tensordot(turn, slices, 1)}
        rows = settled[next(iter(term))].reshape(len(turn), -1)
        signs = np.where(rows.max(axis=1) < -rows.min(axis=1), -1, 1)
        settled |= {each: (settled[each].T * signs).T for each in term}
    return settled
