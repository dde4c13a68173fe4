"""How soon the window is drawn, against a bare PySide6 and pyqtgraph window.

Each start is a new process, timed from outside until its first painting has ended. Run it on a
screen, or under xvfb-run.
"""

import os
import subprocess
import sys
import tempfile
import time

import numpy as np

from tests.benchmarks.timing import row

REPEATS = 7
UNTIL_PAINTED = """
import os, sys, time
from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtWidgets import QApplication

def report():
    heavy = {"scipy", "pandas", "sklearn", "matplotlib"} & set(sys.modules)
    print(time.thread_time(), *heavy, flush=True)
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
    """Until the window is drawn: the seconds, the main thread's CPU, and the heavy libraries."""
    command = [sys.executable, "-c", UNTIL_PAINTED + program]
    compiled = {"PYTHONPYCACHEPREFIX": str(home), "PYTHONDONTWRITEBYTECODE": ""}  # as installed
    environment = os.environ | compiled | {"NEUROWEFT_HOME": str(home)}
    began = time.perf_counter()
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        line = process.stdout.readline()
        seconds = time.perf_counter() - began
    assert line, "the window was never drawn"
    cpu, *heavy = line.split()
    return seconds, float(cpu), heavy


def main():
    with tempfile.TemporaryDirectory() as home:
        rounds = [[start(each, home)[:2] for each in PROGRAMS.values()] for _ in range(1 + REPEATS)]
    medians = np.median(rounds[1:], axis=0)  # the first round compiles, and fills the disk cache
    row("Window", "Time (s)", "CPU (s)", "Ratio of times", "Ratio of CPU")
    row(*["---"] * 5)
    for name, median in zip(PROGRAMS, medians, strict=True):
        row(name, *median, *median / medians[0])


if __name__ == "__main__":
    main()
