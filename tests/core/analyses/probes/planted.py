"""Trials with known answers, and a short way to probe them."""

import numpy as np

import neuroweft as nw

NO_MODULES = {"kind": None}


def probe(name, trials, /, model=None, decoding=None, **options):
    recipe = {"analysis": name, "model": model or {}, "decoding": decoding or {}}
    return nw.analyse(trials, nw.Recipe.checked(recipe | {"options": options}))


def noise(seed=0, shape=(120, 8, 6), n_classes=2, **columns):
    """Independent Gaussian values, with shuffled classes in the column "label"."""
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.arange(shape[0]) % n_classes)
    return nw.Trials(rng.normal(size=shape), table={"label": labels, **columns})


def labels(trials):
    return trials.table["label"].to_numpy()


def informative(seed=0, shape=(120, 8, 6), channels=(1, 5), size=0.8, **columns):
    """Noise in which the second class has an offset in some channels."""
    trials = noise(seed, shape, **columns)
    trials.data[np.ix_(labels(trials) == 1, channels)] += size
    return trials


def latent(seed=0, shape=(60, 100, 10), rank=5, spread=1.0):
    """``rank`` signals mixed into the channels, plus private noise; the first carries the class."""
    trials, rng = noise(seed, shape), np.random.default_rng([seed, 1])
    signals = rng.normal(size=(shape[0], rank, shape[2]))
    signals[:, 0] += 1.5 * labels(trials)[:, None]
    return trials.replace(data=rng.normal(size=(shape[1], rank)) @ signals + spread * trials.data)


def days(seed=0, n_days=4, change=1.0):
    """The class lies in the time course, and each day has its own gain and offset per channel."""
    day = np.repeat(np.arange(n_days), 30)
    trials, rng = noise(seed, (len(day), 10, 12), day=day), np.random.default_rng([seed, 1])
    courses = 0.5 * np.exp(-0.5 * (np.arange(12) - np.array([[3], [8]])) ** 2 / 4) * [[1.5], [0.5]]
    gains, offsets = change * rng.normal(size=(2, n_days, 10, 1))[:, day]
    data = (trials.data + courses[labels(trials), None]) * np.exp(0.4 * gains) + 2 * offsets
    return trials.replace(data=data)


def sites(seed=0, extra_noise=0.0):
    """Three subgroups, of which "b" may be noisier."""
    site = np.tile(["a", "b", "c"], 80)
    trials = informative(seed, (240, 8, 4), site=site)
    more = np.random.default_rng([seed, 1]).normal(size=trials.data.shape)
    trials.data[site == "b"] += extra_noise * more[site == "b"]
    return trials


def pooled(where, seed=0):
    """Positive values whose class lies in their "mean", or in one "peak" or "floor" per channel."""
    trials, rng = noise(seed, (160, 3, 60)), np.random.default_rng([seed, 1])
    data, second = 10 + trials.data, labels(trials)[:, None, None] == 1
    moment = np.arange(60) == rng.integers(60, size=(160, 3, 1))
    change = {"mean": 0.2, "peak": 4.5 * moment, "floor": -4.5 * moment}[where]
    return trials.replace(data=data + second * change)
