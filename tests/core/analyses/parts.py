"""Trials whose areas are known to hold more or less of the label."""

import numpy as np

import neuroweft as nw

QUICK = {"smoothing": 0, "shrinkage": 0.5, "scaling": None, "permutations": 39}
ELECTRODES = ["F3", "Fz", "F4", "C3", "Cz", "C4", "P3", "Pz", "P4", "O1", "Oz", "O2"]
TELLING = slice(4, 8)


def areas(sizes, seed=0, n_trials=80, quantity=False, mice=0, days=0):
    """``sizes`` has each area's number of channels, and their shift in the ``TELLING`` bins."""
    rng = np.random.default_rng(seed)
    side = rng.normal(size=n_trials) if quantity else rng.permutation(n_trials) % 2
    counts, effects = zip(*sizes.values(), strict=True)
    data = rng.normal(size=(n_trials, sum(counts), 12))
    data[..., TELLING] += np.outer(side, np.repeat(effects, counts))[..., None]
    table = {"side": side} | ({"day": np.arange(n_trials) * days // n_trials} if days else {})
    if mice:
        table["mouse"] = np.arange(n_trials) * mice // n_trials
        data += 0.3 * rng.normal(size=(mice, sum(counts), 1))[table["mouse"]]
    channel_table = {"area": np.repeat(list(sizes), counts)}
    return nw.Trials(data, np.arange(12) / 10, table=table, channel_table=channel_table)


def recipe_for(analysis="over_time", **decoding):
    decoding = {"label": "side"} | QUICK | decoding
    return nw.Recipe(analysis=analysis, model={"kind": None}, decoding=decoding)
