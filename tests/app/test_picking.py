"""One selection, shared by the tables and the plots."""

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

import neuroweft as nw
from neuroweft.figures.spec import Line, Points
from neuroweft.simulate import simulate
from neuroweft_app.picked import Picked
from tests.app.sheet_user import LEFT, SheetUser
from tests.app.user import pause


@pytest.fixture
def session(user):
    trials = simulate(shape=(30, 6, 12), n_classes=3).trials
    trials = trials.replace(data=trials.data.clip(0, 1), channels=list("abcdef"))
    selection = {"rejected_trials": "1-3", "rejected_channels": "a", "renamed_channels": {"d": "x"}}
    model = {"n_spatial": 2, "n_temporal": 2}
    recipe = nw.Recipe(
        analysis="fit", selection=selection, model=model, decoding={"label": "direction"}
    )
    user.session.open(nw.Project(trials, recipe))
    user.tab("Data")
    user.settle()
    return user.session


def view_of(user, id):
    user.settle()
    return next(v for v in user.window.results.grid.views if v.isVisible() and v.figure.id == id)


def click(view, x, y):
    place = view.canvas.mapFromScene(view.box.mapViewToScene(QPointF(x, y)))
    QTest.mouseClick(view.canvas.viewport(), LEFT, pos=place)
    pause(1)


def test_a_row_picked_in_a_table_is_shown_in_the_plots(user, session):
    SheetUser(user, "trial").point(7, "direction")
    SheetUser(user, "channel").point(3, "Channel")
    user.tab("Data")
    trial, data = view_of(user, "trial"), user.window.results.trials_view
    assert trial.title.text().startswith("Trial 8") and data.trial_box.text() == "8"
    assert len(trial.figure.layers[0].x) == session.trials.data[7, 1:].sum()
    assert data.channel_box.currentText() == "x"
    assert [(each.axis, *each.places) for each in trial.highlights] == [("y", 2)]
    data.trial_box.selectAll()
    QTest.keyClicks(data.trial_box, "12")
    QTest.keyClick(data.trial_box, Qt.Key.Key_Return)
    assert session.picked.trials == (11,)


def test_a_click_in_a_plot_picks_among_all_that_were_imported(user, session):
    click(view_of(user, "average"), session.trials.times[4], 3)
    assert session.picked == Picked(channels=(4,))
    raster = view_of(user, "channel")
    spikes = next(each for each in raster.figure.layers if isinstance(each, Points))
    click(raster, spikes.x[0], spikes.y[0])
    directions = session.trials.table["direction"].to_numpy()
    first = 3 + np.flatnonzero((directions == 0)[3:] & session.trials.data[3:, 4].any(axis=1))[0]
    assert session.picked.trials == (first,)
    courses = view_of(user, "time_course")
    line = [each for each in courses.figure.layers if isinstance(each, Line)][-1]
    click(courses, line.x[5], line.y[5])
    column, name = session.picked.group
    assert column == "direction" and user.window.results.trials_view.class_box.currentText() == name
    assert list(session.picked.trials) == list(3 + np.flatnonzero(directions[3:] == float(name)))
    SheetUser(user, "trial").click("Reject")
    assert float(name) not in set(session.analysed.table["direction"])


@pytest.mark.slow
def test_a_runs_plots_keep_to_the_channels_that_it_ran_on(user, session):
    user.run()
    session.reject(channels=[1, 2])
    session.pick(channels=(4,))
    user.settle()
    view = next(v for v in user.window.results.grid.views if "e" in v.figure.x.names)
    assert [view.figure.x.names[place] for place in view.highlights[0].places] == ["e"]
    click(view, view.figure.x.names.index("x"), 0)
    assert session.picked.channels == (3,)


def test_an_artefact_is_found_in_an_image_of_sorted_trials(user):
    data = np.random.default_rng(0).normal(size=(20, 1, 8))
    data[13] += 50
    trials = nw.Trials(data, table={"side": ["a", "b"] * 10}, kind="eeg")
    recipe = nw.Recipe(selection={"rejected_trials": "2"}, decoding={"label": "side"})
    user.session.open(nw.Project(trials, recipe))
    user.tab("Data")
    user.enter("Sort trials", "By their activity", user.window.results.trials_view)
    view = view_of(user, "channel")
    (image,) = view.figure.layers
    click(view, 3, y := image.y[image.values.mean(axis=1).argmax()])
    assert user.session.picked.trials == (13,) and list(view.highlights[0].places) == [y]
    pause(QApplication.doubleClickInterval())
    click(view, 5, y)
    assert user.session.picked == Picked()
