"""Planted signals, spikes and events come back from each rig's files, on one clock."""

from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import neuroweft as nw
from neuroweft.io.readers.folders import recordings_in
from neuroweft.io.readers.formats import read
from neuroweft.tasks import finish
from tests import signal_files as write

RATE = 1000
STORED = np.random.default_rng(0).integers(-900, 900, (2, 6144))
BEFORE, AFTER = STORED[:, :2048], STORED[:, 2048:]
"""Where a rig pauses, it starts at 1 s and resumes at 5 s."""
MARKS = [1500, 2990, 4000, 6250]
"""In milliseconds. The second trial reaches into the pause, and the third lies within it."""
AROUND_THE_PAUSE = np.stack([BEFORE[:, 500:600], AFTER[:, 1250:1350]])
SPIKES = np.array([1510, 1520, 1590, 6260, 6300, 6310, 6500])
COUNTS = [[[2, 1]], [[1, 2]]]
WINDOW = {"window": (0, 0.1)}


def cut(*starts):
    return np.stack([STORED[:, start : start + 100] for start in starts])


def counts(path, **choices):
    return nw.load(path, variable="units", bin_width=0.05, **WINDOW, **choices)


def neuroexplorer(folder):
    signals = {f"AD{n}": (RATE, [(40_000, BEFORE[n]), (200_000, AFTER[n])]) for n in range(2)}
    marks = [(40 * at, text) for at, text in zip(MARKS, "abab", strict=True)]
    write.nex(folder / "a.nex", 40_000, {"cell": 40 * SPIKES}, marks, signals)
    return "signals", ["a", "b"], "mV"


def plexon(folder):
    blocks = [(40_000, BEFORE[:, :550]), (62_000, BEFORE[:, 550:]), (200_000, AFTER)]
    spikes = [(40 * at, 1) for at in SPIKES] + [(60_100, 0)]
    strobes = [(40 * at, code) for at, code in zip(MARKS, (7, 8, 7, 8), strict=True)]
    write.plx(folder / "a.plx", 40_000, spikes, strobes, RATE, blocks)
    return "FPl-Low Pass Filtered", ["7", "8"], "mV"


def blackrock(folder):
    write.nsx(folder / "a.ns2", 30, [(30_000, BEFORE), (150_000, AFTER)])
    codes = [(30 * at, code) for at, code in zip(MARKS, (7, 8, 7, 8), strict=True) if at != 4000]
    write.blackrock_nev(folder / "a.nev", [(30 * at, 1) for at in SPIKES] + [(45_100, 255)], codes)
    return "nsx2", ["7", "8"], "µV"


def neuralynx(folder):
    zero = 1_600_000_000_000_000
    for row in range(2):
        records = [
            (zero + start + 1000 * first, part[row, first : first + 512])
            for start, part in ((1_000_000, BEFORE[:, :-10]), (5_000_000, AFTER))
            for first in range(0, part.shape[1], 512)
        ]
        write.ncs(folder / f"CSC{row + 1}.ncs", row, RATE, records)
    write.nse(folder / "SE1.nse", [(zero + 1000 * at, 1) for at in SPIKES])
    marks = [(zero + 1000 * at, text) for at, text in zip(MARKS, "abab", strict=True)]
    write.neuralynx_nev(folder / "Events.nev", marks)
    return "signals at 1000 Hz", ["a", "b"], "µV"


def open_ephys(folder):
    edges = [(at - 1000, line) for at, line in zip(MARKS, (1, 2, 1, 2), strict=True)]
    write.open_ephys_legacy(folder / "day", RATE, STORED, 1000, edges, (2048, 1952))
    return "Signals CH", ["line 1", "line 2"], "µV"


PAUSING = neuroexplorer, plexon, blackrock, neuralynx


@pytest.mark.parametrize("rig", [neuroexplorer, plexon, blackrock, open_ephys])
def test_any_stretch_is_part_of_the_whole(tmp_path, rig):
    variable, *_ = rig(tmp_path)
    (path,) = recordings_in([str(tmp_path)])
    signal = finish(read(path)).sources[variable]
    whole = np.hstack([BEFORE, np.full((2, 1952), np.nan), AFTER])
    ends = [0, 1, 550, 1024, 2047, 2048, 2049, 4000, 4001, 8095, 8096]
    for start, stop in combinations(ends, 2):
        assert_allclose(signal.read(start, stop), whole[:, start:stop], atol=1e-3)


@pytest.mark.parametrize("rig", [*PAUSING, open_ephys])
def test_trials_after_a_pause_are_where_their_events_are(tmp_path, rig):
    variable, labels, unit = rig(tmp_path)
    trials = nw.load(tmp_path, variable=variable, **WINDOW)
    assert_allclose(trials.data, AROUND_THE_PAUSE, atol=1e-3)
    assert ([str(label) for label in trials.table["event"]], trials.unit) == (labels, unit)


@pytest.mark.parametrize("rig", PAUSING)
def test_sorted_units_are_counted_around_the_same_events(tmp_path, rig):
    rig(tmp_path)
    data = counts(tmp_path, quality=["sorted"]).data
    assert_array_equal(data[[0, -1]], COUNTS)
    assert data.sum() == 6


@pytest.mark.parametrize("rig", [blackrock, neuralynx])
def test_any_file_of_a_set_brings_the_others_and_logs_are_no_recordings(tmp_path, rig):
    rig(tmp_path)
    files = [str(file) for file in tmp_path.iterdir()]
    for number in range(6):
        (tmp_path / f"log{number}.txt").write_text("1,2\n3,4\n", "utf-8")
    found = {tuple(recordings_in(given)) for given in (files, *zip(files), [str(tmp_path)])}
    assert [len(each) for each in found] == [1]


def test_a_session_that_resumed_in_the_same_folder_is_another_recording(tmp_path):
    for name, values in ("CSC1", STORED[0, :512]), ("CSC1_0001", STORED[1, :512]):
        write.ncs(tmp_path / f"{name}.ncs", 0, RATE, [(10**6, values)])
    found = [nw.load(path).data[0, 0] for path in recordings_in([str(tmp_path)])]
    assert_allclose(found, STORED[:, :512], atol=1e-3)


def test_neuralynx_samples_at_the_rate_of_its_time_stamps(tmp_path):
    """At the stated rate, the event would be found five samples late."""
    records = [(10**6 + 1001 * at, STORED[0, at : at + 512]) for at in range(0, 6144, 512)]
    write.ncs(tmp_path / "CSC1.ncs", 0, RATE, records)
    write.neuralynx_nev(tmp_path / "Events.nev", [(10**6 + 1001 * 5000, "go")])
    assert_allclose(nw.load(tmp_path, **WINDOW).data[0, 0, :99], STORED[0, 5000:5099], atol=1e-3)


def test_a_blackrock_clock_that_starts_again_puts_the_parts_in_a_row(tmp_path):
    write.nsx(tmp_path / "a.ns2", 30, [(0, BEFORE), (0, AFTER)])
    signal = finish(read(tmp_path / "a.ns2")).sources["nsx2"]
    values = signal.read(0, signal.length)
    assert_allclose(values[:, ~np.isnan(values[0])], STORED)
    assert signal.invalid[0, 0] == pytest.approx(2.048)


def test_spike2_channels_of_other_gains_and_ticks_are_one_signal(tmp_path):
    waves = {"TA": (0, 1.0, STORED[0]), "SOL": (50, 0.5, STORED[1, :-1])}
    write.smr(tmp_path / "a.smr", 100, waves, [100_000, 300_000])
    trials = nw.load(tmp_path / "a.smr", **WINDOW)
    assert_allclose(trials.data, cut(1000, 3000) * [[1], [0.5]], atol=1e-3)
    assert (list(trials.channels), trials.unit) == (["TA", "SOL"], "mV")


def test_intan_digital_inputs_are_events(tmp_path):
    line = np.isin(np.arange(6144) // 10, (70, 333))
    write.rhd(tmp_path / "a.rhd", RATE, STORED, line)
    assert_allclose(nw.load(tmp_path / "a.rhd", **WINDOW).data, cut(700, 3330) * 0.195, atol=1e-2)


def test_abf_sweeps_are_trials_and_tags_are_events(tmp_path):
    write.abf(tmp_path / "a.abf", RATE, cut(0, 300, 700))
    trials = nw.load(tmp_path / "a.abf")
    assert_array_equal(trials.data, cut(0, 300, 700))
    assert trials.bin_width == pytest.approx(1 / RATE)
    write.abf(tmp_path / "b.abf", RATE, STORED[None], [(2_000_000, "drug"), (4_000_000, "wash")])
    trials = nw.load(tmp_path / "b.abf", **WINDOW)
    assert_array_equal(trials.data, cut(2000, 4000))
    assert list(trials.table["event"]) == ["drug", "wash"]


@pytest.mark.parametrize("version", ["legacy", "0.5", "0.6"])
def test_open_ephys_lines_rise_on_the_signal_s_clock(tmp_path, version):
    edges = [(700, 1), (750, -1), (5000, 2), (5100, -2)]
    if version == "legacy":
        write.open_ephys_legacy(tmp_path / "day", RATE, STORED, 90_000, edges)
    else:
        folder = tmp_path / "Record Node 101/experiment1/recording1"
        shared = 12.5 if version == "0.6" else None
        write.open_ephys(folder, RATE, STORED, 90_000, edges, shared_from=shared)
    trials = nw.load(tmp_path, **WINDOW)
    assert_allclose(trials.data, cut(700, 5000))
    assert list(trials.table["event"]) == ["line 1", "line 2"]
