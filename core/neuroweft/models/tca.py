"""Tensor component analysis: a trial is Σ aᵣ vᵣ wᵣᵀ."""

from typing import ClassVar

import numpy as np

from neuroweft.arrays import Array
from neuroweft.models.data import Data, Work
from neuroweft.models.factorization import Factorization
from neuroweft.models.structure import Factors, Structure
from neuroweft.models.updates import Updates


class TCA(Factorization):
    """Each module pairs one spatial with one temporal pattern, and has one amplitude per trial.

    The parameters are those of every `Factorization`.

    Attributes
    ----------
    spatial_modules_ : (n_modules, channel)
    temporal_modules_ : (n_modules, time), in the order of their peaks

    >>> import neuroweft as nw
    >>> from neuroweft.simulate import simulate
    >>> trials = simulate("emg", shape=(20, 8, 12)).trials
    >>> nw.TCA(3).fit(trials).temporal_modules_.shape
    (3, 12)
    """

    title = "TCA"
    method = (
        "Trials were factorized into {modules}, each a spatial and a temporal pattern with one "
        "amplitude per trial (tensor component analysis; Williams et al., 2018)."
    )
    reference = (
        "Williams AH, Kim TH, Wang F, Vyas S, Ryu SI, Shenoy KV, Schnitzer M, Kolda TG, Ganguli S "
        "(2018). Unsupervised discovery of demixed, low-dimensional neural dynamics across "
        "multiple timescales through tensor component analysis. Neuron 98:1099–1115."
    )
    size_axes: ClassVar = {"n_modules": ""}
    signed_for_swings = "everything"

    def _structure(self, sizes: dict[str, int], n_channels: int, n_bins: int) -> Structure:
        return Structure(
            ({"temporal": "rt", "spatial": "rc", "coefficients": "rn"},),
            {"r": sizes["n_modules"], "c": n_channels, "t": n_bins},
        )

    def _draft(self, data: Data, sizes: dict[str, int]) -> Work[Data]:
        return data.compressed(2 * sizes["n_modules"] + 8, sizes["n_modules"] + 4)

    @staticmethod
    def _sweep(data: Data, factors: Factors, updates: Updates) -> Work[Array]:
        spatial, temporal = factors["spatial"], factors["temporal"]
        starts, rank, _ = spatial.shape
        spatial_gram = updates.gram("spatial", spatial)
        temporal_gram = updates.gram("temporal", temporal)
        weights, courses = data.reduce("c", spatial), data.reduce("t", temporal)
        patterns = (weights[..., :, None] * courses[..., None, :]).reshape(starts * rank, -1)
        gram, sums = spatial_gram * temporal_gram, np.zeros_like(patterns)
        for rows, block in data.blocks():
            trials, amplitudes = block.reshape(len(block), -1), factors["coefficients"][..., rows]
            target = (patterns @ trials.T).reshape(amplitudes.shape)
            yield from updates.improve("coefficients", amplitudes, gram, target)
            sums += amplitudes.reshape(starts * rank, -1) @ trials
            yield

        # These sums hold all that both kinds of module need of the data.
        sums = sums.reshape(starts, rank, *data.values.shape[1:])
        scatter = updates.gram("coefficients", factors["coefficients"])
        target = data.expand("c", (sums @ courses[..., None])[..., 0])
        yield from updates.improve("spatial", spatial, scatter * temporal_gram, target)
        gram = scatter * updates.gram("spatial", spatial)
        target = data.expand("t", (data.reduce("c", spatial)[..., None, :] @ sums)[..., 0, :])
        yield from updates.improve("temporal", temporal, gram, target)
        return updates.error("temporal", temporal, gram, target)
