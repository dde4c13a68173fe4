"""Simulated recordings whose modules are known: the examples, and ground truth for tests."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from neuroweft.arrays import Array
from neuroweft.data.trials import Trials

Example = Literal["spikes", "emg", "calcium"]
_SHAPES = {"spikes": (200, 40, 50), "emg": (120, 12, 100), "calcium": (80, 100, 40)}
_MUSCLES = (
    *("Pectoralis", "Ant. deltoid", "Mid. deltoid", "Post. deltoid", "Trapezius", "Latissimus"),
    *("Biceps", "Brachialis", "Triceps long", "Triceps lat.", "Pronator", "Brachioradialis"),
)


@dataclass(frozen=True)
class Simulation:
    trials: Trials
    spatial_modules: Array
    temporal_modules: Array


def simulate(
    kind: Example = "spikes",
    *,
    shape: tuple[int, int, int] | None = None,
    n_spatial: int = 4,
    n_temporal: int = 3,
    n_classes: int = 4,
    random_state: int = 0,
) -> Simulation:
    """Trials of ``shape`` (trial, channel, time) built from space-by-time modules.

    The column "direction" sets a trial's mean coefficients. Spikes are Poisson counts; EMG
    envelopes have noise that grows with the signal; calcium transients decay slowly, on a resting
    level of each cell's own.
    """
    rng = np.random.default_rng(random_state)
    n_trials, n_channels, n_bins = shape or _SHAPES[kind]
    n_spatial, n_temporal = min(n_spatial, n_channels), min(n_temporal, n_bins)
    spatial = _assemblies(n_spatial, n_channels, rng)
    temporal = _bursts(n_temporal, n_bins)
    if kind == "calcium":
        lags = np.arange(n_bins) - np.arange(n_bins)[:, None]
        temporal = _unit_rows(temporal**4 @ np.triu(np.exp(-np.abs(lags) / (n_bins / 8))))
    classes = rng.permutation(np.arange(n_trials) % n_classes)
    tuning = rng.gamma(6.0, 1 / 6, (n_classes, n_spatial, n_temporal))
    coefficients = tuning[classes] * rng.gamma(3.0, 1 / 3, (n_trials, n_spatial, n_temporal))
    activity = spatial.T @ coefficients @ temporal
    activity /= activity.mean()
    if kind == "spikes":
        data, unit = rng.poisson(0.4 * activity), "spikes per bin"
    elif kind == "calcium":
        rest = rng.uniform(-0.2, 0.6, (n_channels, 1))
        data, unit = rest + 0.3 * activity + rng.normal(0, 0.15, activity.shape), "ΔF/F"
    else:
        data, unit = 0.05 * activity * rng.gamma(12.0, 1 / 12, activity.shape), "mV"
    trials = Trials(
        data.astype(np.float32),
        times=(np.arange(n_bins) + 0.5) * (0.1 if kind == "calcium" else 0.01),
        channels=_MUSCLES if kind == "emg" and n_channels == len(_MUSCLES) else None,
        table={"direction": np.round(classes * 360 / n_classes).astype(int)},
        name=f"Simulated {kind.replace('emg', 'EMG')}",
        kind=kind,
        unit=unit,
        notes=[f"Simulated from {n_temporal} temporal and {n_spatial} spatial modules."],
    )
    return Simulation(trials, spatial, temporal)


def _assemblies(count: int, n_channels: int, rng: np.random.Generator) -> Array:
    """Each channel belongs to one module, and a few also weakly to others."""
    member = np.arange(n_channels) * count // n_channels == np.arange(count)[:, None]
    guest = rng.random(member.shape) < 0.1
    return _unit_rows(np.maximum(member, 0.3 * guest) * rng.uniform(0.5, 1.0, member.shape))


def _bursts(count: int, n_bins: int) -> Array:
    phase = (np.arange(n_bins) + 0.5) * count / n_bins
    return _unit_rows(np.exp(-0.5 * ((phase - np.arange(count)[:, None] - 0.5) / 0.28) ** 2))


def _unit_rows(rows: Array) -> Array:
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)
