import runpy

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import neuroweft as nw
from neuroweft.export.figures import render_figures
from neuroweft.export.sheets import figure_numbers
from neuroweft.simulate import simulate

NAMES = {"S1": "S2", "S2": "<b>Lift</b>", "T2": "Late"}


@pytest.fixture(scope="module")
def run():
    """Its classes and a channel are called like modules, and must stay so."""
    trials = simulate(shape=(24, 9, 12)).trials
    channels = ["S1", *trials.channels[1:]]
    trials = trials.replace(table={"task": ["T1", "T2"] * 12}, channels=channels)
    model = {"n_spatial": 3, "n_temporal": 2}
    recipe = nw.Recipe(analysis="fit", model=model, decoding={"label": "task"})
    return nw.record_run("Fit", recipe, nw.analyse(trials, recipe).findings(), trials)


@pytest.fixture(scope="module")
def named(run):
    return nw.name_modules(run, NAMES, order=["S3", "T2", "S2"])


def test_each_name_stays_with_its_numbers(run, named):
    before, after = run.findings, named.findings
    assert list(after.tables["spatial_modules"]) == ["channel", "S3", "<b>Lift</b>", "S2"]
    assert_array_equal(after.tables["spatial_modules"]["S2"], before.arrays["spatial_modules"][0])
    assert_array_equal(
        after.tables["coefficients"]["S2·Late"], before.tables["coefficients"]["S1·T2"]
    )
    assert list(after.tables["module_names"]["row in arrays"]) == [3, 2, 1, 2, 1]
    table = figure_numbers(after.figures["spatial_modules"]).tables["series"]
    own = table["Plot"] == "<b>Lift</b>"
    weights = dict(zip(table["Neuron"][own], table["Weight"][own], strict=True))
    assert [weights[name] for name in run.trials.channels] == [*before.arrays["spatial_modules"][1]]
    late = after.figures["temporal_modules"].layers[0]
    assert late.subject.name == "Late"
    assert_array_equal(late.y, before.arrays["temporal_modules"][1])
    frames = after.pages[1].frames
    assert frames.labels == ("S3", "<b>Lift</b>", "S2", "Late", "T1")
    assert frames.figures[1][0].title == "<b>Lift</b>: weights"


def test_classes_and_channels_keep_their_names_and_channels_follow_the_new_order(run, named):
    found = named.findings
    assert found.figures["coefficients/1"].x.names == ("T1", "T2")
    assert [line.name for line in found.figures["activation/1"].layers] == ["T1", "T2"]
    order = [run.trials.channels.index(n) for n in found.figures["spatial_modules"].x.names]
    assert (np.diff(found.arrays["spatial_modules"].argmax(axis=0)[order]) <= 0).all()


def test_names_stay_in_projects_figures_and_scripts(named, tmp_path):
    nw.save_project(nw.Project(runs=(named,)), tmp_path / "a.neuroweft")
    (opened,) = nw.open_project(tmp_path / "a.neuroweft").runs
    assert b"&lt;b&gt;Lift&lt;/b&gt;" in render_figures(opened.findings.shown, "svg")
    nw.export_script(opened, tmp_path / "again.py")
    again = runpy.run_path(str(tmp_path / "again.py"))["findings"]
    np.testing.assert_equal(again.tables, named.findings.tables)


def test_naming_can_be_taken_back(run, named):
    back = nw.name_modules(named, {new: old for old, new in NAMES.items()})
    back = nw.name_modules(back, order=["S1", "S2", "T1"]).findings
    np.testing.assert_equal(back.tables, run.findings.tables)
    assert back.notes == run.findings.notes


@pytest.mark.parametrize(
    "names", [{"S9": "a"}, {"S1": "S2"}, {"S1": " "}, {"S1": "a·b"}, {"S1": "task"}]
)
def test_names_that_would_be_ambiguous_are_refused(run, names):
    with pytest.raises(nw.InputError):
        nw.name_modules(run, names)
