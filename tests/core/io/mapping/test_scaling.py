import numpy as np
import pytest
from numpy.testing import assert_allclose

import neuroweft as nw
from neuroweft.project.saving import Project, open_task, save_task
from neuroweft.tasks import finish

AXES = ("trial", "channel", "time")
GRIP = {"grip": ["pinch", "power"] * 4}


def written(folder, files):
    """Each file's trials peak at one to eight times its place among the files, from 1."""
    for gain, (name, columns) in enumerate(files.items(), 1):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        data = gain * np.arange(1, 9)[:, None, None] * np.tile([0, 0.5, 1], (2, 1))
        np.savez(folder / f"{name}.npz", data=data, **columns)
    return folder


def constant(**values):
    return {name: [value] * 8 for name, value in values.items()}


@pytest.mark.parametrize(
    "files",
    [
        {"light/a1": {}, "firm/a2": {}},
        {"light/a": GRIP, "firm/a": GRIP},
        {"load10/a": GRIP, "load20/a": GRIP},
        {"day1_light/a": GRIP, "day1_firm/a": GRIP},
        {"subject1/light/a": GRIP, "subject1/firm/a": GRIP},
        {"1/take1": {}, "1/take2": {}, "2/take1": {}, "2/take2": {}},
        {"1/a": {"trial": [1, 2, 3, 4] * 2}, "2/a": {"trial": [1, 2, 3, 4] * 2}},
        {"day1/a": constant(force="light"), "day2/a": constant(force="firm")},
        {"a1": constant(session="before") | GRIP, "a2": constant(session="after") | GRIP},
        {"a1": constant(recording=1), "a2": constant(recording=2)},
        {"ill/a": constant(subject=1), "well/a": constant(subject=2)},
    ],
)
def test_what_may_be_the_condition_keeps_its_sizes(tmp_path, files):
    raw = nw.load(written(tmp_path, files), axes=AXES).data
    trials = nw.load(tmp_path, axes=AXES, amplitude="peak")
    assert_allclose(trials.data, raw / raw.max())
    assert trials.peaks is None


@pytest.mark.parametrize(
    "files",
    [
        {"071-1/a": GRIP, "071-2/a": GRIP},
        {"day1/a": {}, "day2/a": {}},
        {"P01/a": {}, "P02/a": {}},
        {"sub-1/ses-1/a": GRIP, "sub-1/ses-2/a": GRIP},
        {"a1": constant(session=1) | GRIP, "a2": constant(session=2) | GRIP},
        {"a1": constant(SubjectID="ann") | GRIP, "a2": constant(SubjectID="bob") | GRIP},
    ],
)
def test_people_and_days_are_scaled_on_their_own(tmp_path, files):
    trials = nw.load(written(tmp_path, files), axes=AXES, amplitude="peak")
    assert_allclose(trials.data[:, 0, -1], np.tile(np.arange(1, 9) / 8, 2))
    assert_allclose(trials.peaks, np.repeat([[8, 8], [16, 16]], 8, axis=0))


def test_a_file_per_class_is_scaled_with_the_others_of_its_day(tmp_path):
    files = {f"day{day}/{force}{day}": {} for day in (1, 2) for force in ("firm", "light")}
    trials = nw.load(written(tmp_path, files), axes=AXES, amplitude="peak")
    assert_allclose(trials.data[7::8, 0, -1], [1 / 2, 1, 3 / 4, 1])


def test_peaks_undo_the_scaling_of_the_trials_that_stay_and_are_saved(tmp_path):
    folder = written(tmp_path / "emg", {"light/a": {}, "firm/a": {}})
    some = {"axes": AXES, "reject": 13, "trials": "2-12"}
    trials = nw.load(folder, amplitude="peak", scale_within="folder", **some)
    finish(save_task(Project(trials), tmp_path / "saved.neuroweft"))
    opened = finish(open_task(tmp_path / "saved.neuroweft")).trials
    assert_allclose(opened.data * opened.peaks[:, :, None], nw.load(folder, **some).data)
    assert len(opened) == 9
