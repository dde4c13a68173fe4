import dataclasses
import datetime
import errno
import io
import json
import os
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from neuroweft.data.trials import Trials
from neuroweft.errors import InputError
from neuroweft.project.codec import Decoder, Encoder
from neuroweft.project.saving import Project, open_project, save_project, save_task
from neuroweft.tasks import finish
from tests.core.project.crashes import kill_saves
from tests.core.project.examples import assert_identical, odd_run, odd_trials


@pytest.fixture
def project():
    run = odd_run()
    study = dataclasses.replace(run, trials=None, origin="study")
    return Project(odd_trials(seed=1), run.recipe, (run, run, study))


@pytest.fixture
def saved(project, tmp_path):
    save_project(project, tmp_path / "p.neuroweft")
    return tmp_path / "p.neuroweft"


def rewrite(path, name, change):
    with zipfile.ZipFile(path) as archive:
        members = {member: archive.read(member) for member in archive.namelist()}
    members[name] = change(members[name])
    with zipfile.ZipFile(path, "w") as archive:
        for member, content in members.items():
            archive.writestr(member, content)


@pytest.mark.parametrize("compress", [True, False])
def test_everything_comes_back_exactly(project, tmp_path, compress):
    finish(save_task(project, tmp_path / "p", compress=compress))
    assert_identical(open_project(tmp_path / "p"), project)


def test_an_empty_project_comes_back(tmp_path):
    save_project(Project(), tmp_path / "p")
    assert_identical(open_project(tmp_path / "p"), Project())


def test_shared_trials_are_stored_once_and_shared_again(saved):
    with zipfile.ZipFile(saved) as archive:
        assert sum(name.startswith("trials/") for name in archive.namelist()) == 2
    opened = open_project(saved)
    assert opened.runs[0].trials is opened.runs[1].trials is not opened.trials


def test_every_kind_of_column_keeps_its_type(tmp_path):
    table = {
        "text": ["a", None, "筋"],
        "mixed": pd.Series([1, "b", None], dtype=object),
        "objects": pd.Series(["x", "y", "z"], dtype=object),
        "ordered": pd.Categorical(["low", None, "high"], ["low", "high", "unused"], ordered=True),
        "nullable": pd.array([2**62 + 1, None, 3], "Int64"),
        "flags": pd.array([True, None, False], "boolean"),
        "small": np.array([1, 2, 3], np.uint8),
        "when": pd.to_datetime(["2020-01-01", None, "2021-02-03"]),
        "zoned": pd.to_datetime(["2020-01-01", None, "2021-02-03"], utc=True),
        "day": [datetime.date(2020, 1, day) for day in (1, 2, 3)],
        "binned": pd.cut([0.1, 0.5, 0.9], 2),
        "bytes": [b"a", b"\xff", b""],
    }
    project = Project(Trials(np.full((3, 1, 2), [1, np.nan]), table=table))
    save_project(project, tmp_path / "p")
    assert_identical(open_project(tmp_path / "p"), project)


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame(),
        pd.DataFrame(index=pd.RangeIndex(2, 8, 2, name="trial")),
        pd.DataFrame({"area": ["V1", None], 3: [0.5, 1]}, index=pd.Index(["a", "b"], name="unit")),
        pd.DataFrame([[1, 2.5]], columns=["x", "x"], index=pd.to_datetime(["2020-01-01"])),
        pd.DataFrame({("a", 1): [1, 2], ("a", 2): [3, 4]}, index=[["l", "r"], [1, 2]]),
        pd.DataFrame({"depth": np.array([], np.float32)}),
    ],
)
def test_any_data_frame_comes_back(frame):
    assert_identical(Decoder([]).decode(json.loads(json.dumps(Encoder().encode(frame)))), frame)


@given(
    st.recursive(
        st.none()
        | st.booleans()
        | st.integers()
        | st.floats()
        | st.text()
        | arrays.arrays(
            arrays.floating_dtypes() | arrays.integer_dtypes() | st.just("U3"),
            arrays.array_shapes(min_dims=0, min_side=0),
        ),
        lambda inner: (
            st.lists(inner)
            | st.tuples(inner, inner)
            | st.dictionaries(st.text() | st.integers(), inner)
        ),
    )
)
def test_any_plain_value_survives_json(value):
    encoder = Encoder()
    text = json.dumps(encoder.encode(value))
    assert_identical(Decoder(encoder.arrays).decode(json.loads(text)), value)


def test_arrays_longer_than_a_chunk_and_in_any_order_come_back(tmp_path):
    run = odd_run()
    large = {"transposed": np.arange(1.2e6).reshape(-1, 3).T, "text": np.array(["筋"] * 5000)}
    project = Project(
        runs=(dataclasses.replace(run, findings=dataclasses.replace(run.findings, arrays=large)),)
    )
    save_project(project, tmp_path / "p")
    assert_identical(open_project(tmp_path / "p"), project)


@pytest.mark.parametrize("change", [{"format": 99}, {"recipe": {"Hologram": {}}}])
def test_a_newer_file_asks_for_an_update(saved, change):
    rewrite(
        saved,
        "project.json",
        lambda text: json.dumps(json.loads(text) | change | {"saved_by": "99.1.0"}),
    )
    with pytest.raises(InputError, match=r"saved by Neuroweft 99\.1\.0.*Update"):
        open_project(saved)


def test_damage_anywhere_is_reported_or_harmless(project, saved):
    whole = saved.read_bytes()
    reported = 0
    for place in np.random.default_rng(0).integers(len(whole), size=30):
        flipped = whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :]
        for content in (whole[:place], flipped):
            saved.write_bytes(content)
            try:
                assert_identical(open_project(saved), project)
            except InputError as error:
                assert "is damaged" in str(error)
                reported += 1
    assert reported >= 55


def test_a_pickled_array_is_refused(saved):
    pickled = io.BytesIO()
    np.save(pickled, np.array([{"a": 1}]), allow_pickle=True)
    rewrite(saved, "arrays/0.npy", lambda _: pickled.getvalue())
    with pytest.raises(InputError, match="damaged"):
        open_project(saved)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"Cannot open .*gone\.neuroweft"):
        open_project(tmp_path / "gone.neuroweft")


def test_a_stopped_save_leaves_the_old_project_and_no_draft(project, saved):
    before = saved.read_bytes()
    for steps in range(1, len(list(save_task(project, saved.with_name("count"))))):
        task = save_task(project, saved)
        for _ in range(steps):
            next(task)
        task.close()
        assert saved.read_bytes() == before
    assert sorted(path.name for path in saved.parent.iterdir()) == ["count", saved.name]


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EROFS])
def test_a_disk_that_fails_loses_nothing(project, saved, monkeypatch, code):
    def refuse(_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(os, "fsync", refuse)
    with pytest.raises(InputError, match=f"Cannot write p.neuroweft.*{os.strerror(code)}"):
        save_project(Project(), saved)
    assert_identical(open_project(saved), project)
    assert list(saved.parent.iterdir()) == [saved]


def test_a_disk_that_fills_at_any_point_loses_nothing(project, saved):
    resource = pytest.importorskip("resource")
    before, usual = saved.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    for room in np.linspace(0, len(before) - 50, 12, dtype=int).tolist():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, usual[1]))
        try:
            with pytest.raises(InputError, match="Cannot write"):
                save_project(project, saved)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, usual)
        assert saved.read_bytes() == before
        assert list(saved.parent.iterdir()) == [saved]


def test_the_draft_of_a_crash_is_cleared_later(saved):
    old, recent = (saved.with_name(f".{saved.name}.{token * 8}.part") for token in "ab")
    old.touch()
    recent.touch()
    os.utime(old, (0, 0))
    save_project(Project(), saved)
    assert recent.exists() and not old.exists()


def test_a_killed_save_leaves_the_old_project_or_the_new(tmp_path):
    left, torn = kill_saves(tmp_path, 10)
    assert len(left) == 10 and torn > 0
