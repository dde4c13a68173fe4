"""Files saved by the habits of other labs lose nothing, and are never misread in silence."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import savemat

import neuroweft as nw
from tests.format_samples import (
    CHANNELS,
    LABELS,
    TABLES,
    TRIALS,
    cells,
    long_table,
    wide_table,
    written,
)


def saved(frame, path):
    (frame.to_csv if path.suffix == ".csv" else frame.to_excel)(path, index=False)
    return path


@pytest.mark.parametrize(("name", "word"), [("a.csv", "NA"), ("a.xlsx", "NA"), ("a.csv", "null")])
@pytest.mark.parametrize("layout", TABLES)
def test_na_and_null_among_words_are_classes(tmp_path, layout, name, word):
    table, expected, choices = TABLES[layout]
    names = {"left": word, "right": "DA"}
    trials = nw.load(saved(table().replace(names), tmp_path / name), **choices)
    assert_array_equal(trials.data, expected)
    assert list(trials.table["label"]) == [names[label] for label in LABELS]
    assert any(f"“{word}” was read as a class" in note for note in trials.notes)


def test_na_is_no_unit_in_a_trial_without_spikes(tmp_path):
    (tmp_path / "a.csv").write_text("trial,unit,spike_ms\n1,a,5\n1,b,7\n2,NA,NA\n3,a,2\n", "utf-8")
    trials = nw.load(tmp_path / "a.csv")
    assert trials.data.sum(axis=2).tolist() == [[1, 1], [0, 0], [1, 0]]


def test_a_label_written_only_in_a_trial_s_first_row(tmp_path):
    frame = long_table()
    frame["label"] = frame["label"].mask(frame["trial"].duplicated())
    assert list(nw.load(saved(frame, tmp_path / "a.csv")).table["label"]) == LABELS


@pytest.mark.parametrize(
    "names", [{"time": "time_from_onset"}, {"trial": "Versuch", "channel": "Kanal", "time": "Zeit"}]
)
def test_other_headings(tmp_path, names):
    path = saved(long_table().rename(columns=names), tmp_path / "a.csv")
    assert_array_equal(nw.load(path).data, TRIALS)


def test_merged_cells(tmp_path):
    wide_table().set_index(["trial", "label", wide_table().columns[1]]).to_excel(
        tmp_path / "a.xlsx"
    )
    trials = nw.load(tmp_path / "a.xlsx")
    assert_array_equal(trials.data, TRIALS)
    assert (list(trials.table["trial"]), list(trials.table["label"])) == ([*range(1, 9)], LABELS)


def test_a_row_per_trial(tmp_path):
    frame = pd.DataFrame(TRIALS[:, :, 0], columns=CHANNELS).assign(label=LABELS)
    trials = nw.load(saved(frame, tmp_path / "a.csv"))
    assert_array_equal(trials.data, TRIALS[:, :, :1])
    assert list(trials.table["label"]) == LABELS


def test_labels_that_never_repeat_are_channel_names(tmp_path):
    fields = {"lfp": TRIALS.transpose(1, 2, 0), "labels": cells(CHANNELS), "side": cells(LABELS)}
    savemat(tmp_path / "a.mat", fields)
    trials = nw.load(tmp_path / "a.mat")
    assert_array_equal(trials.data, TRIALS)
    assert (trials.channels, list(trials.table)) == (CHANNELS, ["side"])


def test_bin_centres_and_a_stated_start(tmp_path):
    times = np.arange(50) / 100 - 0.1
    np.savez(tmp_path / "a.npz", rates=TRIALS.transpose(0, 2, 1), bin_centers=times, y=LABELS)
    np.savez(tmp_path / "b.npz", X=TRIALS, sfreq=100, tmin=-0.1)
    for name in "a.npz", "b.npz":
        trials = nw.load(tmp_path / name)
        assert_array_equal(trials.data, TRIALS)
        assert_allclose(trials.times, times, atol=1e-12)


def test_the_only_label_has_quite_another_length(tmp_path):
    np.savez(tmp_path / "a.npz", X=TRIALS, y=[1, 2] * 15)
    with pytest.raises(nw.InputError, match="“y” has 30 values, but there are 8 trials"):
        nw.load(tmp_path / "a.npz")


def test_a_variable_or_sheet_for_each_condition(tmp_path):
    savemat(tmp_path / "a.mat", {"before": TRIALS[:4], "after": TRIALS[4:]})
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        for late, rows in long_table().groupby(long_table()["trial"] > 4):
            rows.to_excel(book, sheet_name="after" if late else "before", index=False)
    for path in tmp_path / "a.mat", tmp_path / "a.xlsx":
        with pytest.raises(nw.InputError, match="joins it with “after”"):
            nw.load(path)
        trials = nw.load(path, variable="*")
        assert_array_equal(trials.data, TRIALS)
        assert list(trials.table["recording"]) == ["before"] * 4 + ["after"] * 4


def test_trial_numbers_out_of_order_with_none_to_match(tmp_path):
    np.save(tmp_path / "a.npy", TRIALS)
    second = saved(pd.DataFrame({"trial": range(8, 0, -1), "side": LABELS}), tmp_path / "b.csv")
    with pytest.raises(nw.InputError, match="join_by"):
        nw.load(tmp_path / "a.npy", table_file=second)
    for keys, sides in ((), LABELS), ("trial", LABELS[::-1]):
        trials = nw.load(tmp_path / "a.npy", table_file=second, join_by=keys)
        assert list(trials.table["side"]) == sides
        assert trials.table["trial"][0] == (1 if keys else 8)


def test_a_brainvision_file_that_is_cut_short(tmp_path):
    path, choices, _ = written("eeg.vhdr", tmp_path)
    samples, header = path.with_suffix(".eeg"), path.read_text("utf-8")
    whole = samples.read_bytes()

    def notes():
        return " ".join(nw.load(path, **choices).notes)

    assert "cut short" not in notes()
    samples.write_bytes(whole[:-1])
    assert "ends within a sample" in notes()
    samples.write_bytes(whole[: len(whole) // 24 * 12 - 120])
    assert f"left out ({8 - len(nw.load(path, **choices).data)} in all)" in notes()
    samples.write_bytes(whole[:-12])
    stated = header.replace("NumberOfChannels", f"DataPoints={len(whole) // 12}\nNumberOfChannels")
    path.write_text(stated, "utf-8")
    assert "that it states" in notes()
    path.write_text(stated.replace("=MULTIPLEXED", "=VECTORIZED"), "utf-8")
    with pytest.raises(nw.InputError, match="cut short"):
        notes()
