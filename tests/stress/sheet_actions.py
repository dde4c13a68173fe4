"""Random actions in the Trials and Channels tables, and on what they share with the plots."""

import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QComboBox, QLineEdit, QListWidget, QTableWidget

from neuroweft.io.selection.applying import select
from tests.app.sheet_user import LEFT, Keys, SheetUser

_TEXTS = "", "0", "1", "-2.5", "90", "left", "<b>a&b</b>", "nan", "1e999", " ", "direction"


def act(user, rng):
    """One action, if trials are open. It leaves no dialog open, and waits for no run."""
    if user.session.trials is None or not user.window.results.isVisible():
        return
    sheet = SheetUser(user, rng.choice(["trial", "channel"]), settle=False)
    action = rng.choice([_arrange, _cells, _cells, _dialog, _dialog, _button, _plot])
    action(sheet, rng)
    check(user.session, sheet)


def check(session, sheet):
    if not session.selection_problem:
        again = select(session.trials, session.recipe.selection)
        np.testing.assert_array_equal(again.data, session.analysed.data)
        assert again.table.equals(session.analysed.table)
    if sheet.panel.isVisible():
        np.testing.assert_array_equal(sheet.sheet.kept, session.shaped.kept(sheet.panel.side))
    assert all(0 <= row < len(session.trials) for row in session.picked.trials)


def _arrange(sheet, rng):
    sheet.sort(rng.choice(sheet.sheet.columns).name)
    sheet.panel.search.setText(rng.choice(["", "", "", *_TEXTS[:4]]))
    sheet.panel.only_used.setChecked(rng.random() < 0.2)


def _cells(sheet, rng):
    if not (count := sheet.sheet.rowCount()):
        return sheet.panel.search.clear()
    for _ in range(rng.randint(1, 3)):
        keys = rng.choice([Keys.NoModifier, Keys.ShiftModifier, Keys.ControlModifier])
        sheet.point(rng.randrange(count), rng.choice(sheet.sheet.columns).name, keys)
    block = "\n".join("\t".join(rng.choices(_TEXTS, k=rng.randint(1, 2))) for _ in range(3))
    return rng.choice(
        [
            lambda: sheet.type(rng.choice(_TEXTS)),
            lambda: sheet.paste(block),
            lambda: sheet.press(rng.choice("acv")),
            lambda: sheet.tick(rng.randrange(count)),
            lambda: QTest.keyClick(sheet.table, Qt.Key.Key_Delete),
            lambda: _button(sheet, rng),
        ]
    )()


def _visible(parent, kind):
    return [each for each in parent.findChildren(kind) if each.isVisible() and each.isEnabled()]


def _button(sheet, rng):
    words = "Keep only", "Reject", "Use again", "Remove"
    buttons = _visible(sheet.panel, QAbstractButton)
    if buttons := [b for b in buttons if (b.text() or b.accessibleName()).startswith(words)]:
        rng.choice(buttons).click()


def _choose(box, rng):
    if box.count() and box.model().item(index := rng.randrange(box.count())).isEnabled():
        box.setCurrentIndex(index)
        box.activated.emit(index)


def _dialog(sheet, rng):
    buttons = _visible(sheet.panel, QAbstractButton)
    rng.choice([each for each in buttons if each.text().endswith("…")]).click()
    dialog = sheet.dialog
    for box in _visible(dialog, QComboBox):
        _choose(box, rng)
    for line in _visible(dialog, QLineEdit):
        if rng.random() < 0.6:
            QTest.keyClicks(line, rng.choice(_TEXTS))
    for values in _visible(dialog, QListWidget):
        for row in rng.sample(range(values.count()), min(2, values.count())):
            values.item(row).setCheckState(Qt.CheckState.Checked)
    for table in _visible(dialog, QTableWidget):
        if table.rowCount():
            table.item(rng.randrange(table.rowCount()), 1).setText(rng.choice(_TEXTS))
    dialog.ok.click()
    dialog.reject()


def _plot(sheet, rng):
    results = sheet.user.window.results
    sheet.user.tab(rng.choice(["Data", "Data", "Overview", "Modules", "Decoding"]))
    if boxes := _visible(results.trials_view, QComboBox):
        _choose(rng.choice(boxes), rng)
    if views := [view for view in results.grid.views if view.isVisible()]:
        canvas = rng.choice(views).canvas
        place = QPoint(*(rng.randint(1, max(1, n)) for n in (canvas.width(), canvas.height())))
        QTest.mouseClick(canvas.viewport(), LEFT, pos=place)
