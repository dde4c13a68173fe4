import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import neuroweft as nw
from tests.format_samples import CHANNELS, LABELS, ONSETS, SIGNAL, TRIALS


def test_channels_are_matched_by_name_and_files_come_in_natural_order(tmp_path):
    np.savez(tmp_path / "run2.npz", data=TRIALS, channels=CHANNELS)
    np.savez(tmp_path / "run10.npz", data=TRIALS[:, [2, 0]], channels=["OZ", "Cz"])
    (tmp_path / "README.txt").write_text("Two runs.", "utf-8")
    trials = nw.load(tmp_path)
    assert_array_equal(trials.data, [*TRIALS, *TRIALS * [[1], [np.nan], [1]]])
    assert list(trials.table["file"]) == ["run2"] * 8 + ["run10"] * 8
    assert any("“Pz”" in note for note in trials.notes)


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        ({"data": TRIALS[:, :2], "fs": 100}, "no names to match"),
        ({"data": TRIALS, "fs": 200}, "times of . differ"),
    ],
)
def test_files_that_do_not_fit_together_are_refused(tmp_path, other, cause):
    np.savez(tmp_path / "a.npz", data=TRIALS, fs=100)
    np.savez(tmp_path / "b.npz", **other)
    with pytest.raises(nw.InputError, match=cause):
        nw.load(tmp_path)


def test_each_recording_has_its_own_file_of_events(tmp_path):
    for name, part in ("a", slice(3)), ("b", slice(3, 8)):
        np.savez(tmp_path / f"{name}.npz", data=SIGNAL, fs=100)
        events = pd.DataFrame({"onset": ONSETS[part], "side": LABELS[part]})
        events.to_csv(tmp_path / f"{name}_events.tsv", sep="\t", index=False)
    trials = nw.load(tmp_path, table_file=tmp_path / "{name}_events.tsv", window=(0, 0.5))
    assert_array_equal(trials.data, TRIALS)
    assert list(trials.table["side"]) == LABELS
    for second in "{name}_events.tsv", tmp_path / "a_events.tsv":
        assert_array_equal(nw.load(tmp_path, table_file=second, window=(0, 0.5)).data, TRIALS)
    shared = (tmp_path / "a_events.tsv").rename(tmp_path / "events.tsv")
    with pytest.raises(nw.InputError, match="cannot time several"):
        nw.load(tmp_path, table_file=shared)


def test_pseudo_trials_carry_no_time(tmp_path):
    side = np.repeat([0, 1, 0, 0], 100)
    for neuron, own in enumerate([side, side, 1 - side]):
        np.savez(tmp_path / f"n{neuron}.npz", data=np.arange(400).reshape(-1, 1, 1), side=own)
    trials = nw.load(tmp_path, axes=("trial", "channel", "time"))
    numbers, sides = trials.data[:, :, 0], trials.table["side"].to_numpy()
    drawn = np.column_stack([numbers[sides == 0], np.arange(100)])
    assert abs(drawn[:, 0].mean() - np.flatnonzero(side == 0).mean()) < 30
    assert np.abs(np.corrcoef(drawn.T) - np.eye(4)).max() < 0.3
    assert np.count_nonzero(np.diff(sides)) > 70
    assert_array_equal(nw.load(tmp_path, axes=("trial", "channel", "time")).data, trials.data)


def test_no_real_trial_is_in_two_pseudo_trials(tmp_path):
    rng = np.random.default_rng(0)
    for neuron in range(5):
        side = rng.permutation([0] * (10 + neuron) + [1] * 12)
        marks = 1000 * side + np.arange(len(side))
        np.savez(tmp_path / f"n{neuron}.npz", data=np.tile(marks[:, None, None], 4), side=side)
    trials = nw.load(tmp_path)
    assert trials.data.shape == (22, 5, 4)
    for marks in trials.data[:, :, 0].T:
        assert len(set(marks)) == 22
        assert_array_equal(marks // 1000, trials.table["side"])
    assert "Trials without a match in every recording were left out (10 in all)." in trials.notes
