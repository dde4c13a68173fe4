"""What GDF says beyond the samples and codes that MNE takes from it: units and marks."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from neuroweft.arrays import Array
from neuroweft.io.readers.contents import Table
from neuroweft.io.readers.decoding import text_of
from neuroweft.io.readers.marks import split_marks

_UNITS = {0: "", 512: "", 4256: "V", 4274: "mV", 4275: "µV", 4276: "nV", 6048: "°C"}
_ARTEFACTS = range(0x0101, 0x010A)
_CUES = [*range(0x0301, 0x030D), 0x030F]
_TRIAL, _REJECTED, _NEW_SEGMENT, _END_OF = 0x0300, 0x03FF, 0x7FFE, 0x8000


def stated_units(path: Path, count: int) -> list[str]:
    """Version 1 spells them, and version 2 has codes."""
    with path.open("rb") as file:
        spelled = file.read(5) == b"GDF 1"
        file.seek(256 + count * (96 if spelled else 102))
        if spelled:
            return [text_of(file.read(8).partition(b"\0")[0]).strip() for _ in range(count)]
        codes = np.frombuffer(file.read(2 * count), "<u2").tolist()
    return [_UNITS.get(code, f"GDF unit {code}") for code in codes]


def marks(path: Path, raw: Any) -> tuple[list[Table], Array]:
    """BioSig has codes for the classes' cues, artefacts, rejected trials and seams."""
    header = raw._raw_extras[0]
    if not header.get("events"):
        return [], np.empty((0, 2))
    _, places, codes, _, lengths = header["events"]
    rate = _event_rate(path, header) or raw.info["sfreq"]
    order = np.argsort(places, kind="stable")
    onsets, codes, lengths = places[order] / rate, codes[order].astype(int), lengths[order]
    durations = np.where(lengths > 1, lengths / rate, 0.0)
    bad = np.isin(codes & ~_END_OF, [*_ARTEFACTS, _REJECTED, _NEW_SEGMENT])
    for row in np.flatnonzero(bad & (durations == 0) & (codes < _NEW_SEGMENT)):
        endings = [codes[row] | _END_OF, *[_TRIAL] * int(codes[row] == _REJECTED)]
        later = onsets[np.isin(codes, endings) & (onsets > onsets[row])]
        last = raw.times[-1] if codes[row] == _REJECTED else onsets[row]
        durations[row] = later.min(initial=np.inf if len(later) else last) - onsets[row]
    frame = pd.DataFrame({"onset": onsets, "event": codes, "duration": durations})
    tables, invalid = split_marks("events", frame, "event", bad)
    cues, _ = split_marks("cues", frame[np.isin(codes, _CUES)], "event")
    return [*cues, *tables], invalid


def _event_rate(path: Path, header: Any) -> float:
    """The events' own rate, which MNE takes to be the signals'."""
    with path.open("rb") as file:
        file.seek(int(header["data_offset"]) + int(header["n_records"]) * int(header["bytes_tot"]))
        head = file.read(8)
    new = header["number"] >= 1.94
    return float(np.frombuffer(head, "<f4")[1] if new else int.from_bytes(head[1:4], "little"))
