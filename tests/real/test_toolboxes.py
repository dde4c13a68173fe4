"""Files that MATLAB, pynwb and suite2p wrote, against their own libraries."""

import warnings

import numpy as np
import pandas as pd
import pynwb
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import savemat

import neuroweft as nw
from neuroweft.io.readers.formats import read
from neuroweft.io.readers.matlab import variables
from neuroweft.tasks import finish


@pytest.mark.parametrize("name", ["string_v7", "string_v73", "tables_v7", "tables_v73"])
def test_matlab_objects(recordings, name):
    path = recordings / f"formats/matlab-objects/test_{name}.mat"
    with warnings.catch_warnings(action="ignore"):
        from matio import load_from_mat

        theirs = {n: v for n, v in load_from_mat(path).items() if not n.startswith("__")}
    ours = finish(variables(path))
    assert ours.keys() == theirs.keys()
    for key, value in theirs.items():
        if not isinstance(value, pd.DataFrame):
            words = ["".join(np.ravel(item)) for item in ours[key].flat]
            assert words == ["" if pd.isna(item) else item for item in np.ravel(value)]
            continue
        for column, values in value.reset_index().items():
            if values.dtype.kind == "m":
                assert_allclose(ours[key][f"{column} (s)"], values.dt.total_seconds())
            elif values.dtype.kind == "f" or (values.dtype == "str" and column != "index"):
                assert list(map(str, np.ravel(ours[key][column]))) == list(map(str, values))


def test_a_timetable_from_matlab_keeps_its_rate(recordings):
    path = recordings / "formats/matlab-objects/test_tables_v73.mat"
    trials = nw.load(path, variable="timetable_from_sample_rate")
    assert_array_equal(trials.data, [[[1, 2, 3]]])
    assert_allclose(trials.times, [0, 1e-4, 2e-4])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("folder", ["nwb", "formats/pynapple-nwb"])
def test_units_and_intervals(recordings, folder):
    (path,) = (recordings / folder).glob("*.nwb")
    contents = finish(read(path))
    with pynwb.NWBHDF5IO(path) as io:
        file = io.read()
        for ours, theirs in zip(
            contents.sources["units"].trains, file.units["spike_times"][:], strict=True
        ):
            assert_array_equal(ours, np.sort(theirs))
        first = contents.tables[0]
        assert_array_equal(first.frame["stop_time"], file.intervals[first.name]["stop_time"][:])


def test_suite2p_saved_for_matlab(recordings, tmp_path):
    plane = recordings / "formats/suite2p/plane0"
    savemat(tmp_path / "Fall.mat", {file.stem: np.load(file) for file in plane.glob("*.npy")})
    choices = {"preset": "calcium", "sampling_rate": 10, "cut": "pieces", "piece_length": 10}
    assert_array_equal(
        nw.load(tmp_path / "Fall.mat", **choices).data, nw.load(plane, **choices).data
    )
