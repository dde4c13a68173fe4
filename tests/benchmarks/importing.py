"""Import against each library's bare read, binning against np.histogram, and growth with size.

Arguments: a folder for the test files, which are kept for the next run, and the parts to run.
"""

import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.io import loadmat, savemat

from neuroweft.io.prepare.binning import Bins, count_spikes
from neuroweft.io.readers.recording import Spikes
from neuroweft.io.settings import ImportSettings
from neuroweft.loading import load_task
from neuroweft.tasks import finish
from tests.benchmarks.timing import row, timed

rng = np.random.default_rng(0)


def write_rows(path, header, blocks, places, width):
    """A row for each block and place, with values from a pool: far quicker than to_csv."""
    pool = [",".join(f"{v:.4f}" for v in rng.normal(0, 50, width)) for _ in range(2000)]
    pool = np.array(pool, object)
    with path.open("w", encoding="utf-8") as file:
        file.write(header + "\n")
        for block in blocks:
            rows = np.array(places, object) + rng.choice(pool, len(places))
            file.write(block + f"\n{block}".join(rows) + "\n")


def write_continuous(path, share):
    header = f"time,marker,{','.join(f'ch{n}' for n in range(32))}"
    places = [f"{n:03},{int(n == 100)}," for n in range(1000)]
    write_rows(path, header, (f"{second}." for second in range(int(1860 * share))), places, 32)


def write_long(path, share):
    trials = (f"{n},{'left' if n % 2 else 'right'}," for n in range(int(1100 * share)))
    places = [f"ch{c},{t / 250}," for c in range(64) for t in range(250)]
    write_rows(path, "trial,label,channel,time,value", trials, places, 1)


def write_wide(path, share):
    header = f"trial,label,channel,{','.join(str(t / 250) for t in range(500))}"
    trials = (f"{n},{n % 2}," for n in range(int(1870 * share)))
    write_rows(path, header, trials, [f"ch{c}," for c in range(64)], 500)


def write_mat(path, share):
    count = int(1000 * share)
    variables = {"data": rng.random((1000, 128, count)).T, "label": np.arange(count) % 4}
    savemat(path, variables, do_compression="compressed" in path.name)


FILES = {
    "continuous.csv": (write_continuous, pd.read_csv, {"window": (0, 0.8)}),
    "long.csv": (write_long, pd.read_csv, {}),
    "wide.csv": (write_wide, pd.read_csv, {}),
    "plain.mat": (write_mat, loadmat, {}),
    "compressed.mat": (write_mat, loadmat, {}),
}


def watched_load(path, choices):
    """The longest wait between two reports of progress, which is how long Stop can take."""
    stamps = [time.perf_counter()]
    finish(
        load_task(ImportSettings(files=path, **choices)),
        lambda _: stamps.append(time.perf_counter()),
    )
    return np.diff([*stamps, time.perf_counter()]).max()


def peak_memory(path, choices):
    tracemalloc.start()
    watched_load(path, choices)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def rested(function):
    """Memory that was freed a moment ago is quicker to claim, which would favour either by luck."""
    time.sleep(5)
    return timed(function)


def compare(folder, name):
    write, bare, choices = FILES[name]
    small, large = folder / f"small-{name}", folder / name
    for path, share in (small, 0.1), (large, 1):
        if not path.exists():
            write(path, share)
    tenth = np.median([rested(lambda: watched_load(small, choices))[0] for _ in range(5)])
    turns = [
        (rested(lambda: bare(large) is None)[0], *rested(lambda: watched_load(large, choices)))
        for _ in range(5)
    ]
    theirs, ours, wait = np.median(turns, axis=0)
    growth = peak_memory(large, choices) / peak_memory(small, choices)
    size = f"{large.stat().st_size / 1e6:.0f}"
    row(name, size, theirs, ours, ours / theirs, ours / tenth, growth, wait)


def binning(n_spikes):
    """The loop gets each trial's spikes by bisection, so it too looks at each spike once."""
    n_units, n_trials = 200, n_spikes // 20_000
    trains = [np.sort(rng.uniform(0, n_trials, n_spikes // n_units)) for _ in range(n_units)]
    starts, edges = np.arange(n_trials, dtype=float), np.linspace(0, 1, 101)

    def loop():
        counts = np.empty((n_trials, n_units, 100), np.float32)
        for unit, train in enumerate(trains):
            ends = np.searchsorted(train, [starts, starts + 1])
            for trial, (first, last) in enumerate(ends.T):
                counts[trial, unit] = np.histogram(train[first:last] - starts[trial], edges)[0]
        return counts

    spikes = Spikes(trains=trains, channels=[""] * n_units)
    bins = Bins(starts, starts + 1, np.full(n_trials, 0.01))
    ours, counts = timed(lambda: finish(count_spikes(spikes, bins)), 3)
    theirs, expected = timed(loop)
    assert np.mean(counts != expected) < 1e-4  # spikes within 0.1 µs of an edge
    row(f"{n_spikes:,}", theirs, ours, theirs / ours)


def main():
    parts = sys.argv[2:] or [*FILES, "binning"]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(sys.argv[1] if sys.argv[1:] else scratch)
        row(
            "File",
            "MB",
            "Bare read (s)",
            "Import (s)",
            "Ratio",
            "Time ×10",
            "Memory ×10",
            "Stop (s)",
        )
        for name in filter(parts.__contains__, FILES):
            compare(folder, name)
    if "binning" in parts:
        row("Spikes", "np.histogram (s)", "Neuroweft (s)", "Ratio")
        for n_spikes in 2_000_000, 20_000_000:
            binning(n_spikes)


if __name__ == "__main__":
    main()
