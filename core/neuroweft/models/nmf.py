"""Non-negative matrix factorization of the trials, unfolded in each of three ways."""

from typing import ClassVar

import numpy as np

from neuroweft.arrays import Array
from neuroweft.models.data import Data, Work
from neuroweft.models.factorization import Factorization
from neuroweft.models.structure import Factors, Structure
from neuroweft.models.updates import Updates

_SAMPLED_ROWS = 4000


class _MatrixFactorization(Factorization):
    """``term`` names the modules, then the coefficients. ``layout`` ends in the modules' axes."""

    term: ClassVar[dict[str, str]]
    reference = (
        "Lee DD, Seung HS (1999). Learning the parts of objects by non-negative matrix "
        "factorization. Nature 401:788–791."
    )

    def _structure(self, sizes: dict[str, int], n_channels: int, n_bins: int) -> Structure:
        return Structure((self.term,), {"r": sizes["n_modules"], "c": n_channels, "t": n_bins})

    def _draft(self, data: Data, sizes: dict[str, int]) -> Work[Data]:
        n_trials, rows_per_trial, _ = data.values.shape
        if "spatiotemporal" in self.term:
            return data.sample(_SAMPLED_ROWS)
        return data.sample(max(-(-_SAMPLED_ROWS // rows_per_trial), n_trials // 12, 30))

    @staticmethod
    def _sweep(data: Data, factors: Factors, updates: Updates) -> Work[Array]:
        name = next(name for name in factors if name != "coefficients")
        starts, rank = factors[name].shape[:2]
        modules = factors[name].reshape(starts, rank, -1)
        stacked = modules.reshape(starts * rank, -1)
        gram = updates.gram(name, modules)
        scatter, sums = np.zeros_like(gram), np.zeros_like(stacked)
        for rows, block in data.blocks():
            samples = block.reshape(-1, stacked.shape[1])
            coefficients = factors["coefficients"][:, :, rows].reshape(starts, rank, -1)
            target = (stacked @ samples.T).reshape(coefficients.shape)
            yield from updates.improve("coefficients", coefficients, gram, target)
            scatter += updates.gram("coefficients", coefficients)
            sums += coefficients.reshape(starts * rank, -1) @ samples
            yield
        target = sums.reshape(modules.shape)
        yield from updates.improve(name, modules, scatter, target)
        return updates.error(name, modules, scatter, target)


class SpatialNMF(_MatrixFactorization):
    """Muscle synergies: shared channel weights, each with a free time course in every trial.

    ``spatial_modules_`` is (n_modules, channel), and the features are (module, time) flattened.
    The parameters are those of every `Factorization`.

    >>> import neuroweft as nw
    >>> from neuroweft.simulate import simulate
    >>> trials = simulate("emg", shape=(20, 8, 12)).trials
    >>> nw.SpatialNMF(3).fit(trials).spatial_modules_.shape
    (3, 8)
    """

    title = "spatial NMF"
    method = (
        "Trials were factorized into {modules} of fixed channel weights, each with its own time "
        "course in every trial (non-negative matrix factorization; Lee and Seung, 1999)."
    )
    size_axes: ClassVar = {"n_modules": "c"}
    layout = "ntc"
    term: ClassVar = {"spatial": "rc", "coefficients": "rnt"}


class TemporalNMF(_MatrixFactorization):
    """Shared time courses, each with free channel weights in every trial.

    ``temporal_modules_`` is (n_modules, time), and the features are (module, channel) flattened.
    The parameters are those of every `Factorization`.

    >>> import neuroweft as nw
    >>> from neuroweft.simulate import simulate
    >>> trials = simulate("emg", shape=(20, 8, 12)).trials
    >>> nw.TemporalNMF(3).fit(trials).temporal_modules_.shape
    (3, 12)
    """

    title = "temporal NMF"
    method = (
        "Trials were factorized into {modules} of fixed time course, each with its own channel "
        "weights in every trial (non-negative matrix factorization; Lee and Seung, 1999)."
    )
    size_axes: ClassVar = {"n_modules": "t"}
    term: ClassVar = {"temporal": "rt", "coefficients": "rnc"}


class SpatiotemporalNMF(_MatrixFactorization):
    """Whole channel × time patterns, each with one amplitude per trial.

    ``spatiotemporal_modules_`` is (n_modules, channel, time). The parameters are those of every
    `Factorization`.

    >>> import neuroweft as nw
    >>> from neuroweft.simulate import simulate
    >>> trials = simulate("emg", shape=(20, 8, 12)).trials
    >>> nw.SpatiotemporalNMF(3).fit(trials).spatiotemporal_modules_.shape
    (3, 8, 12)
    """

    title = "spatiotemporal NMF"
    method = (
        "Trials were factorized into {modules}, each a channel × time pattern with one amplitude "
        "per trial (non-negative matrix factorization; Lee and Seung, 1999)."
    )
    size_axes: ClassVar = {"n_modules": "n"}
    term: ClassVar = {"spatiotemporal": "rct", "coefficients": "rn"}

    def size_limits(self, shape: tuple[int, ...]) -> dict[str, int]:
        return {"n_modules": min(shape[0], shape[1] * shape[2])}
