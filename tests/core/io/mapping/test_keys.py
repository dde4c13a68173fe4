"""Sheets are matched to trials by their keys, and files are brought to one unit and spelling."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import neuroweft as nw

AXES = {"axes": ("trial", "channel", "time")}


@pytest.fixture
def load(tmp_path):
    (tmp_path / "data").mkdir()

    def load_with(sheet, **choices):
        pd.DataFrame(sheet).to_csv(tmp_path / "sheet.csv", index=False)
        return nw.load(tmp_path / "data", table_file=tmp_path / "sheet.csv", **choices)

    return load_with


def save_people(folder, names, **labels):
    """Each value is ten times the person's place, plus the trial's."""
    for place, name in enumerate(names):
        values = np.broadcast_to(10.0 * place + np.arange(4)[:, None, None], (4, 2, 5))
        np.savez(folder / "data" / f"{name}.npz", data=values, **labels)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("files", "column", "written"),
    [
        (("P1", "P2", "P10"), "who", ("p01", "p02", "p10")),
        (("sub-01_walk", "sub-02_walk", "sub-11_walk"), "Subject ID", (1, 2, 11)),
        (("kiwi", "lime", "plum"), "file", ("kiwi.npz", "lime.npz", "plum.npz")),
    ],
)
def test_rows_in_any_order_find_their_trials(load, tmp_path, files, column, written, seed):
    save_people(tmp_path, files, trial=[1, 2, 3, 4])
    truth = np.add.outer([0, 10, 20], range(4))
    sheet = pd.DataFrame(
        {column: np.repeat(written, 4), "trial": [1, 2, 3, 4] * 3, "truth": truth.ravel()}
    )
    trials = load(sheet.sample(frac=1, random_state=seed), **AXES)
    assert list(trials.table["truth"]) == list(trials.data[:, 0, 0])
    people = pd.DataFrame({column: written, "truth": truth[:, 0]})
    trials = load(people.sample(frac=1, random_state=seed), **AXES)
    assert list(trials.table["truth"]) == list(trials.data[:, 0, 0] // 10 * 10)


@pytest.mark.parametrize("written", [("P1", "P2", "P4"), ("X7", "X8", "X9")])
def test_keys_that_do_not_match_stop_the_import(load, tmp_path, written):
    save_people(tmp_path, ("P1", "P2", "P3"))
    with pytest.raises(nw.InputError, match="subject"):
        load({"subject": np.repeat(written, 4), "side": list("lrlr") * 3}, **AXES)


def test_rows_in_order_skip_the_trials_that_were_left_out(load, tmp_path):
    signal = np.arange(2000.0).reshape(2, -1)
    np.savez(tmp_path / "data/a.npz", data=signal, fs=100, onset_s=[-5, 1, 4, 8])
    assert list(load({"word": list("abcd")}, window=(0, 0.5)).table["word"]) == list("bcd")


def test_one_log_times_the_recordings_that_it_names(load, tmp_path):
    for day in 1, 2:
        signal = np.arange(2000.0).reshape(2, -1) + 5000 * day
        np.savez(tmp_path / f"data/day{day}.npz", data=signal, fs=100)
    trials = load({"day": [2, 1, 2, 1, 1], "onset_s": [3, 2, 7, 5, 8]}, window=(0, 0.5))
    assert list(trials.data[:, 0, 0]) == [5200, 5500, 5800, 10300, 10700]


def test_files_take_the_unit_and_spelling_of_the_first(tmp_path):
    def write(name, unit, scale, words):
        marker = pd.Series(words, [20, 60]).reindex(range(100))
        values = scale * np.sin(np.arange(100))
        frame = pd.DataFrame({"time": np.arange(100) / 100, "Cz": values, "marker": marker})
        rows = frame.to_csv(index=False, header=False, lineterminator="\n")
        (tmp_path / name).write_text(f"time,Cz,marker\ns,{unit},\n{rows}", "utf-8")

    write("a.csv", "µV", 1000, ["Hit", "Miss"])
    write("b.csv", "mV", 1, ["HIT", "miss"])
    trials = nw.load(tmp_path, window=(0, 0.2))
    assert_allclose(trials.data[2:], trials.data[:2], rtol=1e-6)
    assert (trials.unit, list(trials.table["marker"])) == ("µV", ["Hit", "Miss"] * 2)
    write("b.csv", "N", 1, ["Hit", "Miss"])
    with pytest.raises(nw.InputError, match="cannot be converted"):
        nw.load(tmp_path, window=(0, 0.2))


@pytest.fixture
def three_people(tmp_path, load):
    for person in 1, 2, 3:
        signal = np.arange(6000.0).reshape(2, -1) + person / 4
        np.savez(tmp_path / f"data/P{person}.npz", data=signal, fs=100)
    return load


def test_an_age_at_onset_is_no_event(three_people):
    trials = three_people({"subject": ["P3", "P1", "P2"], "onset age": [23, 11, 28]})
    assert trials.data.shape == (3, 2, 3000)
    assert list(trials.table["onset age"]) == [11, 28, 23]


@pytest.mark.parametrize("codes", [{"code": ["Q3", "Q1", "Q2"]}, {"Nr": [3, 1, 2]}])
def test_codes_that_name_no_recording_are_asked(three_people, codes):
    sheet = codes | {"group": list("cab")}
    with pytest.raises(nw.InputError, match="join_by"):
        three_people(sheet)
    assert list(three_people(sheet, join_by=()).table["group"]) == list("cab")
    if "Nr" in codes:
        assert list(three_people(sheet, join_by="Nr").table["group"]) == list("abc")
