"""How soon the window is drawn, against a bare PySide6 and pyqtgraph window.

Each start is a new process, timed from outside until its first painting has ended. Run it on a
screen, or under xvfb-run.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time

from tests.benchmarks.timing import row

REPEATS = 11
UNTIL_PAINTED = """
import os, sys
from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtWidgets import QApplication

def report():
    print(*(name for name in ("scipy", "pandas", "sklearn", "matplotlib") if name in sys.modules))
    sys.stdout.flush()
    os._exit(0)

class Watcher(QObject):
    def eventFilter(self, watched, event):
        if event.type() == QEvent.Type.Paint:
            QTimer.singleShot(0, report)
        return False

def watched_exec(app, real_exec=QApplication.exec):
    app.installEventFilter(Watcher(app))
    return real_exec()

QApplication.exec = watched_exec
"""
PROGRAMS = {
    "Bare PySide6 and pyqtgraph": """
import pyqtgraph
app = QApplication([])
window = pyqtgraph.PlotWidget()
window.plot([1, 3, 2])
window.show()
app.exec()
""",
    "Neuroweft": "from neuroweft_app.cli import main; main()",
}


def start(program, home):
    """The seconds until the window is drawn, and the heavy libraries loaded by then."""
    command = [sys.executable, "-c", UNTIL_PAINTED + program]
    environment = os.environ | {"NEUROWEFT_HOME": str(home)}
    began = time.perf_counter()
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        line = process.stdout.readline()
        seconds = time.perf_counter() - began
    assert line, "the window was never drawn"
    return seconds, line.split()


def main():
    with tempfile.TemporaryDirectory() as home:
        rounds = [[start(each, home)[0] for each in PROGRAMS.values()] for _ in range(1 + REPEATS)]
    times = list(zip(*rounds[1:], strict=True))  # the first round fills the disk cache
    row("Window", "Median (s)", "Fastest (s)", "Ratio of medians")
    row(*["---"] * 4)
    for name, seconds in zip(PROGRAMS, times, strict=True):
        median = statistics.median(seconds)
        row(name, median, min(seconds), median / statistics.median(times[0]))


if __name__ == "__main__":
    main()
