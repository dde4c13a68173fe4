"""Data sets in which the right decoding result is known, for tests and benchmarks."""

import numpy as np
from scipy.signal import lfilter

from neuroweft.data.trials import Trials

PLAIN = {"model": None, "smoothing": 0, "scaling": None, "shrinkage": 0.2, "permutations": 0}
"""No search and no test: LDA on the values as they are."""


def noise(shape=(40, 5, 6), n_classes=2, seed=0, memory=0.0, **table):
    """Gaussian noise, with ``memory`` from each bin to the next, and shuffled labels."""
    rng = np.random.default_rng(seed)
    data = lfilter([1], [1, -memory], rng.normal(size=shape))
    labels = rng.permutation(np.arange(shape[0]) % n_classes)
    return Trials(data, (np.arange(shape[2]) + 0.5) / 100, table={"label": labels, **table})


def planted(shape=(80, 5, 6), n_classes=2, seed=0, strength=1.0, bins=slice(None), **table):
    """Noise plus a pattern over channels for each class, in some bins."""
    trials = noise(shape, n_classes, seed, **table)
    patterns = np.random.default_rng([seed, 1]).normal(size=(n_classes, shape[1], 1))
    trials.data[..., bins] += strength * patterns[trials.classes("label")[0]]
    return trials


def with_loud_channel(seed=0, kind="other", loudness=100):
    """Channels 1 to 3 carry the classes, and the last is loud noise."""
    trials = noise((120, 6, 8), seed=seed)
    trials.data[:, :3] += 1.5 * trials.classes("label")[0][:, None, None]
    data = np.abs(trials.data + 1) if kind == "emg" else trials.data
    data[:, -1] *= loudness
    return trials.replace(data=data, kind=kind)


def drifting(seed=0, n_runs=12, run_length=10):
    """Labels in alternating runs, and nothing in the data but a slow random walk."""
    labels = np.repeat(np.arange(n_runs) % 2, run_length)
    trials = noise((len(labels), 24, 4), seed=seed, label=labels)
    steps = np.random.default_rng([seed, 1]).normal(size=(len(labels), 24, 1))
    return trials.replace(data=trials.data + 0.3 * steps.cumsum(axis=0))


def subjects(seed=0, n_subjects=12, each=10, strength=0.0):
    """Each subject has one label and a pattern of their own; trials are in random order."""
    rng = np.random.default_rng([seed, 1])
    subject = rng.permutation(np.repeat(np.arange(n_subjects), each))
    trials = noise((len(subject), 24, 4), seed=seed, label=subject % 2, subject=subject)
    own = rng.normal(size=(n_subjects, 24, 1))[subject]
    return trials.replace(data=trials.data + own + strength * (subject % 2)[:, None, None])
