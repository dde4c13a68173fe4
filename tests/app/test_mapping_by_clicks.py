import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from PySide6.QtWidgets import QInputDialog
from scipy.io import savemat

import neuroweft as nw
from neuroweft.io.settings import ImportSettings
from neuroweft_app.dialogs import ask
from tests.format_samples import cells

VALUES = np.random.default_rng(0).normal(size=(3, 4, 5, 9))  # odour, repeat, cell, frame
TRIALS = VALUES.reshape(12, 5, 9)


@pytest.fixture
def answer(monkeypatch):
    return lambda text: monkeypatch.setattr(QInputDialog, "getText", lambda *_: (text, True))


def test_axes_are_asked_about_and_given_by_clicks(visit, tmp_path, answer):
    savemat(tmp_path / "a.mat", {"x": VALUES.transpose(3, 0, 2, 1)})
    visitor = visit(tmp_path / "a.mat")
    assert {"axis 1", "axis 3"} <= visitor.marked()
    answer("odour")
    visitor.give("axis 1", "Time").give("axis 3", "Channel").give("axis 2", "Label named…")
    imported = visitor.give("axis 4", "Trial").imported()
    assert_array_equal(imported.trials.data, TRIALS)
    assert list(imported.trials.table["odour"]) == [1] * 4 + [2] * 4 + [3] * 4
    assert_array_equal(nw.load(**dict(imported.settings)).data, TRIALS)


def test_an_axis_is_split_and_the_mapping_serves_the_next_file(
    visit, tmp_path, answer, monkeypatch
):
    for day in 1, 2:
        frames = day * VALUES.transpose(2, 0, 1, 3).reshape(5, -1)
        savemat(tmp_path / f"{day}.mat", {"dff": frames, "odours": np.array(["ea", "mb", "hx"])})
    answer("3 x 4 x 9")
    visitor = visit(tmp_path / "1.mat").give("axis 2", "Split…").give("axis 2.3", "Time")
    monkeypatch.setattr(ask, "new_file", lambda *_: tmp_path / "lab.toml")
    visitor.give("axis 1", "Channel").dialog.save_button.click()
    assert list(visitor.imported().trials.table["odours"][::4]) == ["ea", "mb", "hx"]

    monkeypatch.setattr(ask, "files", lambda *_: [str(tmp_path / "lab.toml")])
    again = visit(tmp_path / "2.mat").wait()
    again.dialog.use_button.click()
    assert_array_equal(again.imported().trials.data, 2 * TRIALS)
    assert_array_equal(nw.load(tmp_path / "2.mat", mapping=tmp_path / "lab.toml").data, 2 * TRIALS)


def test_a_choice_outlasts_changes_to_others(visit, tmp_path):
    np.savez(tmp_path / "a.npz", raw=TRIALS, clean=TRIALS / 2, side=[0, 1] * 6, fs=100)
    visitor = visit(tmp_path / "a.npz").choose("variable", "raw (").type("bin_width", "0.03")
    visitor.give("side", "Ignore").choose("preset", "EMG").choose("preset", "Leave")
    imported = visitor.give("clean", "The data").imported()
    assert (imported.settings.bin_width, imported.settings.roles) == (0.03, {"side": "ignore"})
    assert imported.trials.data == pytest.approx(TRIALS.reshape(12, 5, 3, 3).mean(3) / 2)
    assert imported.trials.table.empty


def test_a_role_that_cannot_be_is_shown_and_can_be_taken_back(visit, tmp_path):
    np.savez(tmp_path / "a.npz", x=TRIALS, side=[0, 1] * 6)
    settings = ImportSettings(axes=("trial", "channel", "time"))
    visitor = visit(tmp_path / "a.npz", settings).give("axis 2", "Time")
    assert "Only one" in visitor.dialog.error.text()
    assert_array_equal(visitor.give("axis 3", "Auto").imported().trials.data, TRIALS.swapaxes(1, 2))


def test_a_part_of_the_files_names_becomes_a_named_label(visit, tmp_path, answer):
    for number, trial in enumerate(TRIALS[:6]):
        frame = pd.DataFrame(trial.T, columns=[*"abcde"]).assign(time_s=np.arange(9) / 100)
        frame.to_csv(tmp_path / f"rat_{20 + 10 * (number % 2)}_{number}.csv", index=False)
    answer("speed")
    table = visit(tmp_path).give("file part 2", "Label named…").imported().trials.table
    assert [*map(int, table["speed"])] == [20] * 3 + [30] * 3


def test_suggestions_that_were_accepted_repeat_in_a_script(visit, tmp_path):
    trains = [
        [np.sort(row[:3] + 5) for row in trial[: 2 + n % 2]] for n, trial in enumerate(TRIALS)
    ]
    savemat(tmp_path / "a.mat", {"x": cells([cells(each) for each in trains]), "y": VALUES})
    for name in "x (", "y (":
        imported = visit(tmp_path / "a.mat").choose("variable", name).imported()
        assert_array_equal(nw.load(**dict(imported.settings)).data, imported.trials.data)
