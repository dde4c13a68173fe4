"""Real recordings cut at their events, against an independent read."""

import numpy as np
import pytest
import rdata
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import loadmat

import neuroweft as nw

pytestmark = [
    pytest.mark.slow,
    pytest.mark.filterwarnings("ignore:Missing constructor for R class"),
]


def test_calcium_by_a_period_of_frames(recordings):
    path = recordings / "calcium/roi_data.mat"
    stored = loadmat(path, simplify_cells=True)
    trials = nw.load(
        path,
        axes=("time", "channel"),
        piece_unit="samples",
        piece_length=31,
        labels="angles",
        label_order="in turn",
    )
    assert_array_equal(trials.data, stored["roi_sums_all"].reshape(40, 31, -1).swapaxes(1, 2))
    assert [int(a) for a in trials.table["angles"]] == [int(a) for a in stored["angles"]] * 5


def test_song_in_pieces(recordings):
    path = recordings / "song/MackeviciusData.mat"
    trials = nw.load(path, variable="NEURAL", sampling_rate=30, cut="pieces", piece_length=2)
    assert_array_equal(np.hstack(list(trials.data)), loadmat(path)["NEURAL"][:, :660])


def test_gait_cycles_start_and_split_at_the_listed_times(recordings):
    path = recordings / "gait/RAW_DATA.RData"
    (person,) = rdata.read_rda(path)["RAW_DATA"].values()
    down, off = person["cycles"].to_numpy().T
    trials = nw.load(path, preset="emg")
    assert_allclose(trials.origins["start"], down[:-1], atol=1e-3)
    stance = 100 * np.mean((off - down)[:-1] / np.diff(down))
    assert trials.phases[1][1] == pytest.approx(stance, abs=0.2)


def test_thalamus_with_time_zero_moved(recordings):
    path = recordings / "thalamus/ExampleDataZetaTest.mat"
    stored = loadmat(path, simplify_cells=True)
    trials = nw.load(path, time_zero=0.05, window=(0, 0.5), bin_width=0.5, event_kinds=(0, 90))
    onsets = stored["sStim"]["StimOnTime"][np.isin(stored["sStim"]["Orientation"], (0, 90))]
    spikes = stored["sNeuron"][0]["SpikeTimes"]
    counts = np.diff(np.searchsorted(spikes, onsets[:, None] + [0.05, 0.55]))
    assert_array_equal(trials.data[:, 0], counts)
