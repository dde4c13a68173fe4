"""Sorting, searching and filtering tables of 100,000 rows in the window, until they are redrawn.

Each figure is the slowest of three tries, with the target at 200 ms.
"""

import os
import tempfile
import time

import numpy as np

import neuroweft as nw
from neuroweft_app.launch import create_application
from tests.app.sheet_user import SheetUser
from tests.app.user import User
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


def measured(user, side, prepare):
    """The seconds on the clock, and those of the window's own thread. Nothing is cached."""
    label = "kind" if side == "trial" else None
    user.session.open(nw.Project(recording(side), nw.Recipe(decoding={"label": label})))
    act = prepare(sheet := SheetUser(user, side))
    user.settle()
    clock, own = time.perf_counter(), time.thread_time()
    act()
    sheet.panel.repaint()
    return time.perf_counter() - clock, time.thread_time() - own


def main():
    with tempfile.TemporaryDirectory() as folder:
        os.environ["NEUROWEFT_HOME"] = folder
        create_application()
        user = User()
        row("ms", "Trials, clock", "Trials, CPU", "Channels, clock", "Channels, CPU")
        for name, prepare in ACTIONS.items():
            tries = [[measured(user, s, prepare) for s in ("trial", "channel")] for _ in range(3)]
            row(name, *np.round(1000 * np.max(tries, axis=0).ravel()).astype(int))
        user.leave()


if __name__ == "__main__":
    main()
