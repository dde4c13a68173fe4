import mne
import numpy as np
import pytest
from numpy.testing import assert_allclose

import neuroweft as nw
from neuroweft.errors import InputError

NAMES = ["Fz", "Cz", "Pz", "Oz", "M1", "M2", "eye", "heart"]


@pytest.fixture
def raw(tmp_path):
    info = mne.create_info(NAMES, 100, ["eeg"] * 6 + ["eog", "ecg"])
    info["bads"] = ["Pz"]
    raw = mne.io.RawArray(np.random.default_rng(1).normal(0, 1e-5, (8, 600)), info, verbose=False)
    raw.save(tmp_path / "a_raw.fif", fmt="double", verbose=False)
    return mne.io.read_raw_fif(tmp_path / "a_raw.fif", preload=True, verbose=False)


@pytest.mark.parametrize("reference", ["average", ["M1", "M2"], ["Cz"]])
def test_agrees_with_mne(raw, reference):
    trials = nw.load(raw.filenames[0], reference=reference)
    good = [name for name in trials.channels if name != "Pz"]
    theirs = raw.set_eeg_reference(reference, verbose=False).get_data(good)
    assert "eye" in good
    assert_allclose(trials.data[0, np.isin(trials.channels, good)], theirs, atol=1e-11)


def test_a_named_reference_need_not_be_kept(raw):
    trials = nw.load(raw.filenames[0], reference=["M1", "M2"], channels=["Cz"])
    assert_allclose(trials.data[0, 0], raw.get_data()[1] - raw.get_data()[4:6].mean(0), atol=1e-11)


def test_trials_that_come_cut(raw, tmp_path):
    epochs = mne.make_fixed_length_epochs(raw, 1, preload=True, verbose=False)
    epochs.save(tmp_path / "a-epo.fif", fmt="double", verbose=False)
    trials = nw.load(tmp_path / "a-epo.fif", reference="average", channels=["Fz", "Cz", "Oz"])
    theirs = epochs.pick(trials.channels).set_eeg_reference(verbose=False).get_data()
    assert_allclose(trials.data, theirs, atol=1e-11)


def test_a_channel_rejected_later_leaves_the_average(raw):
    given = {"reference": "average", "preset": "eeg", "cut": "pieces", "reject": None}
    trials = nw.load(raw.filenames[0], **given)
    later, _ = nw.Recipe(selection={"rejected_channels": ["Oz"]}).applied_to(trials)
    at_once = nw.load(raw.filenames[0], channels=later.channels, **given)
    assert_allclose(later.data, at_once.data, atol=1e-10)


@pytest.mark.parametrize(
    "given",
    [
        {"reference": "nose"},
        {"reference": ["average", "Cz"]},
        {"reference": "average", "channels": ["Cz", "Pz", "eye"]},
        {"reference": "average", "kind": "emg"},
    ],
)
def test_a_reference_that_cannot_apply_is_an_error(raw, given):
    with pytest.raises(InputError):
        nw.load(raw.filenames[0], **given)
