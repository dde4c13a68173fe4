"""Space-by-time factorization: a trial is Vᵀ A W."""

from typing import ClassVar

import numpy as np

from neuroweft.arrays import Array
from neuroweft.models.data import Data, Work
from neuroweft.models.factorization import Factorization, Loss
from neuroweft.models.settings import MAX_ITER, N_STARTS, TOL, Signed
from neuroweft.models.structure import Factors, Structure
from neuroweft.models.updates import Updates


class SpaceByTime(Factorization):
    """Spatial modules V and temporal modules W, paired in each trial by a coefficient matrix A.

    ``transform`` gives A flattened from (spatial, temporal), and ``activations`` V X Wᵀ likewise.
    The other parameters are those of every `Factorization`.

    Parameters
    ----------
    n_spatial, n_temporal : the numbers of modules. ``None`` lets an analysis choose; a plain fit
        then takes 8 and 3, but no more than half the channels or bins.

    Attributes
    ----------
    spatial_modules_ : (n_spatial, channel)
    temporal_modules_ : (n_temporal, time), in the order of their peaks

    >>> import neuroweft as nw
    >>> from neuroweft.simulate import simulate
    >>> trials = simulate("emg", shape=(20, 8, 12)).trials
    >>> nw.SpaceByTime(n_spatial=3, n_temporal=2).fit_transform(trials).shape
    (20, 6)
    """

    title = "space-by-time"
    method = (
        "Trials were factorized into {modules}, paired in each trial by a matrix of coefficients "
        "(space-by-time factorization; Delis et al., 2014)."
    )
    reference = (
        "Delis I, Panzeri S, Pozzo T, Berret B (2014). A unifying model of concurrent spatial and "
        "temporal modularity in muscle activity. Journal of Neurophysiology 111:675–693."
    )
    size_axes: ClassVar = {"n_spatial": "c", "n_temporal": "t"}
    signed_for_swings = "everything"

    def __init__(
        self,
        n_spatial: int | None = None,
        n_temporal: int | None = None,
        *,
        signed: Signed | None = None,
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
        self.signed = signed
        self.loss = loss
        self.sparseness = sparseness
        self.smoothness = smoothness
        self.n_starts = n_starts
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state

    def _structure(self, sizes: dict[str, int], n_channels: int, n_bins: int) -> Structure:
        return Structure(
            ({"temporal": "pt", "spatial": "lc", "coefficients": "pln"},),
            {"l": sizes["n_spatial"], "p": sizes["n_temporal"], "c": n_channels, "t": n_bins},
        )

    def _draft(self, data: Data, sizes: dict[str, int]) -> Work[Data]:
        return data.compressed(2 * sizes["n_spatial"] + 8, 2 * sizes["n_temporal"] + 4)

    @staticmethod
    def _sweep(data: Data, factors: Factors, updates: Updates) -> Work[Array]:
        spatial, temporal = factors["spatial"], factors["temporal"]
        coefficients = factors["coefficients"]
        starts, n_temporal, n_spatial, _ = coefficients.shape
        _, n_channels, n_bins = data.values.shape
        pairs = n_temporal * n_spatial

        temporal_gram = updates.gram("temporal", temporal)
        spatial_gram = updates.gram("spatial", spatial)
        gram = temporal_gram[:, :, None, :, None] * spatial_gram[:, None, :, None, :]
        gram = gram.reshape(starts, pairs, pairs)
        courses = data.reduce("t", temporal).reshape(-1, n_bins)
        weights = data.reduce("c", spatial)[:, None]
        scatter = np.zeros_like(gram)
        target = np.zeros((starts, n_spatial, n_channels), gram.dtype)
        for rows, block in data.blocks():
            in_time = courses @ block.reshape(-1, n_bins).T
            in_time = in_time.reshape(starts, n_temporal, -1, n_channels)
            activations = (weights @ in_time.mT).reshape(starts, pairs, -1)
            flat = coefficients.reshape(starts, pairs, -1)[..., rows]
            yield from updates.improve("coefficients", flat, gram, activations)
            scatter += flat @ flat.mT
            target += (coefficients[..., rows] @ in_time).sum(axis=1)
            yield
        scatter = scatter.reshape(starts, n_temporal, n_spatial, n_temporal, n_spatial)
        gram, target = np.einsum("splqm,spq->slm", scatter, temporal_gram), data.expand("c", target)
        if "spatial" in updates.fixed:
            return updates.error("spatial", spatial, gram, target)
        yield from updates.improve("spatial", spatial, gram, target, sweeps=2)

        weights = data.reduce("c", spatial)[:, None]
        target = np.zeros_like(courses)
        for rows, block in data.blocks():
            in_space = coefficients[..., rows].mT @ weights
            target += in_space.reshape(len(courses), -1) @ block.reshape(-1, n_bins)
            yield
        gram = np.einsum("splqm,slm->spq", scatter, updates.gram("spatial", spatial))
        target = data.expand("t", target.reshape(starts, n_temporal, n_bins))
        yield from updates.improve("temporal", temporal, gram, target, sweeps=2)
        return updates.error("temporal", temporal, gram, target)
