import random
import runpy

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QDialogButtonBox

import neuroweft as nw
from neuroweft_app.form.checklist import Checklist
from neuroweft_app.panels.recording.source import NO_FILES, NO_RECORDING
from tests.app.files import saved_trials
from tests.app.sheet_user import SheetUser
from tests.app.user import pause
from tests.app.viewer import LEFT, Viewer
from tests.stress.recording_actions import act_on_recording, check_recording, continuous_file

pytestmark = pytest.mark.slow
MUSCLES = ["Delt_ant", "Delt_med", "Delt_post", "Biceps", "Triceps", "Trap_sup", "Trap_inf"]


@pytest.fixture
def viewer(user, tmp_path):
    user.import_files(continuous_file(tmp_path))
    return Viewer(user).look()


def starts(trials):
    return trials.origins["start"].to_numpy()


def tick(dialog, setting, wanted):
    QTest.mouseClick(dialog.form.rows[setting].editor.button, LEFT)
    checklist = dialog.findChild(Checklist)
    for item in map(checklist.list.item, range(checklist.list.count())):
        if item.text().startswith(tuple(wanted)):
            item.setCheckState(Qt.CheckState.Checked)
    ok = checklist.findChild(QDialogButtonBox).button(QDialogButtonBox.StandardButton.Ok)
    QTest.mouseClick(ok, LEFT)


def test_synergies_by_clicks_alone(user, recordings, tmp_path):
    dialog = user.import_dialog(recordings / "formats/pyomeca/markers_analogs.c3d")
    user.click("More choices", dialog)
    tick(dialog, "channels", MUSCLES)
    user.settle()
    user.enter("Cut", "Around movement onsets", dialog)
    user.settle()
    user.confirm_import()
    viewer, session = Viewer(user).look(), user.session
    assert len(session.trials.channels) == len(viewer.scene.track.channels) == 7
    found = viewer.events
    assert_allclose(found - 0.2, starts(session.trials))
    viewer.drag(found[0], 0.6)
    user.settle()
    for time in 1.6, 2.5, 3.1:
        viewer.double_click(time)
        user.settle()
    assert_allclose(viewer.events, [0.6, 1.6, 2.5, 3.1], atol=viewer.pixel)
    viewer.click_trial(3)
    assert_allclose(starts(session.analysed), viewer.events[:3] - 0.2)
    run = user.run()
    assert run.recipe.analysis == "fit"
    assert run.findings.summary
    nw.export_script(run, tmp_path / "again.py")
    again = runpy.run_path(str(tmp_path / "again.py"))
    assert_array_equal(again["trials"].data, session.trials.data)
    assert again["findings"].arrays.keys() == run.findings.arrays.keys()
    for name, array in run.findings.arrays.items():
        assert_array_equal(again["findings"].arrays[name], array)


def test_a_rejection_stays_with_its_trial_through_edits_and_undo(user, viewer, tmp_path):
    session, first = user.session, user.session.trials
    (tmp_path / "continuous.csv").unlink()  # what was read is enough
    viewer.click_trial(1)
    viewer.click_name(2)
    assert session.analysed.channels == ["a", "b"]
    viewer.right_click(2)
    viewer.choose("Delete")
    user.settle()
    assert len(session.trials) == 11, viewer.panel.status.text()
    assert_allclose(starts(session.analysed)[:2], [6, 8])
    viewer.double_click(3)
    viewer.choose("Add “2”")
    user.settle()
    assert_allclose(starts(session.analysed)[:2], [3, 6], atol=viewer.pixel)
    assert list(session.analysed.table["marker"][:2]) == [2, 1]
    for _ in range(2):
        user.menu("Undo")
        user.settle()
        check_recording(user)
    assert session.trials is first
    assert_allclose(viewer.events[:3], [2, 4, 6])
    viewer.click_trial(1)
    assert len(session.analysed) == 12


def test_edits_are_saved_with_the_project(user, viewer, tmp_path):
    viewer.drag(4, 5)
    user.settle()
    user.menu("Save Project", tmp_path / "work.neuroweft")
    user.settle()
    user.menu("New Project")
    user.menu("Open Project", tmp_path / "work.neuroweft")
    user.settle()
    assert_allclose(viewer.look().events[:3], [2, 5, 6], atol=viewer.pixel)


def test_the_picked_trial_is_shared(user, viewer):
    viewer.click(viewer.at(4.5, row=1))
    assert (user.session.picked.trials, user.session.picked.channels) == ((1,), (1,))
    user.session.pick(trials=(10,))
    assert viewer.scene.start < 22 < viewer.scene.start + viewer.scene.span
    QTest.keyClick(viewer.canvas, Qt.Key.Key_N)
    QTest.keyClick(viewer.canvas, Qt.Key.Key_X)
    assert user.session.recipe.selection.rejected_trials == "12"


def test_a_spike_of_one_sample_is_drawn_where_it_is(user, tmp_path):
    values = np.zeros((60_000, 2))
    values[41_234, 1] = 1
    np.savetxt(
        tmp_path / "flat.csv",
        np.c_[np.arange(60_000) / 1e3, values],
        "%g",
        ",",
        header="time,a,b",
        comments="",
    )
    user.import_files(tmp_path / "flat.csv")
    viewer = Viewer(user).look()
    for start, span in (0, 60), (40, 2):
        viewer.canvas.show_times(start, span)
        user.settle()
        image, point = viewer.canvas.grab().toImage(), viewer.at(41.234, row=0.8)
        inked = [x for x in range(image.width()) if image.pixelColor(x, point.y()).value() < 150]
        assert inked
        assert np.abs(np.array(inked) - point.x()).max() <= 2


def test_it_says_why_there_is_nothing_to_show(user, tmp_path):
    viewer, path = Viewer(user), continuous_file(tmp_path)

    def message():
        assert viewer.look().scene is None
        assert not user.error
        said = viewer.panel.message.text()
        user.tab("Overview")
        return said

    user.example()
    assert message() == NO_FILES
    user.import_files(saved_trials(tmp_path, "cut.npz", (20, 3, 5)))
    assert message() == NO_RECORDING
    user.import_files(path)
    text = path.read_text()
    path.unlink()
    assert str(path) in message()
    path.write_text(text.replace(",-", ","))
    assert "no longer give" in message()
    path.write_text(text)
    assert len(viewer.look().events) == 12


def test_random_actions(user, viewer):
    rng = random.Random(0)
    for _ in range(120):
        act_on_recording(user, rng)
        if rng.random() < 0.1 and user.action("Undo").isEnabled():
            user.menu("Undo")
        pause(rng.choice([0, 1, 30]))
    assert not user.error
    user.settle()
    assert user.session.recipe.data.event_edits
    assert_array_equal(nw.load(**dict(user.session.recipe.data)).data, user.session.trials.data)


def test_a_trace_has_the_name_that_its_channel_was_given(user, viewer):
    imported, margin = list(viewer.scene.names), viewer.scene.plot.left()
    channels = SheetUser(user, "channel")
    channels.point(1, "Channel")
    channels.type("Flexor carpi radialis")
    assert list(viewer.look().scene.names) == [imported[0], "Flexor carpi radialis", *imported[2:]]
    assert viewer.scene.plot.left() > margin
    user.menu("Undo")
    assert list(viewer.scene.names) == imported
