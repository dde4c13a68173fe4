"""FIF, EDF, BDF and BrainVision, through MNE."""

import struct
from pathlib import Path
from typing import Any

import mne
import numpy as np
import pandas as pd

from neuroweft.arrays import Array
from neuroweft.chunks import slices
from neuroweft.data.mne_objects import event_columns, signal_channels
from neuroweft.io.readers.contents import Contents, Table, event_table
from neuroweft.io.readers.formats import damaged
from neuroweft.io.readers.limits import VALUES_PER_STEP, check_trials
from neuroweft.io.readers.recording import Continuous, Epochs
from neuroweft.io.readers.truncation import cut_short
from neuroweft.tasks import Progress, Task

_BLOCK_START, _EPOCH_BLOCKS = 104, (373, 122)
_QUIET = {"verbose": "error"}


def read_eeg(path: Path) -> Task[Contents]:
    yield Progress(0.0)
    suffix = path.suffix.lower()
    if suffix == ".fif" and (yield from _holds_epochs(path)):
        epochs = mne.read_epochs(path, proj=False, preload=False, **_QUIET)
        return Contents({"epochs": (yield from _epochs(epochs))})
    raw = mne.io.read_raw(path, **_QUIET)
    tables = [table for table in (_annotations(raw), _triggers(raw, suffix)) if len(table.frame)]
    problems = cut_short(raw, path)
    return Contents({"signal": _signal(raw, path)}, tables, unreadable=problems)


def _holds_epochs(path: Path) -> Task[bool]:
    """Follow a FIF file's chain of tags, which MNE would follow for ever if it led backwards."""
    found, at, size = False, 0, path.stat().st_size
    with path.open("rb") as file:
        while at < size:
            file.seek(at)
            kind, _, length, following = struct.unpack(">iiii", file.read(16))
            end = at + 16 + length
            if not at < end <= size or length < 0 or 0 < following < end or following < -1:
                raise ValueError("its tags do not follow each other")
            found = found or (
                kind == _BLOCK_START and int.from_bytes(file.read(4)) in _EPOCH_BLOCKS
            )
            at = size if following == -1 else following or end
            yield Progress(at / size)
    return found


def _described(recording: Any) -> tuple[list[int], dict[str, Any]]:
    picks, known = signal_channels(recording)
    table = known["channel_table"]
    return picks, known | {"quality": list(table["type"].mask(table["quality"] == "bad", "bad"))}


def _signal(raw: Any, path: Path) -> Continuous:
    picks, described = _described(raw)

    def read(start: int, stop: int) -> Array:
        try:
            return raw.get_data(picks, start, stop, **_QUIET)
        except Exception as error:
            raise damaged(path, error) from error

    return Continuous(read=read, length=int(raw.n_times), rate=raw.info["sfreq"], **described)


def _epochs(epochs: Any) -> Task[Epochs]:
    picks, described = _described(epochs)
    shape = len(epochs.events), len(picks), len(epochs.times)
    check_trials(shape)
    values = np.empty(shape)
    for part in slices(len(values), VALUES_PER_STEP / values[0].size):
        values[part] = epochs.get_data(picks, item=part, **_QUIET)
        yield Progress(part.start / len(values))
    return Epochs(values=values, table=event_columns(epochs), times=epochs.times, **described)


def _annotations(raw: Any) -> Table:
    marks = raw.annotations
    frame = pd.DataFrame({"onset": marks.onset - raw.first_time, "event": list(marks.description)})
    if marks.duration.any():
        frame["duration"] = marks.duration
    for name, column in pd.DataFrame(map(dict, getattr(marks, "extras", ()))).items():
        frame[f"{name} (2)" if name in frame else name] = column
    return event_table("annotations", frame, "event")


def _triggers(raw: Any, suffix: str) -> Table:
    found = np.empty((0, 3), int)
    if "stim" in raw.get_channel_types():
        mask = 0xFFFF if suffix == ".bdf" else None  # the higher bits are the amplifier's status
        first = raw.ch_names[raw.get_channel_types().index("stim")]
        name = next((n for n in ("STI101", "STI 014") if n in raw.ch_names), first)
        options = {"consecutive": True, "shortest_event": 1, "initial_event": True, "mask": mask}
        found = mne.find_events(raw, name, **options, **_QUIET)
    onsets = (found[:, 0] - raw.first_samp) / raw.info["sfreq"]
    return event_table("triggers", pd.DataFrame({"onset": onsets, "event": found[:, 2]}), "event")
