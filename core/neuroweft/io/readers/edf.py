"""EDF and BDF, with their pauses, each channel's own rate and unit, and their triggers.

MNE's reader closes the pauses, resamples each stretch on its own and takes any unit for volts.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from neuroweft.arrays import Array
from neuroweft.errors import InputError
from neuroweft.io.readers.channel_types import channel_types, described, in_volts, or_eeg, type_in
from neuroweft.io.readers.contents import Contents, Table
from neuroweft.io.readers.edf_records import Records, annotations, open_records
from neuroweft.io.readers.marks import coded_events, pulses, split_marks
from neuroweft.io.readers.pauses import Piece, joined, unbroken
from neuroweft.io.readers.recording import distinct
from neuroweft.io.readers.truncation import holds_only
from neuroweft.tasks import Task
from neuroweft.wording import listed

_LOBES = 8
_TRIGGERS = ("status", "trigger")


def read_edf(path: Path) -> Task[Contents]:
    records = open_records(path)
    channels = records.channels[records.channels["count"] > 0]
    text = channels["label"].isin(("EDF Annotations", "BDF Annotations"))
    coded = channels["label"].str.lower().isin(_TRIGGERS)
    starts, frame = yield from annotations(records, channels[text])
    tables, invalid = split_marks("annotations", frame, "event")
    if (signals := channels[~text & ~coded]).empty:
        return Contents(tables=tables, unreadable={"signal": "It holds annotations alone."})
    if not records.seconds > 0:
        raise InputError("Its header gives its records no duration. Export it again.")
    for name, row in zip(distinct(["triggers"] * coded.sum()), channels.index[coded], strict=True):
        tables += yield from _triggers(name, records, channels.loc[[row]], starts)
    most = int(signals["count"].max())
    rate, read = most / records.seconds, _reader(records, signals)
    runs = unbroken(starts, np.full(len(starts), most), rate)
    pieces = [Piece(starts[a], (b - a) * most, partial(read, a, b)) for a, b in runs]
    signal = joined(pieces, rate, invalid, **_described(signals, records.seconds))
    notes, problems = [], {}
    if len(slower := signals["label"][signals["count"] < most]):
        notes.append(f"Slower channels were interpolated to {rate:g} Hz: {listed(slower, most=6)}.")
    if len(starts) < records.stated:
        sign = f" of the {records.stated * records.seconds:g} s that it states"
        problems = holds_only(len(starts) * records.seconds, sign)
    return Contents({"signal": signal}, tables, unreadable=problems, notes=notes)


def _described(signals: pd.DataFrame, seconds: float) -> dict[str, Any]:
    names, units = distinct(list(signals["label"])), list(signals["unit"])
    told = zip(channel_types(names, units), signals["transducer"], strict=True)
    table = pd.DataFrame(
        {
            "type": or_eeg([kind or type_in(sensor) for kind, sensor in told], names),
            "unit": ["V" if in_volts(unit) else unit for unit in units],
            "quality": "good",
        }
    )
    if signals["count"].nunique() > 1:
        table["recorded at (Hz)"] = signals["count"].to_numpy() / seconds
    return described(names, table)


def _calibration(rows: pd.DataFrame) -> tuple[Array, Array]:
    """(channel, 1) gains and offsets. A range that the header leaves empty counts as one."""
    real, stored = (rows[f"{kind}high"] - rows[f"{kind}low"] for kind in ("", "stored "))
    gain = real.replace(0, 1) / stored.replace(0, 1)
    offset = rows["low"] - rows["stored low"] * gain
    return gain.to_numpy()[:, None], offset.to_numpy()[:, None]


def _samples(records: Records, rows: pd.DataFrame, start: int, stop: int) -> Array:
    count = int(rows["count"].iloc[0])
    stored = records.stored(rows, start // count, -(-stop // count))
    return stored[:, start % count :][:, : stop - start]


def _reader(records: Records, signals: pd.DataFrame) -> Callable[[int, int, int, int], Array]:
    """Reads, of the records from one up to another, the samples from one up to another."""
    most = int(signals["count"].max())
    groups = list(signals.reset_index(drop=True).groupby("count"))
    volts = np.array([[in_volts(unit) or 1.0] for unit in signals["unit"]])
    gain, offset = (each * volts for each in _calibration(signals))

    def read(first: int, last: int, start: int, stop: int) -> Array:
        values = np.empty((len(signals), stop - start))
        for count, rows in groups:
            if count == most:
                stored = _samples(records, rows, first * most + start, first * most + stop)
            else:
                places = np.arange(start, stop) * count / most + first * count
                stored = _interpolated(records, rows, places, first * count, last * count)
            values[rows.index] = stored
        values *= gain
        values += offset
        return values

    return read


def _interpolated(
    records: Records, rows: pd.DataFrame, places: Array, first: int, last: int
) -> Array:
    """By a Lanczos window on the samples around each place, so that any stretch gives the same."""
    below = places.astype(np.intp)
    start, stop = max(first, below[0] - _LOBES), min(last, below[-1] + _LOBES + 1)
    stored = _samples(records, rows, start, stop)
    total, weights = np.zeros((len(rows), len(places))), np.zeros(len(places))
    lags, which = np.unique((places - below).round(6), return_inverse=True)
    for step in range(1 - _LOBES, _LOBES + 1):
        weight = (np.sinc(lags - step) * np.sinc((lags - step) / _LOBES))[which]
        total += weight * stored[:, np.clip(below + step, start, stop - 1) - start]
        weights += weight
    return total / weights


def _triggers(name: str, records: Records, row: pd.DataFrame, starts: Array) -> Task[list[Table]]:
    count, (gain, offset) = int(row["count"].iloc[0]), _calibration(row)

    def codes(start: int, stop: int) -> Array:
        stored = _samples(records, row, start, stop)
        # In BDF the higher bits are the amplifier's status.
        return stored & 0xFFFF if records.width == 3 else stored * gain + offset

    found = yield from pulses(codes, len(starts) * count)
    record, within = np.divmod(found["sample"].to_numpy(), count)
    return coded_events(name, starts[record] + within * records.seconds / count, found["event"])
