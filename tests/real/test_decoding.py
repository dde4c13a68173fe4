"""The defaults on real recordings. No setting is chosen for a file."""

import pytest

import neuroweft as nw

pytestmark = pytest.mark.slow

RETINA = {"time_unit": "ms", "bin_width": 0.01, "window": (0.0, 0.3)}


@pytest.mark.parametrize(
    ("name", "options", "least"),
    [
        ("retina/Gratings.mat", RETINA, 0.39),
        ("retina/Shifts1.mat", RETINA, 0.825),
        ("reach/ex1_spikecounts.mat", {"sampling_rate": 1000, "bin_width": 0.01}, 0.97),
    ],
)
def test_spikes_decode_as_well_as_tuned_lda(recordings, name, options, least):
    assert nw.decode(nw.load(recordings / name, **options), permutations=0).accuracy >= least


def test_gestures_are_decoded_on_a_day_that_was_held_out(recordings):
    result = nw.decode(nw.load(recordings / "myo", preset="emg", sampling_rate=200))
    assert (result.design.label, result.design.group) == ("label", "folder")
    assert result.accuracy >= 0.89
    assert result.p_value < 0.05


def test_rare_targets_are_found_in_eeg(recordings):
    trials = nw.load(recordings / "p300", preset="eeg", reject=100)
    result = nw.decode(trials, permutations=0)
    assert result.auc >= 0.70
    assert result.model.temporal_modules_.min() < 0 < result.accuracy_of_modules - 0.55
    assert result.accuracy < 0.8  # the larger class alone would give 84% unbalanced


def test_objects_are_decoded_after_onset_and_not_before(recordings):
    trials = nw.load(recordings / "it-rasters", bin_width=0.05)
    curve = nw.decode_over_time(trials, "stimulus_ID", width=3)
    assert curve.accuracy.max() >= 0.85
    assert 0.2 <= curve.times[curve.accuracy.argmax()] <= 0.4
    assert not curve.significant[curve.times <= 0.05].any()
    assert curve.significant[curve.times >= 0.2].all()
