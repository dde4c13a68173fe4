"""Known trials, scattered at random over names, cells and axes, come back through a mapping."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.io import savemat

import neuroweft as nw

SIZES = {"cue": 2, "trial": 5, "channel": 3, "time": 7}
WORDS = {"cue": ["lo", "hi"], "trial": list("abcde"), "channel": ["xa", "xb", "xc"]}


def scatter(rng, folder, spiking):
    """Write (cue, trial, channel, time) values with each way somewhere. Return them, and roles."""
    truth = rng.poisson(2.0, list(SIZES.values())).astype(float)
    homes = {way: rng.choice(["file", "name", "cell", "axis"]) for way in WORDS}
    homes["time"] = "axis"
    if spiking:
        homes = {w: "cell" if home == "axis" and w != "time" else home for w, home in homes.items()}
    if homes["trial"] == "file" and spiking:  # lone spike trains would be whole recordings
        homes["trial"] = "name"
    order = list(rng.permutation(list(SIZES)))
    at = {home: [way for way in order if homes[way] == home] for home in homes.values()}
    files, names, cells, axes = (at.get(home, []) for home in ("file", "name", "cell", "axis"))
    nested = rng.random() < 0.5

    def places(ways):
        return (
            dict(zip(ways, at, strict=True)) for at in product(*(range(SIZES[w]) for w in ways))
        )

    def leaf(place):
        values = truth[tuple(place.get(way, slice(None)) for way in SIZES)]
        if spiking:
            bins = np.repeat(np.arange(7), values.astype(int))
            return np.sort(bins + rng.uniform(0.1, 0.9, len(bins))) / 10
        return values.transpose([[w for w in SIZES if w in axes].index(way) for way in axes])

    def held(place, ways):
        if not ways:
            return leaf(place)
        own = ways[:1] if nested else ways
        holder = np.empty([SIZES[way] for way in own], object)
        for inner in places(own):
            holder[tuple(inner.values())] = held(place | inner, ways[len(own) :])
        return holder

    def words(place):
        return "".join(f"_{WORDS[way][step]}" for way, step in place.items())

    for file in places(files):
        variables = {f"rec{words(name)}": held(file | name, cells) for name in places(names)}
        savemat(folder / f"lab{words(file)}.mat", variables)
    roles = {f"file part {n + 2}": "ignore" if w == "trial" else w for n, w in enumerate(files)}
    roles |= {f"name part {n + 1}": way for n, way in enumerate(names)}
    roles |= {f"index {n + 1}": way for n, way in enumerate(cells)}
    roles |= {f"axis {n + 1}": "spike times" if spiking else way for n, way in enumerate(axes)}
    return truth, roles, "rec*" if names else "rec"


def in_any_order(trials):
    return sorted(trial.tobytes() for trial in np.asarray(trials, float))


@pytest.mark.parametrize("spiking", [False, True])
@pytest.mark.parametrize("seed", range(40))
def test_scattered_trials_come_back(tmp_path, seed, spiking):
    truth, roles, variable = scatter(np.random.default_rng(seed), tmp_path, spiking)
    bins = {"time_unit": "s", "window": (0, 0.7), "bin_width": 0.1} if spiking else {}
    trials = nw.load(tmp_path, variable=variable, roles=roles, **bins)
    found = [
        in_any_order(trials.data[rows]) for rows in trials.table.groupby("cue").indices.values()
    ]
    assert sorted(found) == sorted(in_any_order(each) for each in truth)


@pytest.mark.parametrize("seed", range(60))
def test_without_a_mapping_they_are_right_or_asked_about(tmp_path, seed):
    rng = np.random.default_rng(seed)
    shape = rng.permutation([rng.integers(4, 40), rng.integers(41, 80), rng.integers(81, 120)])
    truth = rng.poisson(rng.gamma(2, 1, (1, shape[1], 1)), shape).astype(float)
    order = rng.permutation(3)
    beside = {"side": np.arange(shape[0]) % 2, "t": np.arange(shape[2]) / 100}
    beside["area"] = np.arange(shape[1]) % 3
    kept = {name: beside[name] for name in rng.permutation([*beside])[: rng.integers(1, 4)]}
    savemat(tmp_path / "a.mat", {"x": truth.transpose(order), **kept})
    try:
        assert_array_equal(nw.load(tmp_path / "a.mat").data, truth)
    except nw.InputError as error:
        assert len(kept) == 1
        assert "“roles”" in str(error)
