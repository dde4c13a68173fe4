import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import savemat

import neuroweft as nw
from neuroweft.io.choices import Choices
from neuroweft.io.settings import ImportSettings
from neuroweft.loading import import_task
from neuroweft.tasks import finish
from tests.format_samples import (
    COUNTS,
    LABELS,
    ONSETS,
    SIGNAL,
    TRIALS,
    cells,
    continuous_table,
    written,
)


@pytest.fixture
def load(tmp_path):
    def load_with(events, data=SIGNAL, **choices):
        np.savez(tmp_path / "signal.npz", data=data, fs=100)
        pd.DataFrame(events).to_csv(tmp_path / "events.csv", index=False)
        return nw.load(tmp_path / "signal.npz", table_file=tmp_path / "events.csv", **choices)

    return load_with


@pytest.mark.parametrize("per_second", [1, 100, 1000])
def test_the_unit_of_events_is_told_from_the_recording(load, per_second):
    choices = {"event_unit": "samples"} if per_second == 100 else {}
    trials = load(
        {"onset": ONSETS[::-1] * per_second, "side": LABELS[::-1]}, window=(0, 0.5), **choices
    )
    assert_array_equal(trials.data, TRIALS)
    assert list(trials.table["side"]) == LABELS


def test_an_ambiguous_unit_is_asked(load):
    with pytest.raises(nw.InputError, match="event_unit"):
        load({"onset": ONSETS * 100})


def test_events_outside_the_recording_are_counted(load):
    trials = load({"onset": [-3, 1, 2, 3, 9.8, 20], "n": list("abcdef")}, window=(0, 0.5))
    assert list(trials.table["n"]) == list("bcde")
    assert np.isnan(trials.data[3, :, 20:]).all()
    assert "Events outside the recording were left out (2 in all)." in trials.notes
    with pytest.raises(nw.InputError, match="Every event lies outside"):
        load({"onset": [30.5, 40.5]}, event_unit="s")


def test_gait_phases_from_typed_events(load):
    strikes, offs = np.array([1.0, 2.2, 3.2, 4.7]), np.array([0.6, 1.7, 2.9, 4.0])
    phase = np.interp(np.arange(1000) / 100, np.sort([*strikes, *offs]), np.arange(-1, 7))
    events = {"time": [*offs, *strikes], "event": ["Foot Off"] * 4 + ["Foot Strike"] * 4}
    trials = load(events, np.array([phase, -phase]), cut="cycles", points=20)
    assert trials.time_unit == "% of cycle"
    assert_allclose(trials.data[:, 0], np.add.outer([0, 2, 4], trials.times / 50), atol=0.02)


def test_from_one_event_to_another(load):
    trials = load({"start": [1, 3.5], "stop": [1.5, 3.9]}, cut="between")
    assert_array_equal(trials.data[0], TRIALS[0])
    assert_array_equal(trials.data[1, :, :40], SIGNAL[:, 350:390])


def test_spikes_in_cycles_are_each_counted_once(tmp_path):
    trains = [np.arange(0, 5, 0.05), np.arange(0.3, 5, 0.1)]
    savemat(
        tmp_path / "a.mat",
        {"spikes": cells(trains), "starts": [0, 1, 2.5, 4.0], "off": [0.5, 2, 3, 4.5]},
    )
    trials = nw.load(tmp_path / "a.mat", cut="cycles", points=7)
    assert trials.data.shape == (3, 2, 14)
    widths = np.repeat([[0.5, 0.5], [1, 0.5], [0.5, 1]], 7, axis=1)[:, None] / 7
    assert_allclose((trials.data * widths).sum(axis=2), [[20, 7], [30, 15], [30, 15]], rtol=1e-6)
    assert trials.unit == "spikes/s"


def test_dropped_samples_become_missing_and_shift_nothing(tmp_path):
    continuous_table().drop(range(210, 230)).to_csv(tmp_path / "a.csv", index=False)
    expected = TRIALS.copy()
    expected[1, :, 10:30] = np.nan
    assert_array_equal(nw.load(tmp_path / "a.csv", window=(0, 0.5)).data, expected)


def test_labels_from_a_second_file_go_by_trial_number_or_by_row(tmp_path):
    second = tmp_path / "labels.csv"
    pd.DataFrame({"Trial": range(8, 0, -1), "n": range(7, -1, -1)}).to_csv(second, index=False)
    assert list(nw.load(written("long.csv", tmp_path)[0], table_file=second).table["n"]) == list(
        range(8)
    )
    path, _, _ = written("array.npy", tmp_path)
    second.write_text("\n".join(LABELS), "utf-8")
    assert list(nw.load(path, table_file=second).table.iloc[:, 0]) == LABELS
    second.write_text("\n".join(["side", *LABELS[1:]]), "utf-8")
    with pytest.raises(nw.InputError, match="7 rows, but there are 8 trials"):
        nw.load(path, table_file=second)


def test_phy_clusters_are_chosen_by_quality(tmp_path):
    path, choices, _ = written("phy", tmp_path)
    assert nw.load(path / "params.py", **choices).channels == ["2", "5", "9"]
    assert nw.load(path, preset="spikes", **choices).channels == ["2", "9"]
    assert_array_equal(nw.load(path, quality="good", **choices).data, COUNTS[:, :1])


def test_suite2p_planes_are_joined_and_the_rate_is_found_without_unpickling(tmp_path, monkeypatch):
    for plane in range(2):
        (tmp_path / f"plane{plane}").mkdir()
        np.save(tmp_path / f"plane{plane}/F.npy", SIGNAL + plane)
        np.save(tmp_path / f"plane{plane}/ops.npy", {"meanImg": np.ones((9, 9)), "fs": 7.5})
    monkeypatch.delattr("pickle.load")
    trials = nw.load(tmp_path)
    assert_array_equal(trials.data[0], [*SIGNAL, *SIGNAL + 1])
    assert trials.bin_width == pytest.approx(1 / 7.5)


@pytest.mark.parametrize("epoched", [False, True])
def test_every_field_of_an_eeglab_event_is_a_column(tmp_path, epoched):
    rows = [
        (label, 100 * onset + 1, 1, n * 10)
        for n, (label, onset) in enumerate(zip(LABELS, ONSETS, strict=True))
    ]
    fields = {"data": SIGNAL, "pnts": 1000, "trials": 1, "xmin": 0.0, "xmax": 9.99}
    if epoched:  # a response before each trial's own event, which is at its 11th sample
        rows = [
            r
            for n, row in enumerate(rows)
            for r in [("key", 50 * n + 2, n + 1, -1), (row[0], 50 * n + 11, n + 1, n * 10)]
        ]
        fields = {
            "data": TRIALS.transpose(1, 2, 0),
            "pnts": 50,
            "trials": 8,
            "xmin": -0.1,
            "xmax": 0.39,
        }
    events = np.array(rows, [(name, object) for name in ("type", "latency", "epoch", "contrast")])
    places = np.array([("Cz",), ("Pz",), ("Oz",)], [("labels", object)])
    savemat(
        tmp_path / "a.set",
        {"EEG": fields | {"event": events, "srate": 100.0, "nbchan": 3, "chanlocs": places}},
    )
    trials = nw.load(tmp_path / "a.set", window=None if epoched else (0, 0.5))
    assert_allclose(trials.data, TRIALS * 1e-6)
    assert list(trials.table["type"]) == LABELS
    assert list(trials.table["contrast"]) == list(range(0, 80, 10))


def test_before_and_after_shows_the_first_trial_that_is_kept(tmp_path):
    path, choices, expected = written("continuous.csv", tmp_path)
    settings = ImportSettings(files=path, trials="3-8", preset=None, **choices)
    before, after = finish(import_task(Choices(settings, suggesting=True), {})).comparison
    channel = expected[2].std(axis=1).argmax()
    assert_array_equal(before.layers[0].y, expected[2, channel])
    assert_array_equal(after.layers[0].y, expected[2, channel])
