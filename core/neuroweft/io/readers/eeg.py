"""FIF, BrainVision, GDF, Neuroscan CNT and EGI, through MNE."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import mne
import numpy as np
import pandas as pd

from neuroweft.arrays import Array
from neuroweft.chunks import slices
from neuroweft.data.mne_objects import event_columns, signal_channels
from neuroweft.errors import InputError
from neuroweft.io.readers import gdf
from neuroweft.io.readers.channel_types import channel_types, described, in_volts, or_eeg
from neuroweft.io.readers.companions import mne_events_of
from neuroweft.io.readers.contents import Contents, Table
from neuroweft.io.readers.faults import damaged, guarded
from neuroweft.io.readers.fif_tags import blocks_in
from neuroweft.io.readers.limits import VALUES_PER_STEP, check_size, check_trials
from neuroweft.io.readers.marks import coded_events, pulses, split_marks
from neuroweft.io.readers.recording import ACQUIRED, Continuous, Epochs
from neuroweft.io.readers.truncation import brainvision_loss
from neuroweft.io.readers.watching import aside
from neuroweft.tasks import Progress, Task
from neuroweft.wording import listed

_RAW_BLOCKS, _EPOCH_BLOCKS, _EVENT_BLOCK, _AVERAGE_BLOCK = {102, 112}, {373, 122}, 361, 104
_SHIELDED_BLOCK = 119
_QUIET = {"verbose": "error"}


def read_fif(path: Path) -> Task[Contents]:
    blocks = yield from blocks_in(path)
    if blocks & _EPOCH_BLOCKS:
        epochs = yield from aside(partial(mne.read_epochs, path, False, False, **_QUIET))
        notes = _project(epochs)
        return Contents({"epochs": (yield from _epochs(epochs))}, notes=notes)
    if not blocks & _RAW_BLOCKS:
        return (yield from _without_recording(path, blocks))
    raw = yield from _opened(mne.io.read_raw_fif, path)
    notes, listed_events = _project(raw), []
    if beside := mne_events_of(path):
        try:
            frame = yield from _event_list(beside)
        except Exception as error:
            raise damaged(beside, error) from error
        onsets = (frame[ACQUIRED] - raw.first_samp) / raw.info["sfreq"]
        listed_events = coded_events("events", onsets, frame["event"])
        notes.append("Events were read from the MNE event file beside the recording.")
    # MNE takes any mark that starts with "bad" for one, but of a moment it may name a condition.
    frame = _annotations(raw)
    bad = (frame["event"].str.lower().str.startswith("bad") & (frame["duration"] > 0)).to_numpy()
    tables, invalid = split_marks("annotations", frame, "event", bad)
    tables = [*listed_events, *tables, *(yield from _triggers(raw))]
    return Contents({"signal": _signal(raw, path, invalid)}, tables, notes=notes)


def read_mne_events(path: Path) -> Task[Contents]:
    table = Table("events", (yield from _event_list(path)), (ACQUIRED,), "event")
    alone = "It holds events alone. Open their recording, and choose it as the second file."
    return Contents(tables=[table], unreadable={"signal": alone})


def read_brainvision(path: Path) -> Task[Contents]:
    raw = yield from _opened(mne.io.read_raw_brainvision, path)
    frame = _annotations(raw)
    frame.loc[frame["event"].str.startswith("New Segment"), "duration"] = 0.0
    return replace(_annotated(raw, path, frame), unreadable=brainvision_loss(raw, path))


def read_cnt(path: Path) -> Task[Contents]:
    with path.open("rb") as file:
        if file.read(4) in (b"RIFF", b"RF64"):
            raise InputError("It is ANT Neuro's CNT, not Neuroscan's. Export it as BrainVision.")
    try:
        raw = yield from _opened(mne.io.read_raw_cnt, path)
    except RuntimeError as error:
        if not re.search("bytes per sample|larger than 2Gb", str(error)):
            raise
        raise InputError(
            "Its header does not tell whether its samples have 16 or 32 bits. Export it as EDF."
        ) from error
    return _annotated(raw, path, _annotations(raw))


def read_egi(path: Path) -> Task[Contents]:
    """Its trigger channels only repeat the annotations, which mark each sample of a long event."""
    raw = yield from _opened(mne.io.read_raw_egi, path)
    frame = _annotations(raw)
    held = frame.groupby("event")["onset"].diff() * raw.info["sfreq"] < 1.5
    return _annotated(raw, path, frame[~held])


def read_gdf(path: Path) -> Task[Contents]:
    raw = yield from _opened(mne.io.read_raw_gdf, path)
    header = raw._raw_extras[0]
    if len(set(header["n_samps"])) > 1:  # MNE would resample each stretch on its own
        check_size((len(raw.ch_names), raw.n_times), "It", "Export it with one sampling rate.")
        yield from aside(partial(raw.load_data, **_QUIET))
    picks, _ = signal_channels(raw)
    units = np.array(gdf.stated_units(path, len(raw.ch_names)))[picks].tolist()
    gains = np.array([in_volts(unit) or 1.0 for unit in units]) / header["units"][picks]
    tables, invalid = gdf.marks(path, raw)
    signal = _signal(raw, path, invalid, ["V" if in_volts(unit) else unit for unit in units])
    scaled = replace(signal, read=lambda start, stop: signal.read(start, stop) * gains[:, None])
    return Contents({"signal": scaled}, [*tables, *(yield from _triggers(raw))])


def _opened(read: Callable[..., Any], path: Path) -> Task[Any]:
    return aside(partial(read, path, **_QUIET))


def _without_recording(path: Path, blocks: set[int]) -> Task[Contents]:
    if _EVENT_BLOCK in blocks:
        return (yield from read_mne_events(path))
    if _SHIELDED_BLOCK in blocks:
        raise InputError("It was recorded with active shielding. Run MaxFilter on it first.")
    held = "averages" if _AVERAGE_BLOCK in blocks else "no recording"
    raise InputError(f"It holds {held}. Open the file with the raw signals or the epochs.")


def _event_list(path: Path) -> Task[pd.DataFrame]:
    """A row with the code 0 is no event, but the start of the recording or the end of a pulse."""
    if path.suffix.lower() == ".fif":
        yield from blocks_in(path)
    rows = mne.read_events(path, **_QUIET)
    return pd.DataFrame(rows[rows[:, 2] != 0][:, [0, 2]], columns=[ACQUIRED, "event"])


def _project(recording: Any) -> list[str]:
    """Apply the projectors that wait in the file, as MNE does when it cuts or reads epochs."""
    if not (projectors := recording.info["projs"]):
        return []
    names = listed([each["desc"] for each in projectors], most=4)
    if all(each["active"] for each in projectors):
        return [f"The file's projectors had been applied before it was saved: {names}."]
    recording.apply_proj(**_QUIET)
    return [f"The file's projectors were applied, as MNE applies them to epochs: {names}."]


def _described(recording: Any, units: list[str] | None = None) -> tuple[list[int], dict[str, Any]]:
    """MNE calls a channel EEG wherever it knows no better, so then its name and unit decide."""
    picks, known = signal_channels(recording)
    names, table = known["channels"], known["channel_table"]
    if units is not None:
        table["unit"] = units
    told = zip(table["type"], channel_types(names, table["unit"]), strict=True)
    table["type"] = or_eeg([named if kind == "eeg" else kind for kind, named in told], names)
    return picks, described(names, table)


def _annotated(raw: Any, path: Path, frame: pd.DataFrame) -> Contents:
    tables, invalid = split_marks("annotations", frame, "event")
    return Contents({"signal": _signal(raw, path, invalid)}, tables)


def _signal(raw: Any, path: Path, invalid: Array, units: list[str] | None = None) -> Continuous:
    picks, known = _described(raw, units)
    return Continuous(
        read=guarded(path, partial(raw.get_data, picks, **_QUIET)),
        length=int(raw.n_times),
        rate=raw.info["sfreq"],
        first_sample=int(raw.first_samp),
        invalid=invalid,
        **known,
    )


def _epochs(epochs: Any) -> Task[Epochs]:
    picks, known = _described(epochs)
    shape = len(epochs.events), len(picks), len(epochs.times)
    check_trials(shape)
    values = np.empty(shape)
    for part in slices(len(values), VALUES_PER_STEP / values[0].size):
        values[part] = epochs.get_data(picks, item=part, **_QUIET)
        yield Progress(part.start / len(values))
    return Epochs(values=values, table=event_columns(epochs), times=epochs.times, **known)


def _annotations(raw: Any) -> pd.DataFrame:
    marks = raw.annotations
    frame = pd.DataFrame(
        {
            "onset": marks.onset - raw.first_time,
            "event": pd.Series(list(marks.description), dtype=str),
            "duration": marks.duration,
        }
    )
    for name, column in pd.DataFrame(map(dict, getattr(marks, "extras", ()))).items():
        frame[f"{name} (2)" if name in frame else name] = column
    return frame


def _triggers(raw: Any) -> Task[list[Table]]:
    """Of the channel that sums all trigger lines, or else of each line."""
    types = zip(raw.ch_names, raw.get_channel_types(), strict=True)
    if not (lines := [name for name, kind in types if kind == "stim"]):
        return []
    lines = [name for name in ("STI101", "STI 014") if name in lines][:1] or lines
    read, step = partial(raw.get_data, lines, **_QUIET), 4 * VALUES_PER_STEP // len(raw.ch_names)
    found = yield from pulses(lambda start, stop: np.abs(read(start, stop)), raw.n_times, step)
    tables = []
    for index, (row, own) in enumerate(found.groupby("row")):
        name = lines[row] if index else "triggers"
        tables += coded_events(name, own["sample"] / raw.info["sfreq"], own["event"])
    return tables
