"""Each probe's time beside the default analysis; with ``nulls``, how often it finds nothing."""

import sys
from functools import partial

import numpy as np

import neuroweft as nw
from neuroweft.probes import ANALYSES
from tests.benchmarks.timing import row, timed
from tests.core.probes.planted import noise, probe, sites
from tests.recordings import RECORDINGS

FINDS = {
    "drop_channels": lambda result: bool(result.enough or result.n_clones),
    "reliance": lambda result: bool(result.ranking),
    "contrast": lambda result: result.decodable,
    "new_groups": lambda result: result.decodable,
    "subgroups": lambda result: result.flagged is not None,
    "memorisation": lambda result: result.memorises,
    "repair": lambda result: result.helps,
    "pooling": lambda result: result.matters is not None,
    "dimensions": lambda result: bool(result.n_dimensions or result.n_above_noise),
}


def reach():
    return nw.load(RECORDINGS / "reach/ex1_spikecounts.mat", sampling_rate=1000, bin_width=0.02)


def gratings():
    path = RECORDINGS / "retina/Gratings.mat"
    return nw.load(path, time_unit="ms", bin_width=0.01, window=(0, 0.3))


def speed():
    row("Recording", "Analysis", "Seconds", "Times the default")
    for trials in reach(), gratings():
        # Neither recording has days, so each class's trials are cut into five in their order.
        order = trials.table.groupby("condition")["condition"]
        day = 5 * order.cumcount() // order.transform("size")
        grouped = trials.replace(table=trials.table.assign(day=day))
        repeats = 2 if len(trials) < 1000 else 1
        default = timed(partial(described, "decode", trials), repeats)[0]
        row(trials.name, "decode", default, 1.0)
        for name in ANALYSES:
            given = grouped if name in ("new_groups", "subgroups") else trials
            seconds = timed(partial(described, name, given), repeats)[0]
            row(trials.name, name, seconds, seconds / default)


def described(name, trials):
    return probe(name, trials).findings()


def nulls(count=40):
    row("Probe", "False findings", "Data sets")
    for name, finds in FINDS.items():
        found = sum(finds(probe(name, nothing_to_find(name, seed))) for seed in range(count))
        row(name, found, count)


def nothing_to_find(name, seed):
    if name == "subgroups":
        return sites(seed)
    if name == "memorisation":
        return noise(seed, (600, 4, 2))
    return noise(seed, day=np.arange(120) // 30) if name == "new_groups" else noise(seed)


def main():
    nulls() if "nulls" in sys.argv else speed()


if __name__ == "__main__":
    main()
