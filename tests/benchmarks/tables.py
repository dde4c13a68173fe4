"""Sorting, searching and filtering tables of 100,000 rows in the window, until they are redrawn.

Each figure is the slowest of three tries, with the target at 200 ms.
"""

import os
import tempfile
import time

import numpy as np

import neuroweft as nw
from neuroweft_app.job import Job
from neuroweft_app.launch import create_application
from tests.app.sheet_user import SheetUser
from tests.app.user import User, wait_until
from tests.benchmarks.timing import row

ROWS = 100_000


def recording(side):
    rng = np.random.default_rng(0)
    shape = (ROWS, 8, 10) if side == "trial" else (8, ROWS, 10)
    columns = {
        "kind": rng.choice(["left", "right", "up", "down"], ROWS),
        "level": rng.random(ROWS),
        "tag": [f"tag {number}" for number in rng.permutation(ROWS)],
    }
    tables = {"table": columns} if side == "trial" else {"channel_table": columns}
    data, times = rng.poisson(0.5, shape).astype(np.float32), np.arange(10) / 100
    return nw.Trials(data, times, **tables, kind="spikes", unit="spikes per bin")


def filtering(sheet, column, **entries):
    sheet.click("Filter")
    sheet.choose("Column", column)
    for way, text in entries.items():
        sheet.tick_value(text) if way == "value" else sheet.choose("At least", text)
    return sheet.dialog.ok.click


def rejecting(sheet):
    sheet.sort("level")
    sheet.select(0, ROWS // 2, "level")
    return lambda: sheet.user.click("Reject", sheet.panel)


ACTIONS = {
    "Sort by numbers": lambda sheet: lambda: sheet.sort("level"),
    "Sort by a computed column": lambda sheet: lambda: sheet.sort("firing rate"),
    "Sort by classes": lambda sheet: lambda: sheet.sort("kind"),
    "Sort by 100,000 different texts": lambda sheet: lambda: sheet.sort("tag"),
    "Search": lambda sheet: lambda: sheet.panel.search.setText("left"),
    "Select all": lambda sheet: lambda: sheet.press("a"),
    "Filter by class": lambda sheet: filtering(sheet, "kind", value="left"),
    "Filter by range": lambda sheet: filtering(sheet, "level", low="0.5"),
    "Filter by firing rate": lambda sheet: filtering(sheet, "firing rate", low="50"),
    "Reject 50,000 scattered rows": rejecting,
}


def measured(sheet, prepare):
    """The seconds on the clock, and those of the window's own thread."""
    session = sheet.user.session
    session.undo_stack.setIndex(0)
    sheet.panel.search.clear()
    sheet.sort(sheet.sheet.columns[0].name)
    sheet.sheet.show([], np.empty(0, bool))
    session.tables_changed.emit()  # new columns, which have not been sorted before
    act = prepare(sheet)
    for job in session.findChildren(Job):  # the design check of so many trials takes its time
        job.stop(wait=True)
    sheet.user.settle()
    clock, own = time.perf_counter(), time.thread_time()
    act()
    sheet.panel.repaint()
    return time.perf_counter() - clock, time.thread_time() - own


def main():
    with tempfile.TemporaryDirectory() as folder:
        os.environ["NEUROWEFT_HOME"] = folder
        create_application()
        user = User()
        row("Table", "Action", "Clock (ms)", "CPU (ms)")
        for side, label in (("trial", "kind"), ("channel", None)):
            user.session.open(nw.Project(recording(side), nw.Recipe(decoding={"label": label})))
            wait_until(lambda: user.session.digest is not None)
            sheet = SheetUser(user, side, settle=False)
            for name, prepare in ACTIONS.items():
                slowest = np.max([measured(sheet, prepare) for _ in range(3)], axis=0)
                row(f"{side.title()}s", name, *np.round(1000 * slowest).astype(int))
        user.leave()


if __name__ == "__main__":
    main()
