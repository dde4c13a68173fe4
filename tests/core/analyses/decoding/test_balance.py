"""The modules on display describe the responses, however loud or high a channel is."""

import numpy as np
import pytest

import neuroweft as nw
from tests.decoding_data import with_loud_channel


def assert_planted_channels_lead(modules):
    assert (modules[:, :3] ** 2).sum(axis=1).max() > 0.8


@pytest.mark.parametrize(
    ("kind", "settings"),
    [("other", {}), ("emg", {"scaling": "log"}), ("other", {"model": nw.SpaceByTime(1, 1)})],
)
def test_a_loud_channel_is_not_shown(kind, settings):
    result = nw.decode(with_loud_channel(kind=kind), "label", permutations=0, **settings)
    found = result.findings()
    assert result.accuracy > 0.9
    assert_planted_channels_lead(found.arrays["spatial_modules"])
    assert found.arrays["channel_divisors"].argmax() == 5
    assert "divided by a constant" in found.methods
    assert any("divided by a constant" in note for note in found.notes)


@pytest.mark.parametrize("unit", [1, 1e-13])
def test_loud_channels_are_brought_to_the_median_and_flat_ones_spared(unit):
    trials = with_loud_channel(kind="emg")
    trials.data[:, 3], trials.data[0, 0, 0] = 0, np.nan
    trials = trials.replace(data=trials.data * unit)
    result = nw.decode(trials, model=nw.SpaceByTime(1, 1), permutations=0)
    levels = np.sqrt(np.nanmean(trials.data.astype(float) ** 2, (0, 2)))
    expected = np.maximum(levels, np.median(levels[levels > 0]))
    np.testing.assert_allclose(result.findings().arrays["channel_divisors"], expected, rtol=1e-3)


@pytest.mark.parametrize("scaling", [None, "root", "log"])
def test_even_channels_are_shown_as_recorded(scaling):
    trials = with_loud_channel(loudness=1)
    result = nw.decode(trials, model=nw.SpaceByTime(1, 1), scaling=scaling, permutations=0)
    assert "channel_divisors" not in result.findings().arrays


def test_the_modules_that_matter_are_not_the_loud_channel():
    result = nw.analyse(with_loud_channel(), nw.Recipe(analysis="module_roles"))
    assert result.accuracy[0] > 0.9
    assert_planted_channels_lead(result.model.spatial_modules_)
