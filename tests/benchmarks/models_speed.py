"""Five starts of each model beside five of its peer, both on one thread.

    python -m tests.benchmarks.models_speed [WORD...] [--cache FILE]

Only the cases whose name has every WORD are run. With a cache, each peer is run only once.
"""

import argparse
import json
import time
from functools import cache
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import neuroweft as nw
from neuroweft.simulate import simulate
from tests.benchmarks import peers
from tests.benchmarks.timing import row
from tests.core.models.gait import stored_synergies
from tests.core.models.planted import relative_error, with_gaps
from tests.recordings import RECORDINGS

STARTS = 5
SLICES = {"n_spatial": 2, "n_temporal": 2, "n_spatiotemporal": 2}
CASES = [
    *(
        ("SpaceByTime", {"n_spatial": spatial, "n_temporal": 3}, "multiplicative_updates", name)
        for name, spatial in (
            ("Gratings", 8),
            ("large", 8),
            ("reach", 8),
            ("Shifts1", 8),
            ("EMG", 4),
        )
    ),
    ("SpaceByTime", {"n_spatial": 5, "n_temporal": 4}, "multiplicative_updates", "gait"),
    *(
        ("TCA", {"n_modules": rank}, peer, name)
        for peer in ("tensortools", "tensorly")
        for name, rank in (("Gratings", 10), ("large", 10), ("reach", 10), ("gait", 5))
    ),
    ("TCA", {"n_modules": 10}, "tensortools", "Gratings masked"),
    *(
        ("SpatialNMF", {"n_modules": rank}, "scikit_learn", name)
        for name, rank in (("Gratings", 8), ("large", 8), ("reach", 8), ("gait", 5), ("stride", 5))
    ),
    *(("SliceTCA", SLICES, "slicetca", name) for name in ("reach", "gait", "large")),
    ("SpaceByTime", {"n_spatial": 8, "n_temporal": 3}, None, "Gratings masked"),
    ("SpaceByTime", {"n_spatial": 8, "n_temporal": 3}, None, "large masked"),
    ("TCA", {"n_modules": 10}, None, "large masked"),
    ("SpatialNMF", {"n_modules": 8}, None, "large masked"),
    ("SliceTCA", SLICES, None, "reach masked"),
]


@cache
def trials_of(name):
    if name.endswith(" masked"):
        return with_gaps(trials_of(name.removesuffix(" masked")))
    if name == "large":
        return simulate(shape=(1000, 300, 60), n_spatial=8, n_temporal=3).trials.data
    if name == "EMG":
        return simulate("emg").trials.data
    if name == "reach":
        path = RECORDINGS / "reach" / "ex1_spikecounts.mat"
        return nw.load(path, sampling_rate=1000, bin_width=0.02).data
    if name in ("gait", "stride"):
        people = np.array([person.emg for person in stored_synergies(RECORDINGS)], np.float32)
        return people if name == "gait" else people[:1]
    path = RECORDINGS / "retina" / f"{name}.mat"
    return nw.load(path, time_unit="ms", bin_width=0.01, window=(0, 0.3)).data


def run_peer(peer, trials, sizes):
    trials, fit = trials.astype(float), getattr(peers, peer)
    if peer != "slicetca":  # imports and compiles
        fit(np.nan_to_num(trials[:12, :12, :12]) + 1, 0, **sizes)
    seconds, errors = 0.0, []
    for seed in range(STARTS):
        start = time.process_time()
        fitted = fit(trials, seed, **sizes)
        seconds += time.process_time() - start
        errors.append(relative_error(trials, fitted()))
    return seconds, min(errors)


def run_ours(kind, trials, sizes):
    """The mean time and the worst error over three seeds, so that no lucky one is reported."""
    seconds, errors = [], []
    for seed in (0, 0, 1, 2):
        model = getattr(nw, kind)(**sizes, n_starts=STARTS, random_state=seed)
        start = time.process_time()
        model.fit(trials)
        seconds.append(time.process_time() - start)
        errors.append(relative_error(trials, model.inverse_transform(model.coefficients_)))
    return float(np.mean(seconds[1:])), max(errors)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--cache", type=Path)
    given = parser.parse_args()
    kept = given.cache and given.cache.exists()
    known = json.loads(given.cache.read_text(encoding="utf-8")) if kept else {}
    row("Model", "Input", "Peer", "Ours (s)", "Peer (s)", "Times faster", "Error against peer's")
    row(*["---"] * 7)
    for kind, sizes, peer, name in CASES:
        case = f"{kind} {peer} {name}"
        if not all(word in case for word in given.words):
            continue
        trials = trials_of(name)
        cells = f"{kind}{tuple(sizes.values())}".replace(",)", ")"), f"{name} {trials.shape}"
        with threadpool_limits(1):
            seconds, error = run_ours(kind, trials, sizes)
            if peer is None:
                row(*cells, "none", seconds, "", "", "")
                continue
            theirs, their_error = known[case] = known.get(case) or run_peer(peer, trials, sizes)
        if given.cache:
            given.cache.write_text(json.dumps(known), encoding="utf-8")
        row(*cells, peer, seconds, theirs, theirs / seconds, f"{error / their_error - 1:+.3%}")


if __name__ == "__main__":
    main()
