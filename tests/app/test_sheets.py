import random

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

import neuroweft as nw
from neuroweft.io.selection.settings import Selection
from tests.app.sheet_user import LEFT, Keys, SheetUser
from tests.stress import sheet_actions

DATA = np.random.default_rng(0).poisson([[0.1], [2], [0.5], [1]], (12, 4, 10))
TRIALS = nw.Trials(
    DATA,
    np.arange(10) * 0.1,
    ["u10", "u9", "u2", "U1"],
    {
        "cue": ["cat", "dog", "car"] * 4,
        "go": [0.5, 0.1, np.nan, 0.9, 0.3, 0.2, 0.8, 0.7, 0.6, 0.4, 1.0, 1.1],
        "move": np.arange(12) + 2.0,
        "licks": [0] * 12,
    },
    channel_table={"area": ["V1", "M1", "V1", "M1"]},
    kind="spikes",
    unit="spikes per bin",
)


@pytest.fixture
def session(user):
    user.session.open(nw.Project(TRIALS, nw.Recipe(decoding={"label": "cue"})))
    return user.session


def test_sorting_and_searching_change_only_the_view(user, session):
    trials = SheetUser(user, "trial")
    trials.sort("go")
    assert trials.shown("Trial") == list(map(str, [2, 6, 5, 10, 1, 9, 8, 7, 4, 11, 12, 3]))
    trials.sort("go")
    assert trials.shown("go")[:2] + trials.shown("go")[-1:] == ["1.1", "1", ""]
    QTest.keyClicks(trials.panel.search, "CA")
    assert trials.shown("cue") == ["car", "cat", "cat", "car", "cat", "cat", "car", "car"]
    QTest.keyClicks(trials.panel.search, " 0.9")
    assert trials.shown("Trial") == ["4"]
    channels = SheetUser(user, "channel")
    channels.sort("Channel")
    assert channels.shown("Channel") == ["U1", "u2", "u9", "u10"]
    rates = list(map(float, channels.shown("firing rate")))
    assert rates == pytest.approx(DATA.mean(axis=(0, 2))[[3, 2, 1, 0]] * 10, rel=1e-3)
    assert session.analysed is TRIALS and not session.modified


def test_rows_are_rejected_as_they_are_shown(user, session):
    trials = SheetUser(user, "trial")
    trials.sort("go")
    trials.select(0, 2, "cue")
    trials.point(4, "cue", Keys.ControlModifier)
    trials.click("Reject")
    assert session.recipe.selection.rejected_trials == "1-2, 5-6"
    trials.tick(0)
    trials.tick(11)
    assert session.recipe.selection.rejected_trials == "1, 3, 5-6"
    trials.panel.only_used.click()
    assert trials.sheet.rowCount() == len(session.analysed) == 8
    trials.press("a")
    trials.click("Reject")
    assert "No trial" in trials.problem and len(session.analysed) == 8
    trials.click("Remove")
    assert session.analysed is TRIALS and not trials.problem


def test_typing_and_pasting_follow_the_order_shown_and_are_undone(user, session):
    trials = SheetUser(user, "trial")
    trials.sort("go")
    trials.select(0, 1, "cue")
    trials.type("cow")
    assert list(session.analysed.table["cue"][[1, 5, 4]]) == ["cow", "cow", "dog"]
    trials.point(10, "move")
    trials.paste("7.5\t1\r\n\t2\r\n")
    np.testing.assert_array_equal(session.analysed.table.iloc[[11, 2], 2:], [[7.5, 1], [np.nan, 2]])
    trials.paste("1\n2\n3\n")
    assert "room for 2" in trials.problem
    trials.select(0, 1, "go")
    trials.press("c")
    assert QApplication.clipboard().text() == "0.1\n0.2\n"
    user.menu("Undo")
    user.menu("Undo")
    assert session.recipe.selection == Selection() and "cow" not in trials.shown("cue")


def test_channels_are_renamed_and_given_columns_from_a_spreadsheet(user, session):
    channels = SheetUser(user, "channel")
    channels.point(0, "Channel")
    channels.type("u9")
    assert "Several channels" in channels.problem
    channels.type("first")
    QApplication.clipboard().setText("unit\tdepth\tlayer\nu2\t300\tIV\nfirst\t100\tII\n")
    channels.click("Add columns")
    channels.choose("Add", "The columns copied")
    channels.click("Add")
    channels.click("Filter")
    channels.choose("Column", "depth")
    channels.choose("Keep", "A range")
    channels.choose("At most", "300")
    QTest.keyClick(channels.dialog, Qt.Key.Key_Return)
    assert session.analysed.channels == ["first", "u2"]
    assert list(session.analysed.channel_table["layer"]) == ["II", "IV"]


def test_a_filter_follows_its_classes_when_they_are_renamed(user, session):
    trials = SheetUser(user, "trial")
    trials.click("Filter")
    trials.tick_value("cat")
    trials.tick_value("dog")
    trials.click("Keep these")
    trials.click("Rename classes")
    trials.dialog.classes.table.item(1, 1).setText("feline")
    trials.click("Rename")
    assert list(session.analysed.table["cue"]) == ["feline", "dog"] * 4
    trials.tick(2)
    assert "filter still" in trials.problem
    trials.click("Remove: Classes")
    assert "build on this one" in trials.problem


@pytest.mark.parametrize(
    ("entries", "first"),
    [
        ({"From": "go", "Above": "0.3"}, ["yes", "no"]),
        ({"From": "go", "Take": "Its sign"}, [1, 1]),
        ({"From": "move", "Take": "A split", "Within": "Each cue"}, ["low", "low"]),
        ({"Take": "Each combination", "Other column": "licks"}, ["cat × 0", "dog × 0"]),
        ({"From": "move", "Take": "The difference", "Other column": "go"}, [1.5, 2.9]),
        ({"From": "move", "Take": "The previous"}, [pytest.approx(np.nan, nan_ok=True), 2]),
        ({}, ["cat + dog", "cat + dog"]),
    ],
)
def test_a_label_is_derived_by_clicks(user, session, entries, first):
    trials = SheetUser(user, "trial")
    trials.click("Derive a label")
    for title, text in entries.items():
        trials.choose(title, text)
    if not entries:
        table = trials.dialog.classes.table
        for row, keys in ((1, Keys.NoModifier), (2, Keys.ShiftModifier)):
            cell = table.visualItemRect(table.item(row, 0))
            QTest.mouseClick(table.viewport(), LEFT, keys, cell.center())
        trials.click("Merge")
    trials.click("Derive")
    label = session.recipe.decoding.label
    assert label not in TRIALS.table and list(session.analysed.table[label][:2]) == first
    session.edit_recipe(session.recipe.changed(for_each=label))
    trials.click("Remove")
    assert (session.recipe.decoding.label, session.recipe.for_each.column) == ("cue", None)


def test_no_label_is_made_from_the_data(user, session):
    trials = SheetUser(user, "trial")
    trials.click("Derive a label")
    assert trials.dialog.source.count() == len(TRIALS.table.columns)
    trials.dialog.reject()
    trials.select(0, 11, "firing rate")
    trials.press("c")
    trials.point(0, "move")
    trials.press("v")
    assert "very data" in trials.problem
    trials.sort("firing rate")
    trials.select(0, 5, "cue")
    trials.type("quiet")
    QTest.keyClick(trials.table, Qt.Key.Key_Delete)
    assert "very data" in trials.problem
    trials.panel.search.setText("dog")
    trials.select(0, 1, "cue")
    trials.click("Reject")
    assert "all classes alike" in trials.problem and session.analysed is TRIALS


@pytest.mark.slow
def test_random_actions(user, session):
    rng = random.Random(0)
    for _ in range(150):
        sheet_actions.act(user, rng)
    assert session.undo_stack.count() > 15 and not user.error
    session.undo_stack.setIndex(0)
    assert session.analysed is TRIALS


def test_a_column_widens_to_what_is_typed(user, session):
    trials = SheetUser(user, "trial")
    trials.point(0, "cue")
    trials.type("a rather large elephant")
    needed = trials.table.fontMetrics().horizontalAdvance("a rather large elephant")
    assert trials.table.columnWidth(trials.place("cue")) > needed


def test_a_paste_that_is_too_wide_changes_nothing(user, session):
    trials = SheetUser(user, "trial")
    trials.point(0, "cue")
    trials.paste("\t".join("x" * 20))
    assert "20 columns" in trials.problem
    assert session.recipe.selection == Selection()
