import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest

import neuroweft as nw
from neuroweft.figures.flat import flattened
from neuroweft.figures.spec import Axis, Figure, Line, Subject, Tile
from neuroweft.simulate import simulate
from neuroweft_app.dialogs.module_names import ModuleNamesDialog
from neuroweft_app.plots.readout import read_flat


@pytest.fixture(scope="module")
def project():
    trials = simulate(shape=(40, 12, 12)).trials
    trials = trials.replace(table={"target": [f"at {n}" for n in trials.table["direction"]]})
    decoding = {"label": "target", "permutations": 0}
    recipe = nw.Recipe(model={"n_spatial": 3, "n_temporal": 2}, decoding=decoding)
    run = nw.record_run("First", recipe, nw.analyse(trials, recipe).findings(), trials)
    return nw.Project(trials, recipe, (run,))


@pytest.fixture
def views(user, project):
    user.session.open(project)
    user.settle()
    return {view.figure.id: view for view in user.window.results.grid.views}


def test_a_run_opens_on_modules_beside_the_curve_over_the_confusions(user, views):
    assert user.window.results.grid is user.window.results.pages["Overview"].grid
    places = {name: view.geometry() for name, view in views.items()}
    assert places["temporal_modules"].right() < places["curve"].left() == places["confusion"].left()
    assert places["curve"].bottom() < places["confusion"].top()
    assert not user.window.results.grid.verticalScrollBar().isVisible()
    heights = [
        view.canvas.mapTo(
            user.window, view.canvas.mapFromScene(view.box.mapViewToScene(QPointF()))
        ).y()
        for view in (views["spatial_modules"], views["coefficients"])
    ]
    assert heights[0] == pytest.approx(heights[1], abs=1)


def test_a_click_on_a_module_shows_it(user, views):
    view = views["spatial_modules"]
    lowest = view.canvas.mapFromScene(view.box.mapViewToScene(QPointF(3, 0)))
    QTest.mouseClick(view.canvas.viewport(), Qt.MouseButton.LeftButton, pos=lowest)
    user.settle()
    assert {figure.subject for figure in user.window.results.grid.figures} == {
        Subject("module", "S3")
    }


def test_channels_are_sorted_by_module_or_not_in_every_tab(user, views, project):
    results = user.window.results
    by_module = views["spatial_modules"].figure.x.names
    assert by_module != tuple(project.trials.channels)
    assert results.trials_view.grid.figures[0].y.names == by_module
    results.sort_box.click()
    assert results.grid.figures[0].x.names == tuple(project.trials.channels)
    (bars,) = results.grid.figures[0].tiles[0].layers
    weights = project.runs[0].findings.arrays["spatial_modules"][0]
    np.testing.assert_array_equal(bars.y[bars.x.argsort()], weights)


def test_modules_are_named_and_moved(user, views):
    user.click("Name modules")
    dialog = user.window.findChild(ModuleNamesDialog)
    dialog.edits[1].setText("S1")
    user.click("OK", dialog)
    assert dialog.error.isVisible()
    dialog.edits[1].setText("Reach")
    user.click("Move module 2 up", dialog)
    user.click("OK", dialog)
    user.settle()
    assert [tile.name for tile in user.window.results.grid.figures[0].tiles] == [
        "Reach",
        "S1",
        "S3",
    ]
    assert user.session.modified


def test_the_read_out_of_a_row_gives_true_values():
    x = np.arange(3.0)
    tiles = tuple(Tile(name, (Line(x, scale * x),)) for name, scale in (("a", 1), ("b", 500)))
    flat = flattened(Figure("", Axis("x"), Axis("y"), (), tiles=tiles), 30, 20)
    assert read_flat(flat, 2, 0.4, (0.01, 0.01)).text == "b\nx: 2\ny: 1000"
