"""Works the Trials and Channels tables with mouse and keyboard."""

from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QLineEdit

from tests.app.user import pause

LEFT, Keys = Qt.MouseButton.LeftButton, Qt.KeyboardModifier


class SheetUser:
    def __init__(self, user, side, settle=True):
        self.user, self.panel = user, user.window.results.sheets[side]
        self.table, self.sheet = self.panel.table, self.panel.sheet
        user.tab(f"{side.title()}s")
        if settle:
            user.settle()

    @property
    def problem(self):
        return self.panel.problem.text()

    @property
    def dialog(self):
        return next((each for each in self.panel.findChildren(QDialog) if each.isVisible()), None)

    def place(self, name):
        return [column.name for column in self.sheet.columns].index(name)

    def shown(self, name):
        cells = (self.sheet.index(row, self.place(name)) for row in range(self.sheet.rowCount()))
        return [cell.data() for cell in cells]

    def click(self, text):
        self.user.click(text, self.dialog or self.panel)
        pause(1)

    def choose(self, title, text):
        self.user.enter(title, text, self.dialog)

    def sort(self, name):
        header, place = self.table.horizontalHeader(), self.place(name)
        self.table.scrollTo(self.sheet.index(0, place))
        x = header.sectionViewportPosition(place) + header.sectionSize(place) // 2
        QTest.mouseClick(header.viewport(), LEFT, pos=QPoint(x, 8))

    def _cell(self, row, place):
        self.table.scrollTo(index := self.sheet.index(row, place))
        return self.table.visualRect(index)

    def point(self, row, name, keys=Keys.NoModifier):
        cell = self._cell(row, self.place(name))
        QTest.mouseClick(self.table.viewport(), LEFT, keys, cell.center() + QPoint(15, 0))

    def select(self, first, last, name):
        self.point(first, name)
        self.point(last, name, Keys.ShiftModifier)

    def tick(self, row):
        cell = self._cell(row, 0)
        QTest.mouseClick(self.table.viewport(), LEFT, pos=QPoint(cell.x() + 9, cell.center().y()))

    def tick_value(self, name):
        values = self.dialog.values
        (item,) = values.findItems(f"{name}  (", Qt.MatchFlag.MatchStartsWith)
        values.scrollToItem(item)
        box = values.visualItemRect(item)
        QTest.mouseClick(values.viewport(), LEFT, pos=QPoint(box.x() + 9, box.center().y()))

    def type(self, text):
        QTest.keyClick(self.table, Qt.Key.Key_F2)
        editors = [each for each in self.table.findChildren(QLineEdit) if each.isVisible()]
        for editor in editors:
            editor.setText(text)
            QTest.keyClick(editor, Qt.Key.Key_Return)
        pause(1)

    def press(self, letter):
        QTest.keyClick(self.table, letter, Keys.ControlModifier)

    def paste(self, text):
        QApplication.clipboard().setText(text)
        self.press("v")
