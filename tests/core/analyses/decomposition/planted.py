"""Trials whose structure, or lack of it, is known."""

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import lfilter

import neuroweft as nw
from neuroweft.models.matching import match_fits
from neuroweft.models.table import settings_of
from tests.core.models.planted import plant


def slow(rng, *shape, memory=0.98):
    """Noise of unit variance that wanders along the first axis."""
    steps = rng.normal(size=shape)
    steps[1:] *= np.sqrt(1 - memory**2)
    return lfilter([1], [1, -memory], steps, axis=0)


def smooth(rng, shape, width):
    values = gaussian_filter1d(rng.normal(size=(*shape[:2], 3 * shape[2])), width)
    return values[..., shape[2] : 2 * shape[2]] / values.std()


def neurons(case, seed, rank=0, shape=(150, 20, 8)):
    """Neurons that share ``rank`` signals, and nothing else."""
    rng, table = np.random.default_rng(seed), {}
    n, c, t = shape
    data = smooth(rng, shape, t / 4) if "smooth" in case else rng.normal(size=shape)
    data += rng.normal(0, 0.7, (c, rank)) @ rng.normal(size=(n, rank, t))
    if "drift" in case:
        drift = slow(rng, n, c, t if "shape" in case else 1) * (0.25 if "faint" in case else 1)
        drifting = slice(3 if "few" in case else c)
        data[:, drifting] += drift[:, drifting]
    if "walk" in case:
        data += 0.2 * rng.normal(size=(n * t, c)).cumsum(axis=0).reshape(n, t, c).mT
    if "trend" in case:
        data += np.linspace(-2, 2, n)[:, None, None] * rng.normal(size=(c, 1))
    if "days" in case or "mice" in case:
        name, codes = (
            ("day", np.arange(n) * 3 // n) if "days" in case else ("mouse", np.arange(n) % 8)
        )
        data += 1.5 * rng.normal(size=(8, c, 1))[codes]
        table = {} if "unmarked" in case else {name: codes}
    if "spikes" in case:
        return nw.Trials(rng.poisson(np.maximum(10 + 3 * data, 0)), table=table, kind="spikes")
    return nw.Trials(data, table=table)


NEURONS = (
    *("plain", "drift", "faint drift", "few drift", "shape drift", "drift spikes", "walk", "trend"),
    *("smooth", "smooth drift", "days", "unmarked days", "mice"),
)


def muscles(case, seed, shape=(20, 10, 50)):
    """Envelopes of muscles that have nothing to do with each other."""
    rng, table = np.random.default_rng(seed), {}
    n, c, t = (1, shape[1], 200) if "one" in case else shape
    c *= 6 if "many" in case else 1
    data = np.exp(0.5 * smooth(rng, (n, c, t), t / 12))
    if "bursts" in case:
        distance = (np.arange(t) / t - rng.random((c, 1)) + 0.5) % 1 - 0.5
        data = data * np.exp(-0.5 * (distance / 0.08) ** 2)
    if "unequal" in case:
        data *= np.geomspace(1, 10, c)[:, None]
    if "drift" in case:
        data *= np.exp(0.5 * slow(rng, n, c, 1, memory=0.9))
    if "people" in case:
        table = {"person": np.arange(n) % 4}
        data *= rng.uniform(0.3, 3, (4, c, 1))[table["person"]]
    if "padded" in case:
        data = np.where(np.arange(t) < rng.integers(t // 2, t, (n, 1, 1)), data, np.nan)
    return nw.Trials(data, table=table, kind="emg")


MUSCLES = ("plain", "unequal", "bursts", "drift", "people", "padded bursts", "one", "one bursts")


def knee_of(trials):
    """Choosing for each value of a constant column spares the rules that are not asked for."""
    trials = trials.replace(table=trials.table.assign(everyone=1))
    return nw.choose_modules(trials, nw.SpatialNMF(n_starts=1), per="everyone").choices["1"]


def interval_cover(kind, seed, subjects=(), n_trials=48, **options):
    """Of the planted weights: whether each is covered, its interval's width, and its size.

    ``subjects`` has each one's number of trials. Each has gains of its own, which average one.
    """
    n_trials = sum(subjects) or n_trials
    planted, table = plant(kind, seed, shape=(n_trials, 12, 20)), {}
    data = planted.data
    if subjects:
        table = {"subject": np.repeat(np.arange(len(subjects)), subjects)}
        gains = np.random.default_rng([seed, 1]).gamma(25, 1 / 25, (len(subjects), 12, 1))
        data = data * gains[table["subject"]]
    model = settings_of(planted.model)
    recipe = nw.Recipe(analysis="module_intervals", model=model, options=options)
    result = nw.analyse(nw.Trials(data, table=table), recipe)
    fitted = result.fit.model
    truth = match_fits(fitted.structure_, fitted.modules_, planted.modules)[0]
    low, high, truth = np.hstack(
        [np.vstack([result.bounds[k], truth[k][None]]).reshape(3, -1) for k in truth]
    )
    return (low - 1e-9 <= truth) & (truth <= high), high - low, truth
