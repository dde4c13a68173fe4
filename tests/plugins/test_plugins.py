"""A package outside ours adds a reader, a model and an analysis."""

import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import neuroweft as nw
from neuroweft.simulate import simulate
from tests.app.conftest import new_user, user  # noqa: F401

pytestmark = pytest.mark.slow

HERE = Path(__file__).parent
ROOT, TOY = HERE.parents[1], HERE / "toy"
BROKEN = {
    "neuroweft.readers": {".broken": "broken_toy:part"},
    "neuroweft.models": {"broken": "broken_toy:part"},
    "neuroweft.analyses": {
        "broken": "broken_toy:part",
        "fit": "broken_toy:part",
        "mistaken": "math:pi",
        "touchy": "touchy_toy:ANALYSIS",
    },
}
TOUCHY = """
from dataclasses import replace
from neuroweft_toy import peak
ANALYSIS = replace(peak.ANALYSIS, title="Touchy", obstacle=lambda trials, recipe: 1 / 0)
"""
FITTED_GAINS = set()


def declare(site, name, groups):
    folder = site / f"{name}-1.0.dist-info"
    folder.mkdir()
    (folder / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
    sections = (
        f"[{group}]\n" + "".join(f"{key} = {home}\n" for key, home in points.items())
        for group, points in groups.items()
    )
    (folder / "entry_points.txt").write_text("".join(sections))


@pytest.fixture(scope="module")
def with_toy(tmp_path_factory):
    """Entry points are read once, so these tests need a process of their own."""
    site = tmp_path_factory.mktemp("site")
    shutil.copytree(TOY / "neuroweft_toy", site / "neuroweft_toy")
    project = tomllib.loads((TOY / "pyproject.toml").read_text("utf-8"))["project"]
    declare(site, "neuroweft_toy", project["entry-points"])
    declare(site, "broken_toy", BROKEN)
    (site / "broken_toy.py").write_text("raise ImportError('a library is missing')")
    (site / "touchy_toy.py").write_text(TOUCHY)
    path = os.pathsep.join(filter(None, [str(site), os.environ.get("PYTHONPATH")]))
    saved = site / "toy.neuroweft"
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", HERE / "with_toy_installed.py"],
        env=os.environ | {"PYTHONPATH": path, "TOY_PROJECT": str(saved)},
        cwd=ROOT,
        capture_output=True,
        text=True,
    )
    return done, saved


def test_the_toy_works_everywhere(with_toy):
    done, _ = with_toy
    assert done.returncode == 0, done.stdout + done.stderr


def test_its_project_opens_whole_without_the_toy(with_toy, user, tmp_path):  # noqa: F811
    user.drop(with_toy[1])
    user.settle()
    fit, peak = user.session.runs
    assert (fit.recipe.model.kind, peak.findings.summary) == ("Toy_TCA", {"peak_time": 0.3})
    assert (user.titles(), user.error) == (["Mean activity"], "")
    assert "no analysis “peak”. Install" in user.window.parameters.problem.text()
    user.session.restore(fit)
    user.settle()
    assert "no model “Toy_TCA”. Install" in user.window.parameters.problem.text()
    user.enter("Model", "TCA")
    assert user.run().findings.arrays["coefficients"] == pytest.approx(
        fit.findings.arrays["coefficients"]
    )
    nw.save_project(user.session.project, tmp_path / "again")
    assert nw.open_project(tmp_path / "again").runs[0].recipe == fit.recipe
    nw.export_report(fit, tmp_path / "report.html")
    assert "by a toy" in (tmp_path / "report.html").read_text("utf-8")


class Watched(nw.PCA):
    def __init__(self, n_modules=None, gain=1.0, random_state=0):
        super().__init__(n_modules, random_state=random_state)
        self.gain = gain

    def fit_task(self, X, describe=None):
        FITTED_GAINS.add(self.gain)
        return super().fit_task(X, describe)


def test_a_subclass_is_used_as_given_without_being_installed():
    trials = simulate("emg", shape=(40, 6, 10)).trials
    own, plain = (
        nw.decode(trials, "direction", model=model, permutations=0)
        for model in (Watched(2, gain=3.0), nw.PCA(2))
    )
    assert {3.0} == FITTED_GAINS
    assert type(own.model) is Watched
    assert own.accuracy == plain.accuracy


def test_the_manual_shows_the_toy_as_it_is():
    page = (ROOT / "docs" / "extending.md").read_text("utf-8")
    for path in (TOY / "pyproject.toml", *TOY.glob("neuroweft_toy/*.py")):
        assert path.read_text("utf-8") in page, path.name
