"""A damaged file gives a plain error or trials, and never a traceback, a crash or a hang."""

import threading
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import neuroweft as nw
from neuroweft.io.readers.watching import watched
from tests.format_samples import SAMPLES, written

LIKE_OTHERS = ("wide.xlsx", "stacked.xlsx", "spikes.xlsx", "continuous.xlsx", "rois.nwb")
CHECKSUMMED = ("arrays.npz", "compressed.mat", "frame.RData", "long.xlsx")


@pytest.fixture(scope="module", params=[name for name in SAMPLES if name not in LIKE_OTHERS])
def sample(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("damage")
    path, choices, _ = written(request.param, folder)
    files = {file: file.read_bytes() for file in sorted(folder.rglob("*")) if file.is_file()}
    return path, choices, files, nw.load(path, **choices).data.copy()


def load_changed(sample, which, change):
    path, choices, files, _ = sample
    file = list(files)[which % len(files)]
    file.write_bytes(change(bytearray(files[file])))
    try:
        with suppress(nw.InputError):
            return nw.load(path, **choices).data
    finally:
        file.write_bytes(files[file])


@settings(max_examples=8)
@given(which=st.integers(0, 9), share=st.floats(0, 1))
def test_truncated(sample, which, share):
    def cut(raw):
        kept = raw[: int(share * len(raw))]
        # A rate that has lost digits is just another rate, so phy's settings lose whole lines.
        return kept.rpartition(b"\n")[0] if b"sample_rate =" in raw else kept

    data = load_changed(sample, which, cut)
    path, *_, whole = sample
    # Text and streams may end anywhere, so what is left of those has to be right.
    if data is not None and path.suffix in (".csv", ".edf", ".bdf", ".vhdr", ".xdf", ""):
        if data.shape[1:] == whole.shape[1:] and len(data) > 1:
            assert_array_equal(data[:-1], whole[: len(data) - 1])
    elif data is not None:
        assert_array_equal(data, whole)


@settings(max_examples=10)
@given(which=st.integers(0, 9), seed=st.integers(0, 10**6))
def test_overwritten(sample, which, seed):
    def change(raw):
        rng = np.random.default_rng(seed)
        for power in (1, 2, 4):  # headers are near the start
            raw[int(len(raw) * rng.random() ** power)] = rng.integers(256)
        return raw

    data = load_changed(sample, which, change)
    if data is not None and sample[0].name in CHECKSUMMED:
        assert_array_equal(data, sample[-1])


def test_a_fif_file_whose_tags_run_in_a_circle(tmp_path):
    path, _, _ = written("eeg_raw.fif", tmp_path)
    raw = bytearray(path.read_bytes())
    raw[68:72] = (36).to_bytes(4)  # the third tag names the second as the next
    path.write_bytes(raw)
    with pytest.raises(nw.InputError, match="damaged"):
        nw.load(path)


def test_absent_empty_and_unknown(tmp_path):
    with pytest.raises(nw.InputError, match="holds no file"):
        nw.load(tmp_path)
    with pytest.raises(nw.InputError, match="There is no file"):
        nw.load(tmp_path / "a.npz")
    (tmp_path / "a.mat").touch()
    with pytest.raises(nw.InputError, match="is empty"):
        nw.load(tmp_path / "a.mat")
    (tmp_path / "a.pdf").write_text("text", "utf-8")
    with pytest.raises(nw.InputError, match="no type that Neuroweft reads"):
        nw.load(tmp_path / "a.pdf")


def test_stop_ends_a_read_that_would_go_on(tmp_path):
    def read_for_ever(file):
        while file.raw.readinto(bytearray(1)):
            file.raw.seek(0)

    (tmp_path / "a").write_bytes(b"ab")
    before = set(threading.enumerate())
    task = watched(tmp_path / "a", read_for_ever)
    next(task)
    task.close()
    assert set(threading.enumerate()) == before
