"""The manual, the versions and the log."""

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices, QKeySequence
from PySide6.QtWidgets import QDialog, QWidget

from neuroweft_app.actions import Actions
from neuroweft_app.preferences import log_file
from neuroweft_app.session import Session


class HelpActions(Actions):
    def __init__(self, window: QWidget, session: Session) -> None:
        super().__init__(window, session)
        self.manual = self.action(
            "&Tutorial and Manual",
            self._show_manual,
            QKeySequence.StandardKey.HelpContents,
        )
        self.log = self.action("Open &Log", self._open_log)
        self.about = self.action("&About and Versions", self._show_about)
        self.all = [self.manual, self.log, self.about]

    def _show_manual(self) -> None:
        from neuroweft_app.dialogs.manual import ManualDialog

        _show(ManualDialog(self.window))

    def _show_about(self) -> None:
        from neuroweft_app.dialogs.about import AboutDialog

        _show(AboutDialog(self.window))

    def _open_log(self) -> None:
        log_file().touch()
        QDesktopServices.openUrl(QUrl.fromLocalFile(log_file()))
        self.noted.emit(f"The log is {log_file()}")


def _show(dialog: QDialog) -> None:
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.show()
