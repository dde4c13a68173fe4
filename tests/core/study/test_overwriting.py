"""A study replaces nothing of the user's, and reuses nothing that is out of date."""

import json
import os
import shutil
from dataclasses import replace

import numpy as np
import pytest

import neuroweft as nw
from neuroweft.export.folder import folder_task
from neuroweft.study.batch import batch_task
from neuroweft.tasks import finish
from tests.core.study.subjects import QUICK, run_on, subject, write_subjects
from tests.format_samples import written

pytestmark = pytest.mark.usefixtures("no_reports")
PROJECTS = ["project.neuroweft", "s0_npz/project.neuroweft"]
OTHER = QUICK.changed(random_state=1)


@pytest.fixture
def files(tmp_path):
    return write_subjects(tmp_path, 2)


@pytest.fixture
def out(files, tmp_path):
    nw.run_study(QUICK, files[:1], tmp_path / "out")
    return tmp_path / "out"


def add_own_run(path):
    project, run = nw.open_project(path), run_on(subject(3), QUICK, "Mine")
    nw.save_project(nw.Project(run.trials, QUICK, (*project.runs, run)), path)


def names(path):
    return [run.name for run in nw.open_project(path).runs]


@pytest.mark.parametrize("name", ["summary.csv", "source.json", "report.html", "recipe.toml"])
@pytest.mark.parametrize("begun", [False, True])
def test_the_user_s_file_stops_the_study_or_is_set_aside(files, tmp_path, name, begun):
    if begun:
        nw.run_study(QUICK, files[:1], tmp_path)
    (tmp_path / name).write_bytes(b"mine")
    with pytest.raises(nw.InputError, match=name):
        nw.run_study(QUICK, files, tmp_path)
    assert (tmp_path / name).read_bytes() == b"mine"
    assert not (tmp_path / "s1_npz").exists()
    nw.run_study(QUICK, files, tmp_path, overwrite=True)
    assert (tmp_path / "earlier files" / name).read_bytes() == b"mine"
    assert "s1.npz" in (tmp_path / "summary.csv").read_text("utf-8")


def test_a_file_edited_during_the_study_is_set_aside(files, out):
    task = batch_task(QUICK, files, out)
    next(step for step in task if "s1.npz" in step.message)
    (out / "summary.csv").write_bytes(b"mine")
    finish(task)
    assert (out / "earlier files/summary.csv").read_bytes() == b"mine"


def test_files_may_be_added_in_the_study_s_own_recipe(files, out):
    recipe = nw.Recipe.read(out / "recipe.toml")
    recipe = recipe.changed(data=recipe.data.changed(files=files))
    (out / "recipe.toml").write_text(recipe.to_toml(), "utf-8")
    assert len(nw.run_study(recipe, files, out).members) == 2


@pytest.mark.parametrize("project", PROJECTS)
def test_the_user_s_runs_outlast_resuming_and_overwriting(files, out, project):
    add_own_run(out / project)
    for recipe, overwrite in (QUICK, False), (OTHER, True), (OTHER, False):
        nw.run_study(recipe, files, out, overwrite=overwrite)
        kept = nw.open_project(out / project)
        assert [run.recipe.random_state for run in kept.runs] == [recipe.random_state, 0]
        assert kept.runs[1].name == "Mine"
        np.testing.assert_array_equal(kept.trials.data, subject(3).data)
    assert not list(out.rglob("earlier files"))


def test_a_run_that_the_user_renamed_is_theirs(files, out):
    (run,) = nw.open_project(out / PROJECTS[0]).runs
    nw.save_project(nw.Project(runs=(replace(run, name="Pilot"),)), out / PROJECTS[0])
    nw.run_study(QUICK, files, out)
    assert names(out / PROJECTS[0]) == ["Study of 2 files", "Pilot"]


def test_the_user_s_run_does_not_pass_for_the_file_s(files, out):
    expected = nw.run_study(QUICK, files[:1], out).findings().summary
    nw.save_project(nw.Project(runs=(run_on(subject(3), QUICK, "Mine"),)), out / PROJECTS[1])
    assert nw.run_study(QUICK, files[:1], out).findings().summary == expected
    assert names(out / PROJECTS[1]) == ["s0.npz", "Mine"]


def test_another_analysis_written_into_a_file_s_folder_is_not_reused(files, out):
    finish(folder_task(run_on(subject(3), QUICK, "Other"), out / "s0_npz"))
    with pytest.raises(nw.InputError, match="changed after"):
        nw.run_study(QUICK, files, out)


def test_a_project_that_cannot_be_opened_is_set_aside(files, out):
    (out / PROJECTS[0]).write_bytes(b"of a later release")
    nw.run_study(QUICK, files, out)
    assert (out / "earlier files" / PROJECTS[0]).read_bytes() == b"of a later release"


def test_a_study_that_lists_no_files_of_its_own_loses_nothing(files, out):
    """As release 0.2.0 left it."""
    for path in out.rglob("source.json"):
        stamp = json.loads(path.read_bytes())
        del stamp["trials"]
        path.write_text(json.dumps({**stamp, "files": []}), "utf-8")
        path.with_name(".written.json").unlink()
    for project in PROJECTS:
        add_own_run(out / project)
    (out / "summary.csv").write_bytes(b"mine")
    with pytest.raises(nw.InputError, match="another release"):
        nw.run_study(QUICK, files, out)
    nw.run_study(QUICK, files, out, overwrite=True)
    assert (out / "earlier files/summary.csv").read_bytes() == b"mine"
    assert [names(out / project)[1:] for project in PROJECTS] == [["Mine"], ["Mine"]]


@pytest.mark.parametrize("project", PROJECTS)
@pytest.mark.parametrize("last", ["source.json", "recipe.toml"])
def test_a_study_stopped_in_mid_write_resumes_cleanly(files, tmp_path, project, last):
    path = tmp_path / "out" / project
    task = batch_task(QUICK, files, tmp_path / "out")
    next(_ for _ in task if path.with_name(last).exists())
    task.close()
    nw.run_study(QUICK, files, tmp_path / "out")
    assert len(names(path)) == 1
    assert not list(tmp_path.rglob("earlier files"))


def test_a_project_saved_in_mid_write_is_left_alone(out):
    project = nw.open_project(out / PROJECTS[1])
    task = folder_task(replace(project.runs[0], name="Again"), out / "s0_npz")
    next(step for step in task if step.message == "Saving")
    add_own_run(out / PROJECTS[1])
    with pytest.raises(nw.InputError, match="has just saved"):
        finish(task)
    assert "Mine" in names(out / PROJECTS[1])


def test_a_namesake_of_the_same_size_and_date_is_not_taken_for_the_file(files, out, tmp_path):
    (tmp_path / "other").mkdir()
    namesake, original = shutil.copy(files[1], tmp_path / "other/s0.npz"), files[0].stat()
    os.utime(namesake, ns=(original.st_atime_ns, original.st_mtime_ns))
    assert namesake.stat().st_size == original.st_size
    with pytest.raises(nw.InputError, match="since changed"):
        nw.run_study(QUICK, [namesake], out)
    nw.run_study(QUICK, [namesake], out, overwrite=True)
    (run,) = nw.open_project(out / PROJECTS[1]).runs
    np.testing.assert_array_equal(run.trials.data, subject(1).data)


def swap(old, new):
    return lambda content: content.replace(old, new, 1)


@pytest.mark.parametrize(
    ("name", "part", "change"),
    [
        ("eeg.vhdr", "eeg.vmrk", swap(b"right", b"left")),
        ("eeg.vhdr", "eeg.eeg", lambda content: content[12:] + content[:12]),
        ("phy", "phy/params.py", swap(b"30000", b"29000")),
        ("suite2p", "suite2p/events.csv", swap(b"right", b"left")),
    ],
)
def test_all_that_a_recording_draws_on_counts_and_nothing_else(tmp_path, name, part, change):
    path, choices, _ = written(name, tmp_path)
    model = {"kind": "pca", "n_modules": 1}
    recipe = nw.Recipe.checked({"analysis": "fit", "model": model, "data": choices})
    part, out = tmp_path / part, tmp_path / "out"
    nw.run_study(recipe, [path], out)
    (project,) = out.glob("*/project.neuroweft")
    before = project.stat().st_mtime_ns
    part.with_name("Thumbs.db").write_bytes(b"junk")
    os.utime(part, (0, 0))
    nw.run_study(recipe, [path], out)
    assert project.stat().st_mtime_ns == before

    part.write_bytes(change(part.read_bytes()))
    os.utime(part, (0, 0))
    with pytest.raises(nw.InputError, match="since changed"):
        nw.run_study(recipe, [path], out)
    nw.run_study(recipe, [path], out, overwrite=True)
    saved, fresh = nw.open_project(project).trials, nw.load(path, **choices)
    np.testing.assert_array_equal(saved.data, fresh.data)
    assert saved.table.equals(fresh.table)
