"""Real experiments, shaped by clicks in the window."""

import ezc3d
import numpy as np
import pytest
import rdata
from numpy.testing import assert_array_equal

import neuroweft as nw
from tests.app.conftest import new_user, user  # noqa: F401
from tests.app.sheet_user import SheetUser

pytestmark = pytest.mark.slow


def test_active_units_rewarded_trials_and_a_label_of_ones_own(user, recordings):  # noqa: F811
    user.import_files(path := recordings / "areas/session3.rds")
    channels = SheetUser(user, "channel")
    channels.click("Filter")
    channels.choose("Column", "firing rate")
    channels.choose("At least", "1")
    channels.click("Keep these")
    trials = SheetUser(user, "trial")
    trials.click("Filter")
    trials.choose("Column", "feedback_type")
    trials.tick_value("1")
    trials.click("Keep these")
    trials.click("Derive a label")
    trials.choose("From", "contrast_right")
    trials.choose("Name", "right stimulus present")
    trials.click("Derive")
    user.settle()

    stored = rdata.read_rds(path)
    spikes = np.reshape(stored["spks"], (228, 619, 40))
    rewarded = np.ravel(stored["feedback_type"]) == 1
    active = spikes.mean(axis=(0, 2)) / 0.01 > 1
    present = np.where(np.ravel(stored["contrast_right"])[rewarded] > 0, "yes", "no")
    session = user.session
    assert_array_equal(session.analysed.data, spikes[rewarded][:, active])
    assert list(session.analysed.table["right stimulus present"]) == list(present)
    assert session.design.label == "right stimulus present" and session.design.nulls
    assert session.design.group is None and len(session.design.used) == rewarded.sum()
    again, _ = session.recipe.applied_to(nw.load(**dict(session.recipe.data)))
    assert_array_equal(again.data, session.analysed.data)


def test_the_muscles_among_a_labs_analog_channels(user, recordings):  # noqa: F811
    user.import_files(path := recordings / "formats/pyomeca/markers_analogs.c3d")
    channels = SheetUser(user, "channel")
    channels.sort("amplitude")
    channels.select(channels.shown("amplitude").count("0"), 37, "Channel")
    channels.click("Keep only")
    channels.panel.search.setText("volt")
    channels.select(0, 5, "Channel")
    channels.click("Reject")
    labels = ezc3d.c3d(str(path))["parameters"]["ANALOG"]["LABELS"]["value"]
    muscles = [name for name in labels if not name.startswith(("Sensor", "Voltage"))]
    assert user.session.analysed.channels == muscles and len(muscles) == 13
