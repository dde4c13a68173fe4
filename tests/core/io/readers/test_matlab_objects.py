"""MATLAB's tables, strings and other awkward variables, in both containers."""

from contextlib import suppress

import h5py
import hdf5storage
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.io import savemat

import neuroweft as nw
from neuroweft.io.readers.formats import read
from neuroweft.io.readers.matlab import variables
from neuroweft.io.readers.nodes import Unreadable
from neuroweft.tasks import finish
from tests.format_samples import LABELS, ONSETS, RATE, SIGNAL, TRIALS, cells, stacked_table
from tests.matlab_files import saved

both = pytest.mark.parametrize("version", ["v7", "v7.3"])


def strings(words):
    return np.array(words, np.dtypes.StringDType())


@both
def test_a_table_of_samples(tmp_path, version):
    frame = stacked_table().astype({"label": "category"})
    trials = nw.load(saved(tmp_path, version, {"T": frame}))
    assert_array_equal(trials.data, TRIALS)
    assert list(trials.table["label"]) == LABELS


@both
def test_strings_and_categoricals_beside_an_array(tmp_path, version):
    content = {
        "eeg": TRIALS,
        "info": {"side": pd.Categorical(LABELS), "channels": strings(["Ré", "中", "😀"])},
    }
    trials = nw.load(saved(tmp_path, version, content))
    assert list(trials.table["side"]) == LABELS
    assert list(trials.channels) == ["Ré", "中", "😀"]


@both
def test_a_timetable_cut_by_a_table_of_durations(tmp_path, version):
    clock = pd.to_timedelta(np.arange(SIGNAL.shape[1]) * 1000 // RATE, "ms").rename("Time")
    content = {
        "signal": pd.DataFrame(SIGNAL.T, clock, ["a", "b", "c"]),
        "log": pd.DataFrame({"onset": pd.to_timedelta(ONSETS, "s"), "side": LABELS}),
    }
    path = saved(tmp_path, version, content)
    trials = nw.load(path, variable="signal", events="onset (s)", window=(0, 0.5))
    assert_array_equal(trials.data, TRIALS)
    assert list(trials.table["side"]) == LABELS


@both
@pytest.mark.parametrize("seed", range(3))
def test_every_type_of_column_comes_back(tmp_path, version, seed):
    rng = np.random.default_rng(seed)
    n = int(rng.integers(2, 30))
    milliseconds, words = rng.integers(1, 10**7, n), rng.choice(["go", "nö go", "7"], n)
    frame = pd.DataFrame(
        {
            "x": rng.normal(size=n),
            "hit": rng.random(n) < 0.5,
            "word": words.tolist(),
            "class": pd.Categorical([None, *words[1:].tolist()]),
            "wait": pd.to_timedelta(milliseconds, "ms"),
            "when": pd.to_datetime(1_600_000_000_000 + milliseconds, unit="ms"),
        }
    )
    found = finish(variables(saved(tmp_path, version, {"s": {"inner": frame}})))["s"]["inner"]
    for name in "x", "hit", "word":
        assert list(found[name]) == list(frame[name])
    assert found["hit"].dtype == bool
    assert pd.isna(found["class"][0])
    assert list(found["class"][1:]) == list(words[1:])
    assert_allclose(found["wait (s)"], milliseconds / 1000, rtol=1e-12)
    assert_allclose(found["when (s)"] - 1_600_000_000, milliseconds / 1000, atol=1e-6)


@both
def test_a_table_with_a_matrix_in_each_row(tmp_path, version):
    frame = pd.DataFrame({"emg": cells(list(TRIALS)), "side": pd.Categorical(LABELS)})
    trials = nw.load(saved(tmp_path, version, {"T": frame}))
    assert_array_equal(trials.data, TRIALS)
    assert list(trials.table["side"]) == LABELS


@both
def test_a_complex_sparse_matrix_is_not_taken_for_real(tmp_path, version):
    matrix = sparse.csc_array(np.eye(3, 400) * (1 + 2j))
    path = saved(tmp_path, version, {"z": matrix})
    assert_array_equal(finish(variables(path))["z"], matrix.toarray())
    with pytest.raises(nw.InputError, match="complex"):
        nw.load(path)


def test_damage_to_objects_is_survived(tmp_path):
    frame = pd.DataFrame({"side": pd.Categorical(LABELS), "word": LABELS, "onset": ONSETS})
    path = saved(tmp_path, "v7", {"eeg": TRIALS[:, :, :2], "T": frame}, do_compression=False)
    whole, rng, survived = path.read_bytes(), np.random.default_rng(0), 0
    for number in range(60):
        raw = bytearray(whole)
        raw[rng.integers(700, len(raw))] = rng.integers(256)
        (path := tmp_path / f"{number}.mat").write_bytes(raw)
        with suppress(nw.InputError):
            assert_array_equal(finish(read(path)).sources["eeg"].values, TRIALS[:, :, :2])
            survived += 1
    assert 0 < survived < 60


def test_characters_beyond_one_unit(tmp_path):
    savemat(tmp_path / "a.mat", {"word": "a😀b"})
    hdf5storage.savemat(str(tmp_path / "b.mat"), {"word": "a😀b"})
    for name in "a.mat", "b.mat":
        assert list(finish(variables(tmp_path / name))["word"]) == ["a😀b"]


def test_cells_are_read_without_looking_up_their_names(tmp_path, monkeypatch):
    """Each look-up searches the whole file."""
    hdf5storage.savemat(str(tmp_path / "a.mat"), {"c": cells(list(TRIALS))})
    monkeypatch.setattr(h5py.h5i, "get_name", None)
    assert_array_equal(list(finish(variables(tmp_path / "a.mat"))["c"].flat), TRIALS)


def test_a_cell_that_holds_itself(tmp_path):
    hdf5storage.savemat(str(tmp_path / "a.mat"), {"c": cells(list(TRIALS))})
    with h5py.File(tmp_path / "a.mat", "r+") as file:
        file["c"][...] = np.full(file["c"].shape, file["c"].ref)
    assert isinstance(finish(variables(tmp_path / "a.mat"))["c"].flat[0], Unreadable)
