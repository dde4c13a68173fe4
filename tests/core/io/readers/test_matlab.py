"""The reader of MAT v5, against SciPy's on the files from many MATLABs that come with SciPy."""

from pathlib import Path

import numpy as np
import pytest
import scipy
from numpy.testing import assert_array_equal

from neuroweft.io.readers.matlab import variables
from neuroweft.io.readers.nodes import Unreadable
from neuroweft.tasks import finish

FOLDER = Path(scipy.__file__).parent / "io/matlab/tests/data"
KINDS = "3dmatrix cell cellnest double emptycell matrix minus multi object sparse string"
KINDS += " stringarray struct structarr structnest unicode bool"
FILES = [path for kind in KINDS.split() for path in sorted(FOLDER.glob(f"test{kind}_[5-8]*.mat"))]


def assert_same(ours, theirs):
    if scipy.sparse.issparse(theirs):
        assert_array_equal(ours, theirs.toarray())
    elif theirs.dtype.names:
        assert tuple(ours) == theirs.dtype.names
        for name, field in ours.items():
            assert_same(field, theirs[name].item() if theirs.size == 1 else theirs[name])
    elif theirs.dtype == object:
        assert ours.shape == theirs.shape
        for pair in zip(ours.flat, theirs.flat, strict=True):
            assert_same(*pair)
    elif theirs.dtype.kind == "U":
        assert list(ours) == [row.rstrip() for row in theirs]
    elif theirs.dtype.kind != "c":
        assert_array_equal(ours, theirs)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_files_from_matlab(path):
    ours = finish(variables(path))
    theirs = {name: v for name, v in scipy.io.loadmat(path).items() if not name.startswith("__")}
    assert list(ours) == list(theirs)
    for name, value in theirs.items():
        assert_same(ours[name], value)


def test_a_table_is_named(tmp_path):
    def element(kind, data):
        return np.array([kind, len(data)], "<u4").tobytes() + data + bytes(-len(data) % 8)

    texts = b"".join(element(1, text) for text in (b"results", b"MCOS", b"table"))
    table = element(14, element(6, np.array([17, 0], "<u4").tobytes()) + texts)
    (tmp_path / "a.mat").write_bytes(b"MATLAB 5.0".ljust(124) + b"\0\1IM" + table)
    found = finish(variables(tmp_path / "a.mat"))["results"]
    assert isinstance(found, Unreadable)
    assert "table2struct" in found.reason
