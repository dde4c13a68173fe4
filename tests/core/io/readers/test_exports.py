"""Text and workbooks as rigs export them: statements, units, verdicts and ragged lines."""

import subprocess
import sys
from zipfile import ZipFile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import neuroweft as nw
from neuroweft.io.readers import extents
from tests.format_samples import TRIALS, long_table

VALUES = np.random.default_rng(2).normal(size=(3, 120)).round(4)
TIMES = np.arange(120) / 400


def lines(*columns, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in zip(*columns, strict=True))


@pytest.fixture
def load(tmp_path):
    def load_text(text, name="a.txt", **choices):
        (tmp_path / name).write_text(text, "utf-8")
        return nw.load(tmp_path / name, **choices)

    return load_text


KEYED = (
    "Interval=\t2.5 ms\nChannelTitle=\tA\tB b\tC\nUnitName=\tmV\tµV\tmV\nRange=\t2 V\t2 V\t5 V\n"
)


@pytest.mark.parametrize("clock", [[], [TIMES], [1000 * TIMES]])
def test_rows_that_start_with_a_key(load, clock):
    trials = load(KEYED + lines(*clock, *VALUES, separator="\t"))
    assert (trials.channels, trials.unit) == (["A", "B b", "C"], "mV")
    assert_allclose(trials.data[0], VALUES * [[1], [0.001], [1]])
    assert_allclose(trials.times, TIMES)


def test_comments_after_the_values_mark_events(load):
    rows = lines(np.arange(1200) / 400, *np.tile(VALUES, 10), separator="\t").split("\n")
    rows[700] += "\t#* go"
    rows[1000] += "\t#* stop"
    trials = load(KEYED + "\n".join(rows), window=(0, 0.05))
    assert_allclose(trials.data[:, 0], [VALUES[0, 100:120], VALUES[0, 40:60]])
    assert trials.table["comment"].nunique() == 2


def test_blocks_are_trials_if_they_agree(load):
    block = KEYED + lines(TIMES, *VALUES, separator="\t")
    other = KEYED.replace("2 V", "1 V") + lines(TIMES, *-VALUES, separator="\t")
    assert_allclose(load(block + other).data[:, 0], [VALUES[0], -VALUES[0]])
    with pytest.raises(nw.InputError, match="UnitName"):
        load(block + other.replace("µV", "V"))


def test_opensim(load):
    head = "Gait\nversion=1\nnRows=120\nnColumns=4\n\nAngles are in degrees, if not, in radians.\n"
    rows = lines([f"   {t:.8f}" for t in 100 * TIMES * 4], *VALUES, separator="\t")
    trials = load(f"{head}endheader\ntime\thip\tknee\tankle\n{rows}", "a.mot")
    assert_array_equal(trials.data[0], VALUES)
    assert (trials.channels, trials.bin_width) == (["hip", "knee", "ankle"], 1)


def test_a_row_of_verdicts(load):
    text = " , C00, C01\nTime(s)/Cell Status, undecided, accepted\n" + lines(TIMES, *VALUES[:2])
    trials = load(text, quality=["accepted"])
    assert_array_equal(trials.data[0], VALUES[1:2])
    assert (trials.channels, trials.bin_width) == (["C01"], pytest.approx(0.0025))


def test_a_stated_rate_and_number_of_channels(load):
    head = "%Number of channels = 2\n%Sample Rate = 400 Hz\n"
    head += "Sample Index, EXG 0, EXG 1, Light, Timestamp\n"
    stamps = 1.6e12 + np.arange(120) // 4 * 10
    trials = load(head + lines(np.arange(120) % 64, *VALUES, stamps))
    assert_array_equal(trials.data[0], VALUES[:2])
    assert_allclose(trials.times, TIMES)
    assert any("“Light”" in note for note in trials.notes)


def test_names_that_take_two_rows(load):
    trials = load(",Heel,,Toe\ntime,X,Y,X\n(ms),mm,mm,mm\n" + lines(TIMES, *VALUES))
    assert (trials.channels, trials.unit) == (["Heel X", "Y", "Toe X"], "mm")
    assert trials.bin_width == pytest.approx(2.5e-6)


def test_values_with_their_unit(load):
    frame = long_table().assign(label=lambda f: f["label"].map({"left": "5 Hz", "right": "9 Hz"}))
    micro = (1000 * frame["value"]).astype(str) + "uV"
    frame["value"] = (frame["value"].astype(str) + " mV").where(frame["trial"] % 2 == 1, micro)
    trials = load(frame.to_csv(index=False, lineterminator="\n"))
    assert_allclose(trials.data, TRIALS)
    assert (trials.unit, set(trials.table["label"])) == ("mV", {"5 Hz", "9 Hz"})


@pytest.mark.parametrize("names", [["4.1", "4.10", "4.2"], ["12.20", "3.1", "7.4"]])
def test_names_that_look_like_numbers(load, names):
    frame = long_table().assign(channel=np.tile(np.repeat(names, 50), 8))
    trials = load(frame.to_csv(index=False, lineterminator="\n"))
    assert trials.channels == names
    assert_array_equal(trials.data, TRIALS)


def test_as_many_words_as_a_byte_can_number(load):
    frame = pd.DataFrame({"trial": np.arange(300) // 2, "unit": ["a", "b"] * 150, "time_s": 0.5})
    frame["picture"] = [f"p{min(n, 125)}" for n in frame["trial"]]
    frame["sound"] = [f"s{min(n, 127)}" for n in frame["trial"]]
    table = load(frame.to_csv(index=False, lineterminator="\n")).table
    assert (table["picture"].nunique(), table["sound"].nunique()) == (126, 128)


@pytest.mark.parametrize("form", ["spaces", "commas", "semicolons", "named", "workbook"])
@pytest.mark.parametrize("role", ["trial", "channel"])
def test_lines_of_spike_times(tmp_path, form, role):
    rng = np.random.default_rng(5)
    trains = [np.sort(rng.uniform(1, 499, n)).round(2) for n in (9, 4, 0, 12, 1, 7, 8)]
    frame, path = (
        pd.DataFrame(map(pd.Series, trains)),
        tmp_path / ("a.xlsx" if form == "workbook" else "a.txt"),
    )
    if form == "workbook":
        frame.to_excel(path, index=False, header=False)
    elif form == "spaces":
        path.write_text("".join(" ".join(map(str, train)) + "\n" for train in trains), "utf-8")
    elif form == "named":
        frame.set_axis(list("abcdefg")).to_csv(path, header=False)
    else:
        signs = {"sep": ";", "decimal": ","} if form == "semicolons" else {}
        frame.to_csv(path, index=False, header=False, **signs)
    with pytest.raises(nw.InputError, match="roles"):
        nw.load(path, time_unit="ms")
    cut = {"cut": "whole"} if role == "channel" else {}
    counts = nw.load(path, time_unit="ms", roles={"index 1": role}, **cut).data.sum(axis=2)
    assert counts.shape == ((7, 1) if role == "trial" else (1, 7))
    assert list(counts.ravel()) == [len(train) for train in trains]


def far_workbook(path):
    if path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        for row in [["time", "a"], [0, 1.5], [0.01, 2.5]]:
            book.active.append(row)
        book.active.cell(1_000_000, 400, "x")
        book.save(path)
        return
    cell = '<table:table-cell office:value-type="float" office:value="1"/>'
    rows = (
        f"<table:table-row>{cell}</table:table-row>"
        '<table:table-row table:number-rows-repeated="999998"/>'
        f'<table:table-row><table:table-cell table:number-columns-repeated="399"/>{cell}'
    )
    with ZipFile(path, "w") as archive:
        archive.writestr(
            "content.xml",
            f'<a xmlns:table="t" xmlns:office="o"><table:table table:name="S">{rows}'
            "</table:table-row></table:table></a>",
        )


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory holds only there")
def test_one_far_cell_is_refused_under_a_cap_on_memory(tmp_path):
    paths = [tmp_path / "a.xlsx", tmp_path / "a.ods"]
    for path in paths:
        far_workbook(path)
    script = """
import resource, sys
import neuroweft as nw, neuroweft.loading, neuroweft.io.readers.workbook
with open("/proc/self/statm") as file:
    cap = int(file.read().split()[0]) * resource.getpagesize() + 300_000_000
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
for path in sys.argv[1:]:
    try:
        nw.load(path)
    except nw.InputError as error:
        print(error)
"""
    command = [sys.executable, "-c", script, *map(str, paths)]
    said = subprocess.run(command, capture_output=True, text=True, check=True, timeout=60).stdout
    assert said.count("row 1,000,000 and column 400") == 2


@pytest.mark.parametrize("size", [7, 100, 1 << 20])
def test_empty_cells_with_a_style_are_not_counted(tmp_path, monkeypatch, size):
    monkeypatch.setattr(extents, "_PIECE_BYTES", size)
    book = openpyxl.Workbook()
    for row in [["time", "a"], [0, 1.5], [0.01, 2.5]]:
        book.active.append(row)
    book.active.cell(1_000_000, 400).number_format = "0.00"
    book.save(tmp_path / "a.xlsx")
    with (tmp_path / "a.xlsx").open("rb") as file:
        assert extents.extents(file) == {"Sheet": extents.Extent(3, 2, 6)}
    assert nw.load(tmp_path / "a.xlsx").data.tolist() == [[[1.5, 2.5]]]
