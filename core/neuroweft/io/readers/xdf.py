"""Lab Streaming Layer's XDF, through pyxdf, which sets all streams on the recorder's clock."""

import logging
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
import pyxdf

from neuroweft.io.readers.channel_types import (
    channel_types,
    described,
    in_volts,
    or_eeg,
    type_in,
)
from neuroweft.io.readers.contents import Contents, Table
from neuroweft.io.readers.recording import Continuous, distinct, float_type, numbered, unalike
from neuroweft.io.readers.watching import watched
from neuroweft.tasks import Progress, Task
from neuroweft.wording import listed

_SAMPLES = 3
_CHUNKS_PER_STEP = 5000
# pyxdf would spread a gap of up to 500 samples over all its stream, and so shift every trial.
_GAPS = {"jitter_break_threshold_seconds": 0.5, "jitter_break_threshold_samples": 5}

logging.getLogger("pyxdf").addHandler(logging.NullHandler())


def read_xdf(path: Path) -> Task[Contents]:
    size, sound = path.stat().st_size, (yield from _sound_bytes(path))
    streams, _ = yield from watched(path, partial(pyxdf.load_xdf, **_GAPS), sound)
    names = unalike([_text(each["info"], "name") or "stream" for each in streams])
    signals, tables, empty, problems = {}, [], [], {}
    for name, stream in zip(names, streams, strict=True):
        if not (count := len(stream["time_stamps"])):
            empty.append(name)
        elif _holds_markers(stream["info"]):
            tables.append(_markers(name, stream))
        elif count > 1:
            signals[name] = _signal(stream)
        stated = _text((stream.get("footer") or {}).get("info"), "sample_count")
        if stated.isdigit() and count < int(stated) - 1:
            problems[name] = f"“{name}” holds {count:,} of the {int(stated):,} samples it states."
    if sound < size:
        problems["end"] = (
            f"The file is damaged or cut short: only its first {sound / size:.0%} could be read."
        )
    notes = [f"Streams without samples were left out: {listed(empty)}."] if empty else []
    if any(len(each["info"].get("clock_segments", ())) > 1 for each in streams):
        notes.append("A computer's clock was reset, and each stretch was synchronised on its own.")
    likeliest = sorted(signals, key=lambda n: (signals[n].kind == "other", -_size(signals[n])))
    return Contents({n: signals[n] for n in likeliest}, tables, unreadable=problems, notes=notes)


def _size(signal: Continuous) -> int:
    return signal.length * len(signal.channels)


def _sound_bytes(path: Path) -> Task[int]:
    """Where the whole chunks end. Past that, pyxdf would repeat samples or exhaust the memory."""
    size, chunks = path.stat().st_size, 0
    with path.open("rb") as file:
        if file.read(4) != b"XDF:":
            raise ValueError("no XDF header")
        while (at := file.tell()) < size:
            length = _count(file)
            end = file.tell() + length
            if length < 2 or end > size:
                return at
            tag = int.from_bytes(file.read(6)[:2], "little")
            if tag == _SAMPLES and not 0 <= _count(file) < length:
                return at
            file.seek(end)
            if not (chunks := chunks + 1) % _CHUNKS_PER_STEP:
                yield Progress(0.0)
    return size


def _count(file: IO[bytes]) -> int:
    width = int.from_bytes(file.read(1))
    return int.from_bytes(file.read(width), "little") if width in (1, 4, 8) else -1


def _first(node: Any, key: str) -> Any:
    return node[key][0] if isinstance(node, dict) and node.get(key) else None


def _text(node: Any, key: str) -> str:
    return value.strip() if isinstance(value := _first(node, key), str) else ""


def _holds_markers(info: Any) -> bool:
    return _text(info, "channel_format") == "string" or not float(_text(info, "nominal_srate"))


def _channel_fields(info: Any, *keys: str) -> list[list[str]]:
    count = int(_text(info, "channel_count"))
    group = _first(_first(info, "desc"), "channels")
    entries = group.get("channel", []) if isinstance(group, dict) else []
    entries = entries if len(entries) == count else [None] * count
    return [[_text(entry, key) for entry in entries] for key in keys]


def _markers(name: str, stream: Any) -> Table:
    (labels,) = _channel_fields(stream["info"], "label")
    columns = distinct(["onset", *(label or "event" for label in labels)])
    frame = pd.DataFrame(stream["time_series"], columns=columns[1:])
    frame.insert(0, "onset", stream["time_stamps"])
    return Table(name, frame, ("onset",), columns[1])


def _signal(stream: Any) -> Continuous:
    info, clock, values = stream["info"], stream["time_stamps"], stream["time_series"]
    labels, units, stated = _channel_fields(info, "label", "unit", "type")
    names = distinct([a or b for a, b in zip(labels, numbered(len(labels)), strict=True)])
    told = zip(channel_types(names, units), stated, strict=True)
    types = [named or type_in(said) or "misc" * bool(said) for named, said in told]
    whole = type_in(_text(info, "type"))
    types = or_eeg(types, names) if whole == "eeg" else [t or whole or "other" for t in types]
    table = pd.DataFrame({"type": types, "unit": ["V" if in_volts(u) else u for u in units]})
    gains = np.array([[in_volts(unit) or 1] for unit in units], float_type(values.dtype))
    resumed = np.array([first for first, _ in info["segments"][1:]], np.intp)
    step = 1 / (info["effective_srate"] or float(_text(info, "nominal_srate")))
    return Continuous(
        read=lambda start, stop: values[start:stop].T * gains,
        length=len(clock),
        clock=clock,
        invalid=np.sort(np.column_stack([clock[resumed - 1] + step, clock[resumed]])),
        named=any(labels),
        **described(names, table),
    )
