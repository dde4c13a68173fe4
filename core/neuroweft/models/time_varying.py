"""Time-varying synergies: a trial is Σ aᵣ Mᵣ, each shifted by a delay of its own.

A shifted module stays within the trial, so shifts are circular convolutions that never wrap, and
the Fourier transform gives the match at every delay at once.
"""

from dataclasses import dataclass
from numbers import Integral
from typing import ClassVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import irfft, rfft

from neuroweft.arrays import Array
from neuroweft.errors import InputError
from neuroweft.models.data import Data, Work
from neuroweft.models.factorization import Factorization, Loss
from neuroweft.models.settings import MAX_ITER, N_STARTS, TOL
from neuroweft.models.structure import Factors, Structure
from neuroweft.models.updates import Updates

_SEARCH_ROUNDS = 6


class TimeVaryingSynergies(Factorization):
    """Channel × time patterns, each with an amplitude and a delay in every trial.

    ``spatiotemporal_modules_`` is (n_modules, channel, duration). The features are the amplitudes
    and then the delays in bins; ``activations`` is each module's match at every delay. The other
    parameters are those of every `Factorization`.

    Parameters
    ----------
    duration : a module's length in bins; ``None`` is half a trial

    >>> import neuroweft as nw
    >>> from neuroweft.simulate import simulate
    >>> trials = simulate("emg", shape=(20, 8, 12)).trials
    >>> nw.TimeVaryingSynergies(2, duration=5).fit(trials).spatiotemporal_modules_.shape
    (2, 8, 5)
    """

    title = "time-varying synergies"
    method = (
        "Trials were factorized into {modules}, each a channel × time pattern with an amplitude "
        "and a delay per trial (time-varying synergies; d'Avella et al., 2003)."
    )
    reference = (
        "d'Avella A, Saltiel P, Bizzi E (2003). Combinations of muscle synergies in the "
        "construction of a natural motor behavior. Nature Neuroscience 6:300–308."
    )
    size_axes: ClassVar = {"n_modules": "n"}

    def __init__(
        self,
        n_modules: int | None = None,
        duration: int | None = None,
        *,
        loss: Loss = "squares",
        sparseness: float = 0.0,
        smoothness: float = 0.0,
        n_starts: int = N_STARTS,
        tol: float = TOL,
        max_iter: int = MAX_ITER,
        random_state: int | None = 0,
    ) -> None:
        self.n_modules = n_modules
        self.duration = duration
        self.loss = loss
        self.sparseness = sparseness
        self.smoothness = smoothness
        self.n_starts = n_starts
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state

    def _default_size(self, axis: str, limit: int) -> int:
        return min(4, max(1, limit // 2))

    def _structure(self, sizes: dict[str, int], n_channels: int, n_bins: int) -> Structure:
        duration = (n_bins + 1) // 2 if self.duration is None else self.duration
        if not isinstance(duration, Integral) or not 1 <= duration <= n_bins:
            raise InputError(
                f"A module's length must be from 1 to the trial's {n_bins} bins, not {duration!r}."
            )
        return _Shifted(
            ({"spatiotemporal": "rct", "coefficients": "rn", "delays": "rn"},),
            {"r": sizes["n_modules"], "c": n_channels, "t": int(duration), "trial": n_bins},
        )

    def _starts(self, structure: Structure) -> Factors:
        """A burst in the middle, so that a module grows to both sides of what it first matches."""
        modules = super()._starts(structure)["spatiotemporal"]
        return {"spatiotemporal": modules[..., :1] * np.hanning(modules.shape[-1] + 2)[1:-1]}

    def _project(self, trials: Array) -> Array:
        modules, n_bins = self.spatiotemporal_modules_, trials.shape[2]
        matches = irfft((rfft(modules, n_bins).conj().T.mT @ rfft(trials).T).T, n_bins)
        return matches[..., : n_bins - modules.shape[2] + 1].reshape(len(trials), -1)

    @staticmethod
    def _sweep(data: Data, factors: Factors, updates: Updates) -> Work[Array]:
        modules, n_bins = factors["spatiotemporal"], data.values.shape[2]
        starts, rank, n_channels, duration = modules.shape
        spectra = _spectra(modules, n_bins)
        overlaps = _courses(spectra.conj() @ spectra.mT, n_bins)
        lengths = np.einsum(
            "srr->sr", updates.gram("spatiotemporal", modules.reshape(starts, rank, -1))
        )
        sums = np.zeros_like(spectra)
        scatter = np.zeros((len(spectra), starts, rank, rank), spectra.dtype)
        stacked = spectra.conj().reshape(len(spectra), -1, n_channels)
        for rows, block in data.blocks():
            trials = _spectra(block, n_bins)
            amplitudes, delays = factors["coefficients"][..., rows], factors["delays"][..., rows]
            matches = _courses(stacked @ trials.mT, n_bins).reshape(*amplitudes.shape, n_bins)
            matches = matches[..., : n_bins - duration + 1]
            placer = _Placer(matches, overlaps, lengths, "coefficients" in updates.free)
            anew = updates.exact and updates.fresh
            yield from (placer.search if anew else placer.improve)(amplitudes, delays)
            onsets = np.zeros((*amplitudes.shape, n_bins), block.dtype)
            np.put_along_axis(onsets, delays.astype(int)[..., None], amplitudes[..., None], -1)
            onsets = _spectra(onsets, n_bins)
            sums += onsets.conj() @ trials[:, None]
            scatter += onsets.conj() @ onsets.mT
            yield

        energies = np.square(factors["coefficients"]).sum(axis=2)
        error = np.zeros(starts)
        for r in range(rank):
            at = np.s_[:, :, r : r + 1]
            earlier = sums[at] - scatter[at][..., :r] @ spectra[:, :, :r]
            later = scatter[at][..., r + 1 :] @ spectra[:, :, r + 1 :]
            target, rest = (
                _courses(part, n_bins)[..., :duration].reshape(starts, 1, -1)
                for part in (earlier, later)
            )
            module, gram = modules[:, r].reshape(starts, 1, -1), energies[:, r, None, None]
            yield from updates.improve("spatiotemporal", module, gram, target - rest)
            error += updates.error("spatiotemporal", module, gram, target)
            spectra[:, :, r] = _spectra(modules[:, r], n_bins)
        return error


def _spectra(courses: Array, n_bins: int) -> Array:
    """Frequency first, so that matrix products run over the other axes."""
    return np.ascontiguousarray(np.moveaxis(rfft(courses, n_bins), -1, 0))


def _courses(spectra: Array, n_bins: int) -> Array:
    return irfft(np.moveaxis(spectra, 0, -1), n_bins)


@dataclass(frozen=True)
class _Placer:
    """Finds the amplitudes and delays, both (start, module, trial), of a block of trials.

    matches : (start, module, trial, delay), of each module with each trial
    overlaps : (start, module, module, lag), of the modules with each other
    lengths : (start, module), squared
    """

    matches: Array
    overlaps: Array
    lengths: Array
    signed: bool

    def improve(self, amplitudes: Array, delays: Array, first: int = 0) -> Work[None]:
        """Give each module in turn its best delay and amplitude, with the others held."""
        starts, rank, _, n_delays = self.matches.shape
        by_lag = self.overlaps[..., np.arange(1 - n_delays, n_delays)]
        by_delay = sliding_window_view(by_lag, n_delays, axis=-1)[..., ::-1, :]
        start = np.arange(starts)[:, None]
        for r in np.roll(np.arange(rank), -first):
            left = self.matches[:, r].copy()
            for other in range(rank):
                if other != r:
                    explained = by_delay[start, r, other, delays[:, other].astype(int)]
                    left -= amplitudes[:, other, :, None] * explained
            delays[:, r] = best = (np.abs(left) if self.signed else left).argmax(axis=2)
            match = np.take_along_axis(left, best[..., None], 2)[..., 0]
            match /= self.lengths[:, r, None] + 1e-20
            amplitudes[:, r] = match if self.signed else np.maximum(match, 0)
            yield

    def search(self, amplitudes: Array, delays: Array) -> Work[None]:
        """The module that is placed first may take another's place, so let each go first once."""
        most = np.full_like(amplitudes[:, :1], -np.inf)
        for first in range(amplitudes.shape[1]):
            sizes, shifts = np.zeros_like(amplitudes), np.zeros_like(delays)
            for _ in range(_SEARCH_ROUNDS):
                yield from self.improve(sizes, shifts, first)
            matched = np.take_along_axis(self.matches, shifts.astype(int)[..., None], 3)[..., 0]
            explained = (sizes * matched).sum(axis=1, keepdims=True)
            np.copyto(amplitudes, sizes, where=explained > most)
            np.copyto(delays, shifts, where=explained > most)
            most = np.maximum(most, explained)


class _Shifted(Structure):
    """Here t is time within a module, and ``sizes["trial"]`` the length of a trial."""

    @property
    def amplitudes(self) -> list[str]:
        return ["coefficients"]

    def reconstruct(self, factors: Factors, layout: str = "nct") -> Array:
        modules, amplitudes = factors["spatiotemporal"], factors["coefficients"]
        trials = np.zeros(self._trial_shape(factors), np.result_type(modules, amplitudes))
        windows = sliding_window_view(trials, self.sizes["t"], axis=2, writeable=True)
        for module, amplitude, at in zip(modules, amplitudes, self._places(factors), strict=True):
            windows[at] += amplitude[:, None, None] * module
        return trials

    def back_project(self, name: str, weights: Array, factors: Factors, layout: str) -> Array:
        weights = np.broadcast_to(weights, self._trial_shape(factors))
        windows = sliding_window_view(weights, self.sizes["t"], axis=2)
        partner, subscripts = {
            "coefficients": ("spatiotemporal", "ct,nct->n"),
            "spatiotemporal": ("coefficients", "n,nct->ct"),
        }[name]
        pairs = zip(factors[partner], self._places(factors), strict=True)
        return np.stack([np.einsum(subscripts, row, windows[at]) for row, at in pairs])

    def _trial_shape(self, factors: Factors) -> tuple[int, int, int]:
        return factors["delays"].shape[1], self.sizes["c"], self.sizes["trial"]

    def _places(self, factors: Factors) -> list[tuple[Array, slice, Array]]:
        latest = self.sizes["trial"] - self.sizes["t"]
        delays = np.rint(factors["delays"]).astype(int).clip(0, latest)
        return [(np.arange(len(row)), slice(None), row) for row in delays]
