"""Start the application."""

import logging
import signal
import sys
from collections.abc import Sequence
from importlib.resources import files
from logging.handlers import RotatingFileHandler
from types import TracebackType

from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QFileOpenEvent, QIcon
from PySide6.QtWidgets import QApplication

from neuroweft import __version__
from neuroweft.threads import leave_cores_free
from neuroweft_app.messages import explain
from neuroweft_app.preferences import log_file
from neuroweft_app.window import MainWindow


class _FinderOpenings(QObject):
    """macOS hands over a double-clicked file as an event, not as an argument."""

    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window = window

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent):
            self._window.opening.open_paths([event.file()])
        return False


def create_application() -> QApplication:
    app = QApplication.instance() or QApplication(sys.argv[:1])
    assert isinstance(app, QApplication)
    app.setOrganizationName("Neuroweft")
    app.setApplicationName("Neuroweft")
    app.setApplicationVersion(__version__)
    app.setDesktopFileName("neuroweft")
    app.setWindowIcon(QIcon(str(files("neuroweft_resources") / "icon.svg")))
    leave_cores_free(1)
    # Painting takes the interpreter's lock hundreds of times, and waits this long for each.
    # Windows waits in whole milliseconds, and would spin on less.
    sys.setswitchinterval(0.001 if sys.platform == "win32" else 0.0002)
    return app


def open_window(paths: Sequence[str]) -> int:
    app = create_application()
    handler = RotatingFileHandler(log_file(), maxBytes=2**20, backupCount=1, encoding="utf-8")
    logging.basicConfig(format="%(asctime)s %(name)s: %(message)s", handlers=[handler])
    logging.captureWarnings(True)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    window = MainWindow()

    def report(kind: type[BaseException], error: BaseException, _: TracebackType | None) -> None:
        logging.getLogger(__name__).error("Unhandled %s", kind.__name__, exc_info=error)
        window.show_error(explain(error))

    sys.excepthook = report
    if sys.platform == "darwin":
        app.installEventFilter(_FinderOpenings(window))
    window.show()
    window.opening.open_paths(paths)
    return app.exec()
