from PySide6.QtCore import Qt

from neuroweft_app.importing.dialog import ImportDialog


class Visitor:
    """Uses a dialog by its controls alone."""

    def __init__(self, qtbot, path, settings=None):
        self.qtbot, self.dialog = qtbot, ImportDialog([str(path)], None, settings)
        qtbot.addWidget(self.dialog)
        self.dialog.show()
        self.rows = self.dialog.form.rows

    def wait(self):
        self.qtbot.waitUntil(lambda: not self.dialog.job.busy, timeout=60_000)
        return self

    def choose(self, name, start):
        box = self.dialog.files if name == "files" else self.wait().rows[name].editor.box
        index = box.findText(start, Qt.MatchFlag.MatchContains)
        assert index >= 0
        box.setCurrentIndex(index)
        box.activated.emit(index)
        return self.wait()

    def type(self, name, text):
        line = self.wait().rows[name].editor.line
        line.selectAll()
        self.qtbot.keyClicks(line, text)
        self.qtbot.keyClick(line, Qt.Key.Key_Return)
        return self

    def give(self, item, role):
        box = self.wait().dialog.tree.box(item)
        index = box.findText(role)
        assert index >= 0
        box.activated.emit(index)
        return self.wait()

    def marked(self):
        rows = {name for name, row in self.wait().rows.items() if row.title.property("role")}
        return rows | {*self.dialog.tree.asked}

    def imported(self):
        with self.qtbot.waitSignal(self.dialog.accepted, timeout=60_000):
            self.dialog.import_button.click()
        return self.dialog.imported
