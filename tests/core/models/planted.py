"""For each model, noisy trials that it describes, with the modules that they were made from."""

from dataclasses import dataclass

import numpy as np

import neuroweft as nw
from neuroweft.models.matching import match_fits

KINDS = (
    "SpaceByTime",
    "TCA",
    "SpatialNMF",
    "TemporalNMF",
    "SpatiotemporalNMF",
    "TimeVaryingSynergies",
    "SliceTCA",
)


@dataclass
class Planted:
    model: object
    data: np.ndarray
    clean: np.ndarray
    modules: dict

    def recovery(self, model):
        """The lowest, over the kinds of module, of the mean cosine with the planted ones."""
        structure = model.structure_
        matched, cosine = match_fits(structure, self.modules, model.modules_)
        if "delays" in structure.axes:
            return cosine
        return min(
            (matched[k] * self.modules[k]).reshape(len(matched[k]), -1).sum(1).min()
            for k in matched
        )


def plant(kind, seed=0, rank=3, shape=(60, 20, 40), noise=0.25, signed=False):
    """``noise`` is its standard deviation as a share of the signal, entry by entry."""
    rng = np.random.default_rng(seed)
    n, c, t = shape

    def amplitudes(*size):
        return rng.normal(size=size) if signed else rng.gamma(1.0, size=size)

    def weights(count):
        owner = rng.permutation(c) % count == np.arange(count)[:, None]
        return _unit(
            (owner + 0.4 * (rng.random((count, c)) < 0.2)) * rng.uniform(0.5, 1, (count, c))
        )

    def patterns(count, length=t):
        peaks = rng.uniform(0.25, 0.75, (count, c, 1))
        courses = np.exp(-0.5 * ((np.linspace(0, 1, length) - peaks) / 0.08) ** 2)
        return _unit(weights(count)[:, :, None] * courses)

    spatial, temporal, sizes = weights(rank), _bursts(rank, t), (rank,)
    if kind == "SpaceByTime":
        modules, sizes = {"spatial": spatial, "temporal": temporal}, (rank, rank)
        clean = spatial.T @ amplitudes(n, rank, rank) @ temporal
    elif kind == "TCA":
        modules = {"spatial": spatial, "temporal": temporal}
        clean = np.einsum("nr,rc,rt->nct", amplitudes(n, rank), spatial, temporal)
    elif kind == "SpatialNMF":
        modules, clean = {"spatial": spatial}, spatial.T @ amplitudes(n, rank, t)
    elif kind == "TemporalNMF":
        modules, clean = {"temporal": temporal}, amplitudes(n, c, rank) @ temporal
    elif kind == "SpatiotemporalNMF":
        modules = {"spatiotemporal": patterns(rank)}
        clean = np.tensordot(amplitudes(n, rank), modules["spatiotemporal"], 1)
    elif kind == "TimeVaryingSynergies":
        modules, clean = {"spatiotemporal": patterns(rank, t // 2)}, np.zeros(shape)
        for trial in clean:
            for module in modules["spatiotemporal"]:
                delay = rng.integers(t // 2 + 1)
                trial[:, delay : delay + t // 2] += amplitudes(1) * module
    else:
        modules = {"spatial": spatial[:2], "temporal": temporal[:2], "spatiotemporal": patterns(1)}
        clean = spatial[:2].T @ amplitudes(n, 2, t) + amplitudes(n, c, 2) @ temporal[:2]
        clean += 10 * np.tensordot(amplitudes(n, 1), modules["spatiotemporal"], 1)
        sizes = (2, 2, 1)
    data = clean * rng.gamma(noise**-2, noise**2, shape) if noise else clean
    return Planted(getattr(nw, kind)(*sizes), data, clean, modules)


def with_gaps(data, share=0.2, seed=0):
    return np.where(np.random.default_rng(seed).random(data.shape) < share, np.nan, data)


def relative_error(data, fitted):
    return float(np.sqrt(np.nansum((data - fitted) ** 2) / np.nansum(data**2, dtype=float)))


def _unit(modules):
    return (modules.T / np.linalg.norm(modules.reshape(len(modules), -1), axis=1)).T


def _bursts(count, length):
    phase = (np.arange(length) + 0.5) * count / length - np.arange(count)[:, None] - 0.5
    return _unit(np.exp(-0.5 * (phase / 0.3) ** 2))
