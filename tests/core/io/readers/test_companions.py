"""Files that belong to a recording are read with it, and never taken for one."""

import errno
import json

import mne
import numpy as np
import pytest
from numpy.testing import assert_allclose

import neuroweft as nw
from neuroweft.io.readers import formats
from neuroweft.io.readers.folders import left_out_notes, recordings_in
from neuroweft.project.fingerprint import fingerprint_task
from neuroweft.tasks import finish
from tests.format_samples import CHANNELS, LABELS, ONSETS, RATE, SIGNAL, TRIALS, WINDOW

CODES = [3, 4, 4, 3] * 2


def bare(first=0):
    info = mne.create_info(CHANNELS, RATE, "eeg")
    return mne.io.RawArray(SIGNAL * 1e-6, info, first_samp=first, verbose="error")


def with_events(folder, recording, events, codes=CODES):
    bare(4321).save(folder / recording, overwrite=True, verbose="error")
    rows = np.column_stack([4321 + ONSETS * RATE, np.zeros(8), codes]).astype(int)
    mne.write_events(folder / events, rows, overwrite=True, verbose="error")


def names(folder):
    return [path.name for path in recordings_in([str(folder)])]


@pytest.mark.parametrize("ending", ["-eve.fif", "_raw-eve.fif", "_eve.fif", "-eve.txt", ".eve"])
def test_mne_events_beside_a_recording_count_from_the_amplifier_s_start(tmp_path, ending):
    with_events(tmp_path, "day [1]_raw.fif", f"day [1]{ending}")
    for dropped in tmp_path, *tmp_path.iterdir():
        trials = nw.load(dropped, **WINDOW)
        assert_allclose(trials.data, TRIALS * 1e-6, atol=1e-11)
        assert list(trials.table["event"]) == CODES


def test_mne_events_of_any_name_serve_as_the_second_file(tmp_path):
    with_events(tmp_path, "a_raw.fif", "cleaned-eve.fif")
    trials = nw.load(tmp_path / "a_raw.fif", table_file=tmp_path / "cleaned-eve.fif", **WINDOW)
    assert_allclose(trials.data, TRIALS * 1e-6, atol=1e-11)
    assert names(tmp_path) == ["a_raw.fif"]


def test_a_study_sees_a_companion_change(tmp_path):
    keys = set()
    for codes in CODES, CODES, CODES[1:] + CODES[:1]:
        with_events(tmp_path, "a_raw.fif", "a-eve.fif", codes)
        keys.add(finish(fingerprint_task(nw.load(tmp_path / "a_raw.fif", **WINDOW))))
    assert len(keys) == 2


@pytest.mark.parametrize("naming", ["neuromag", "bids"])
def test_the_parts_of_a_split_fif_are_one_recording(tmp_path, naming):
    info = mne.create_info(8, 1000, "eeg")
    raw = mne.io.RawArray(np.zeros((8, 90_000)), info, verbose="error")
    raw.save(tmp_path / "a_meg.fif", split_size="2MB", split_naming=naming, verbose="error")
    assert len(list(tmp_path.iterdir())) > 2
    assert nw.load(tmp_path).data.shape == (1, 8, 90_000)


def test_files_that_are_only_numbered_alike_are_not(tmp_path):
    for name in "a.fif", "a-1.fif":
        bare().save(tmp_path / name, verbose="error")
    assert len(names(tmp_path)) == 2


@pytest.fixture
def bids(tmp_path):
    (tmp_path / "dataset_description.json").write_text("{}", "utf-8")
    (tmp_path / "participants.tsv").write_text("participant_id\nsub-1\nsub-2\n", "utf-8")
    (tmp_path / "task-go_eeg.json").write_text(json.dumps({"SamplingFrequency": RATE}), "utf-8")
    (tmp_path / "task-go_events.tsv").write_text("onset\tduration\n1\t0\n", "utf-8")
    events = [f"{at}\tn/a\t{label}\tn/a" for at, label in zip(ONSETS, LABELS, strict=True)]
    events = ["onset\tduration\ttrial_type\tstim_file", *events, "7.9\t0.3\tBAD_move\tn/a"]
    channels = (
        "name\ttype\tunits\tstatus\nOz\tVEOG\tµV\tgood\nCz\tEEG\tµV\tgood\nPz\tEEG\tµV\tbad\n"
    )
    for place in "sub-1/eeg", "sub-2/eeg", "derivatives/clean/sub-1/eeg":
        (folder := tmp_path / place).mkdir(parents=True)
        stem = f"{folder.parent.name}_task-go"
        bare().export(folder / f"{stem}_eeg.vhdr", verbose="error")
        (folder / f"{stem}_events.tsv").write_text("\n".join(events), "utf-8")
        (folder / f"{stem}_channels.tsv").write_text(channels, "utf-8")
        (folder / f"{folder.parent.name}_task-stop_events.tsv").write_text("onset\n2\n", "utf-8")
    return tmp_path


def test_a_bids_folder_gives_its_recordings_with_their_own_events(bids):
    assert names(bids) == ["sub-1_task-go_eeg.vhdr", "sub-2_task-go_eeg.vhdr"]
    assert left_out_notes([str(bids)], recordings_in([str(bids)])) == []
    trials = nw.load(bids, **WINDOW)
    assert_allclose(trials.data, np.vstack([TRIALS[:7]] * 2) * 1e-6, atol=1e-9)
    assert list(trials.table["trial_type"]) == LABELS[:7] * 2
    assert list(nw.load(bids, preset="eeg", reject=None, **WINDOW).channels) == ["Cz"]


def test_bids_files_are_inherited_from_above(bids):
    (bids / "sub-1/eeg/sub-1_task-go_events.tsv").unlink()
    assert_allclose(nw.load(bids / "sub-1", **WINDOW).data, TRIALS[:1] * 1e-6, atol=1e-9)
    (bids / "task-go_eeg.json").write_text(json.dumps({"SamplingFrequency": 250}), "utf-8")
    with pytest.raises(nw.InputError, match="250 Hz"):
        nw.load(bids / "sub-1")


@pytest.mark.parametrize(
    ("files", "taken"),
    [
        ("a.edf b.edf a.csv b.csv notes.csv", "a.edf b.edf"),
        ("a.mat a_events.csv a_labels.csv participants.csv", "a.mat"),
        ("a.csv b.csv a_events.csv b-events.csv", "a.csv b.csv"),
        ("static.c3d w1.csv w2.csv", "w1.csv w2.csv"),
        ("m1_events.csv m2_events.csv", "m1_events.csv m2_events.csv"),
    ],
)
def test_a_folder_names_what_it_leaves_out(tmp_path, files, taken):
    for name in files.split():
        (tmp_path / name).touch()
    assert names(tmp_path) == taken.split()
    note = "".join(left_out_notes([str(tmp_path)], recordings_in([str(tmp_path)])))
    assert {name for name in files.split() if f"“{name}”" in note} == {*files.split()} - {
        *taken.split()
    }


@pytest.mark.parametrize(
    ("error", "damage"),
    [
        (MemoryError(), False),
        (ModuleNotFoundError("No module named 'neo'"), False),
        (NotImplementedError("Only continuous files are supported"), False),
        (FileNotFoundError(errno.ENOENT, "No such file", "a.eeg"), False),
        (OSError(errno.EIO, "Input/output error"), False),
        (RecursionError(), False),
        (ValueError("bad header"), True),
    ],
)
def test_only_damage_is_called_damage(tmp_path, monkeypatch, error, damage):
    def fail(_):
        raise error

    monkeypatch.setattr(formats, "_reader", lambda _: fail)
    with pytest.raises(nw.InputError) as caught:
        finish(formats.read(tmp_path / "a.edf"))
    assert ("damaged" in str(caught.value)) == damage
