"""How long the Recording tab takes to redraw an hour of EEG, and 20 million spikes.

Each zoom is tried at 12 random places. "Redraw" is from the jump until the picture is painted;
"in full" waits also for the samples that close zooms read from the file, and paints again.
"""

import os
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from neuroweft.io.settings import ImportSettings
from neuroweft.loading import load_task
from neuroweft.recipe import Recipe
from neuroweft.tasks import finish
from neuroweft_app.launch import create_application
from tests.app.user import User, pause
from tests.app.viewer import Viewer
from tests.benchmarks.timing import row, timed

SECONDS, RATE, CHANNELS, UNITS, SPIKES = 3600, 1000, 64, 400, 20_000_000
SPANS = 3600, 600, 60, 20, 10, 1, 0.05
EVENTS = np.arange(2.0, SECONDS - 2, 3)


def eeg(folder, rng):
    """BrainVision, whose samples stay on disk."""
    with (folder / "hour.eeg").open("wb") as file:
        for _ in range(SECONDS // 60):
            rng.integers(-300, 300, (60 * RATE, CHANNELS), np.int16).tofile(file)
    channels = "\n".join(f"Ch{n}=E{n},,0.1,µV" for n in range(1, CHANNELS + 1))
    (folder / "hour.vhdr").write_text(
        "Brain Vision Data Exchange Header File Version 1.0\n[Common Infos]\nCodepage=UTF-8\n"
        "DataFile=hour.eeg\nMarkerFile=hour.vmrk\nDataFormat=BINARY\nDataOrientation=MULTIPLEXED\n"
        f"NumberOfChannels={CHANNELS}\nSamplingInterval={10**6 // RATE}\n"
        f"[Binary Infos]\nBinaryFormat=INT_16\n[Channel Infos]\n{channels}\n",
        encoding="utf-8",
    )
    marks = "\n".join(
        f"Mk{n + 1}=Stimulus,S {n % 2 + 1},{t * RATE:.0f},1,0" for n, t in enumerate(EVENTS)
    )
    (folder / "hour.vmrk").write_text(
        "Brain Vision Data Exchange Marker File, Version 1.0\n[Common Infos]\nCodepage=UTF-8\n"
        f"DataFile=hour.eeg\n[Marker Infos]\n{marks}\n"
    )
    return ImportSettings(files=[folder / "hour.vhdr"], preset="eeg")


def spikes(folder, rng):
    (sorting := folder / "sorting").mkdir()
    np.save(sorting / "spike_times.npy", np.sort(rng.integers(0, SECONDS * 30_000, SPIKES)))
    np.save(sorting / "spike_clusters.npy", rng.integers(0, UNITS, SPIKES, np.int32))
    (sorting / "params.py").write_text("sample_rate = 30000.0\n")
    pd.DataFrame({"onset": EVENTS}).to_csv(events := folder / "events.csv", index=False)
    return ImportSettings(
        files=[sorting], table_file=events, event_unit="s", window=(0, 1), bin_width=0.05
    )


def jump(viewer, start, span):
    began, spent = time.perf_counter(), time.process_time()
    viewer.canvas.show_times(start, span)
    viewer.canvas.repaint()
    first = time.process_time() - spent, time.perf_counter() - began
    if not viewer.panel.reader.detailing.busy:
        return *first, first[1]
    while viewer.panel.reader.detailing.busy:
        pause(1)
    viewer.canvas.repaint()
    return *first, time.perf_counter() - began


def measure(user, name, settings, rng):
    imported = finish(load_task(settings))
    user.tab("Overview")
    user.session.set_trials(imported.trials, Recipe(analysis="fit", data=imported.settings))
    user.settle(600)
    viewer = Viewer(user)
    stage = viewer.panel.controls.stage
    for index in range(stage.count()):
        stage.setCurrentIndex(index)
        stage.activated.emit(index)
        opening, _ = timed(viewer.look)
        for span in SPANS:
            starts = rng.uniform(0, SECONDS - span, 12)
            times = 1000 * np.array([jump(viewer, start, span) for start in starts])
            cells = (f"{np.median(each):.0f} ({each.max():.0f})" for each in times.T)
            row(name, stage.currentText(), opening, viewer.scene.n_rows, f"{span:g}", *cells)


def main():
    with tempfile.TemporaryDirectory() as folder:
        os.environ["NEUROWEFT_HOME"] = folder
        create_application()
        user, rng = User(), np.random.default_rng(0)
        times = "Redraw, ms of CPU: median (worst)", "On the clock", "In full"
        row("Recording", "Shown", "Opened in, s", "Rows", "Seconds on screen", *times)
        for name, make in ("64 channels", eeg), ("20 million spikes", spikes):
            measure(user, name, make(Path(folder), rng), rng)
        user.leave()


if __name__ == "__main__":
    main()
