import numpy as np
import pytest
import rdata
from numpy.testing import assert_array_equal
from scipy.io import loadmat

import neuroweft as nw
from neuroweft.analyses.shared import anatomy
from neuroweft.analyses.shared.scalp import scalp

pytestmark = pytest.mark.slow


def test_units_have_their_areas(recordings):
    path = recordings / "areas/session3.rds"
    found = anatomy.areas(nw.load(path, axes=("channel", "time")))
    assert_array_equal(np.array(found.names)[found.codes], rdata.read_rds(path)["brain_area"])


def test_cells_have_their_places(recordings):
    path = recordings / "calcium/roi_data.mat"
    trials = nw.load(path, roles={"axis 1": "5 × 8 × 31"})
    assert_array_equal(anatomy.places(trials)[1], loadmat(path)["roi_centers"])


def test_odd_electrodes_lie_on_the_left_and_even_ones_on_the_right(recordings):
    import mne

    names = mne.io.read_raw_edf(min((recordings / "imagery").glob("*.edf")), verbose=False).ch_names
    head = scalp(nw.Trials(np.zeros((1, 64, 1)), channels=names, kind="eeg"))
    ends = [name.rstrip(".")[-1] for name in names]
    sides = [0 if end == "z" else -1 if int(end) % 2 else 1 for end in ends]
    assert_array_equal(np.sign(head.places[:, 0].round(1)), sides)


@pytest.mark.filterwarnings("ignore:Missing constructor")
def test_toe_off_is_where_the_files_cycle_times_put_it(recordings):
    path = recordings / "gait/RAW_DATA.RData"
    (walk,) = rdata.read_rda(path)["RAW_DATA"].values()
    down, off = walk["cycles"].to_numpy().T
    _, (_, start) = nw.load(path, preset="emg").phases
    assert start == pytest.approx(100 * np.mean((off - down)[:-1] / np.diff(down)), abs=0.2)
