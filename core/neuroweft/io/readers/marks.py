"""A recording's marks: events, bad stretches, seams, and the pulses of a trigger channel."""

import re

import numpy as np
import pandas as pd

from neuroweft.arrays import Array
from neuroweft.chunks import slices
from neuroweft.io.readers.contents import Table
from neuroweft.io.readers.limits import ROWS_PER_STEP
from neuroweft.io.readers.recording import Stretch
from neuroweft.tasks import Progress, Task

_BREAK = re.compile(r"BAD|(?i:bad[_ ]|edge[_ ]|boundary|new segment)")


def split_marks(
    name: str, frame: pd.DataFrame, kinds: str, also_bad: Array | bool = False
) -> tuple[list[Table], Array]:
    """The events among marks with an "onset" in seconds, and the rest as ``Channels.invalid``."""
    names = frame.get(kinds, frame["onset"])
    bad = np.array([bool(_BREAK.match(str(kind))) for kind in names], bool) | also_bad
    onsets = frame["onset"].to_numpy(float)[bad]
    lengths = frame["duration"].to_numpy(float)[bad] if "duration" in frame else 0.0
    invalid = np.column_stack([onsets, onsets + np.nan_to_num(lengths)])
    events = frame.loc[~bad].reset_index(drop=True)
    if "duration" in events and not events["duration"].fillna(0).any():
        events = events.drop(columns="duration")
    tables = [Table(name, events, ("onset",), kinds)] if len(events) else []
    return tables, invalid[np.isfinite(onsets)]


def pulses(read: Stretch, length: int, step: int = ROWS_PER_STEP) -> Task[pd.DataFrame]:
    """The "sample", "row" and "event" code at which any channel changes to other than zero."""
    found, last = [np.empty((3, 0), np.int64)], np.zeros((1, 1), np.int64)
    for part in slices(length, step):
        codes = np.nan_to_num(read(part.start, part.stop)).round().astype(np.int64)
        before = np.broadcast_to(last, (len(codes), 1))
        rows, samples = np.nonzero((np.diff(codes, prepend=before) != 0) & (codes != 0))
        found.append(np.array([samples + part.start, rows, codes[rows, samples]]))
        last = codes[:, -1:]
        yield Progress(part.start / length, "Finding triggers")
    frame = pd.DataFrame(np.hstack(found).T, columns=["sample", "row", "event"])
    return frame.sort_values("sample", kind="stable", ignore_index=True)


def coded_events(name: str, onsets: Array, codes: Array) -> list[Table]:
    frame = pd.DataFrame({"onset": np.asarray(onsets), "event": np.asarray(codes)})
    return [Table(name, frame, ("onset",), "event")] if len(frame) else []
