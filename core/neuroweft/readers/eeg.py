"""EEGLAB, FIF, EDF, BDF and BrainVision, through MNE."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import mne
import numpy as np
import pandas as pd

from neuroweft.arrays import Array
from neuroweft.readers.contents import Contents, Table
from neuroweft.readers.formats import damaged
from neuroweft.readers.limits import VALUES_PER_STEP, check_trials
from neuroweft.readers.matlab import variables
from neuroweft.readers.recording import Continuous, Epochs
from neuroweft.readers.toolboxes import plain_values
from neuroweft.tasks import Progress, Task

_QUIET = {"verbose": "error"}
_BRAIN = {"eeg", "mag", "grad", "ecog", "seeg", "dbs"}
_VOLTS = {"eeg", "ecog", "seeg", "dbs", "eog", "ecg", "emg"}
_BREAKS = ("bad", "edge", "boundary", "new segment")


def read_eeg(path: Path) -> Task[Contents]:
    yield Progress(0.0)
    suffix = path.suffix.lower()
    if suffix == ".set":
        return (yield from _eeglab(path))
    if suffix == ".fif" and mne.what(path) == "epochs":
        epochs = mne.read_epochs(path, proj=False, preload=False, **_QUIET)
        return Contents({"epochs": (yield from _epochs(epochs, _event_columns(epochs)))})
    raw = mne.io.read_raw(path, **_QUIET)
    tables = [_annotations(raw), _triggers(raw, suffix)]
    return Contents({"signal": _signal(raw, path)}, [t for t in tables if len(t.frame)])


def _described(recording: Any) -> tuple[list[int], dict[str, Any]]:
    """The indices of all but the trigger channels, and what is known of them."""
    types, names = recording.get_channel_types(), recording.ch_names
    picks = [index for index, kind in enumerate(types) if kind != "stim"]
    kinds = {types[index] for index in picks}
    return picks, {
        "channels": [names[index] for index in picks],
        "quality": ["bad" if names[i] in recording.info["bads"] else types[i] for i in picks],
        "kind": "eeg" if kinds & _BRAIN else "emg" if "emg" in kinds else "other",
        "unit": "V" if kinds - {"misc"} and kinds - {"misc"} <= _VOLTS else "",
    }


def _signal(raw: Any, path: Path) -> Continuous:
    picks, described = _described(raw)

    def read(start: int, stop: int) -> Array:
        try:
            return raw.get_data(picks, start, stop, **_QUIET)
        except Exception as error:
            raise damaged(path, error) from error

    return Continuous(read=read, length=int(raw.n_times), rate=raw.info["sfreq"], **described)


def _epochs(epochs: Any, table: pd.DataFrame) -> Task[Epochs]:
    picks, described = _described(epochs)
    shape = len(epochs.events), len(picks), len(epochs.times)
    check_trials(shape)
    values = np.empty(shape)
    step = max(1, VALUES_PER_STEP // values[0].size)
    for start in range(0, len(values), step):
        part = slice(start, start + step)
        values[part] = epochs.get_data(picks, item=part, **_QUIET)
        yield Progress(start / len(values))
    return Epochs(values=values, table=table, times=epochs.times, **described)


def _event_columns(epochs: Any) -> pd.DataFrame:
    names = {code: name for name, code in epochs.event_id.items()}
    table = pd.DataFrame({"event": [names.get(code, str(code)) for code in epochs.events[:, 2]]})
    if epochs.metadata is not None:
        table = table.assign(**{str(n): c.to_numpy() for n, c in epochs.metadata.items()})
    return table


def _annotations(raw: Any) -> Table:
    marks = raw.annotations
    frame = pd.DataFrame({"onset": marks.onset - raw.first_time, "event": list(marks.description)})
    if marks.duration.any():
        frame["duration"] = marks.duration
    frame = frame.join(pd.DataFrame(map(dict, getattr(marks, "extras", ()))), rsuffix=" (2)")
    return _event_table("annotations", frame, "event")


def _triggers(raw: Any, suffix: str) -> Table:
    found = np.empty((0, 3), int)
    if "stim" in raw.get_channel_types():
        mask = 0xFFFF if suffix == ".bdf" else None  # the higher bits are the amplifier's status
        first = raw.ch_names[raw.get_channel_types().index("stim")]
        name = next((n for n in ("STI101", "STI 014") if n in raw.ch_names), first)
        options = {"consecutive": True, "shortest_event": 1, "initial_event": True, "mask": mask}
        found = mne.find_events(raw, name, **options, **_QUIET)
    onsets = (found[:, 0] - raw.first_samp) / raw.info["sfreq"]
    return _event_table("triggers", pd.DataFrame({"onset": onsets, "event": found[:, 2]}), "event")


def _event_table(name: str, frame: pd.DataFrame, kinds: str) -> Table:
    """Breaks in the recording are marked like events, but are no trials."""
    real = [not str(kind).lower().startswith(_BREAKS) for kind in frame[kinds]]
    return Table(name, frame.loc[real].reset_index(drop=True), ("onset",), kinds)


def _eeglab(path: Path) -> Task[Contents]:
    """MNE keeps only an event's type, so the other fields are read from the file itself."""
    fields = yield from variables(path)
    fields = fields.get("EEG", fields)
    events = _eeglab_events(fields.get("event"))
    rate, points = float(fields["srate"].item()), int(fields["pnts"].item())
    n_trials = int(fields["trials"].item())
    if n_trials <= 1:
        signal = _signal(mne.io.read_raw_eeglab(path, **_QUIET), path)
        if events.empty:
            return Contents({"signal": signal})
        events.insert(0, "onset", (events.pop("latency") - 1) / rate)
        return Contents({"signal": signal}, [_event_table("", events, "type")])
    numbered = np.column_stack([np.arange(n_trials) * points, np.zeros((n_trials, 2), int)])
    epochs = mne.read_epochs_eeglab(path, numbered, {"trial": 0}, **_QUIET)
    if not events.empty:  # of the events in an epoch, its own is the one at time zero
        epoch = events.pop("epoch").astype(int) - 1
        lag = (events.pop("latency") - 1 - epoch * points + epochs.tmin * rate).abs()
        events = events.loc[lag.groupby(epoch).idxmin()].set_index(np.unique(epoch))
    table = events.reindex(range(n_trials))
    return Contents({"epochs": (yield from _epochs(epochs, table))})


def _eeglab_events(fields: Any) -> pd.DataFrame:
    if not isinstance(fields, Mapping):
        return pd.DataFrame()
    columns = {n: plain_values(c) for n, c in fields.items() if isinstance(c, np.ndarray)}
    return pd.DataFrame({n: pd.Series(c) for n, c in columns.items()}).dropna(axis=1, how="all")
