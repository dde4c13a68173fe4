import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import neuroweft as nw
from neuroweft.io.readers import text_pieces
from neuroweft.tasks import finish

OPTIONS = {"header": None, "names": range(3), "dtype": {1: "category"}}
rows = st.sampled_from(
    [
        "0,left,1.5",
        "1,right,-2",
        "2,,",
        "",
        '3,"two\nlines",4',
        "4,up",
        "5,up,6\r7,up,8",
        "0,7,left,1",
        "1,8,up,2",
    ]
)


@settings(max_examples=150)
@given(st.lists(rows, max_size=12), st.integers(14, 40), st.integers(1, 4))
def test_pieces_give_what_pandas_gives_for_the_whole(lines, size, threads):
    text = "\n".join(["trial,side,x", "0,left,0.5", *lines]).encode()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text_pieces, "PIECE_BYTES", size)
        patch.setenv("NEUROWEFT_THREADS", str(threads))
        task = text_pieces.parsed(text, 1, 3, dtype=OPTIONS["dtype"])
        try:
            expected = pd.read_csv(io.BytesIO(text), skiprows=1, **OPTIONS)
        except pd.errors.ParserError as error:
            with pytest.raises(pd.errors.ParserError, match=str(error).strip()):
                finish(task)
        else:
            pd.testing.assert_frame_equal(finish(task), expected, check_categorical=False)


@pytest.mark.parametrize("size", [2000, 1 << 23])
def test_a_very_wide_table_keeps_its_words_and_its_gaps(tmp_path, monkeypatch, size):
    monkeypatch.setattr(text_pieces, "PIECE_BYTES", size)
    data = np.random.default_rng(0).integers(99, size=(40, 2, 150)) / 4
    data[30, 1, 7] = np.nan
    index = pd.MultiIndex.from_product([range(40), ["NA", "007x"]], names=["trial", "channel"])
    table = pd.DataFrame(data.reshape(80, -1), index, np.arange(150) / 100)
    table.to_csv(tmp_path / "wide.csv", na_rep="NA")
    trials = nw.load(tmp_path / "wide.csv")
    assert trials.channels == ["NA", "007x"]
    assert np.array_equal(trials.data, data, equal_nan=True)


def test_utf_16_is_named_with_or_without_its_mark(tmp_path):
    for encoding in "utf-16", "utf-16-le":
        (tmp_path / "a.csv").write_text("time,a\n0,1\n1,2\n", encoding)
        with pytest.raises(nw.InputError, match="not UTF-8"):
            nw.load(tmp_path / "a.csv")
