"""What labs put in HDF5, NumPy and R files, besides plain arrays."""

import h5py
import numpy as np
import pandas as pd
import pytest
import rdata
from numpy.testing import assert_array_equal
from scipy import sparse

import neuroweft as nw
from neuroweft.io.readers.formats import read
from neuroweft.tasks import finish
from tests.format_samples import CHANNELS, LABELS, SIGNAL, TRIALS, stacked_table

WORDS = ["5 µA", "café"] * 4


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_labels_in_bytes(tmp_path, encoding):
    labels = np.array([word.encode(encoding) for word in WORDS])
    np.savez(tmp_path / "a.npz", data=TRIALS, label=labels)
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["data"], file["label"] = TRIALS, labels
    for name in "a.npz", "a.h5":
        assert list(nw.load(tmp_path / name).table["label"]) == WORDS


def test_records_with_a_matrix_each(tmp_path):
    rows = np.zeros(8, [("emg", float, (3, 50)), ("side", "S5")])
    rows["emg"], rows["side"] = TRIALS, LABELS
    np.save(tmp_path / "a.npy", rows)
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["trials"] = rows
    for name in "a.npy", "a.h5":
        trials = nw.load(tmp_path / name)
        assert_array_equal(trials.data, TRIALS)
        assert list(trials.table["side"]) == LABELS


@pytest.mark.parametrize("form", ["csr", "csc", "coo"])
def test_a_sparse_matrix_from_scipy(tmp_path, form):
    counts = np.random.default_rng(0).poisson(0.5, (3, 900))
    sparse.save_npz(tmp_path / "a.npz", sparse.coo_array(counts).asformat(form))
    assert_array_equal(finish(read(tmp_path / "a.npz")).sources["data"].values, counts)


def test_a_dataset_never_takes_the_rate_of_another(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("lfp", data=SIGNAL).attrs["fs"] = 100
        file.create_dataset("wheel", data=SIGNAL[:2, :300]).attrs["fs"] = 30
    rates = finish(read(tmp_path / "a.h5")).scalars
    assert rates == {"lfp attributes/fs": 100, "wheel attributes/fs": 30}
    assert np.diff(nw.load(tmp_path / "a.h5", variable="lfp").times[:2]).item() in (1, 0.01)


def test_groups_that_hold_each_other(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["g/data"] = TRIALS
        for name in "abcdefgh":
            file[f"g/{name}"] = file["g"]
    assert_array_equal(nw.load(tmp_path / "a.h5").data, TRIALS)


@pytest.mark.parametrize("compression", ["gzip", "bzip2", "xz", None])
def test_r_in_every_packing(tmp_path, compression, monkeypatch):
    monkeypatch.setattr("neuroweft.io.readers.r_files._PIECE_BYTES", 1000)
    monkeypatch.setattr("neuroweft.io.readers.r_files._KEPT_BYTES", 2500)
    content = {"eeg": TRIALS, "side": pd.Categorical(WORDS)}
    rdata.write_rds(tmp_path / "a.rds", content, compression=compression)
    trials = nw.load(tmp_path / "a.rds")
    assert_array_equal(trials.data, TRIALS)
    assert list(trials.table["side"]) == WORDS


def test_enumerated_labels_keep_their_names(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["data"], sides = TRIALS, h5py.enum_dtype({"left": 7, "right": 2}, "i1")
        file.create_dataset("side", data=[7, 2, 2, 7] * 2, dtype=sides)
    assert list(nw.load(tmp_path / "a.h5").table["side"]) == LABELS


def test_a_missing_decompressor_is_no_damage(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        packing = {"compression": 32001, "allow_unknown_filter": True}
        file.create_dataset("data", TRIALS.shape, float, **packing)
    with pytest.raises(nw.InputError, match="compressed with"):
        nw.load(tmp_path / "a.h5")


def test_a_frame_in_the_blocks_of_pandas(tmp_path):
    frame = stacked_table()
    with h5py.File(tmp_path / "a.h5", "w") as file:
        group = file.create_group("df")
        group.attrs.update({"pandas_type": b"frame", "nblocks": 2})
        group["axis0"], group["axis1"] = ["trial", *CHANNELS], frame["time"]
        group["axis1"].attrs["name"] = b"time"
        for number, names in enumerate([CHANNELS, ["trial"]]):
            group[f"block{number}_items"], group[f"block{number}_values"] = names, frame[names]
    trials = nw.load(tmp_path / "a.h5")
    assert_array_equal(trials.data, TRIALS)
    assert list(trials.channels) == CHANNELS


def test_flags_as_pytables_stores_them(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["data"], bits = TRIALS, h5py.h5t.STD_B8LE
        flags = h5py.h5d.create(file.id, b"hit", bits, h5py.h5s.create_simple((8,)))
        flags.write(h5py.h5s.ALL, h5py.h5s.ALL, np.uint8([0, 1] * 4), bits)
        h5py.h5a.create(flags, b"transposed", bits, h5py.h5s.create(h5py.h5s.SCALAR))
    assert list(nw.load(tmp_path / "a.h5").table["hit"]) == [0, 1] * 4
