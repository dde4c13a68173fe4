"""A file is read as far as it goes, which suits an aborted recording. Users must know."""

import os
import re
from pathlib import Path
from typing import Any

from neuroweft.errors import InputError

_SAMPLE_BYTES = {b"INT_16": 2, b"INT_32": 4, b"IEEE_FLOAT_32": 4}


def holds_only(seconds: float, sign: str) -> dict[str, str]:
    return {"end": f"The file is cut short: it holds {seconds:g} s{sign}."} if sign else {}


def brainvision_loss(raw: Any, path: Path) -> dict[str, str]:
    """A sentence, if the file shows that it should hold more than MNE found."""
    header = dict(re.findall(rb"(?m)^(\w+)=(.*?)\s*$", path.read_bytes()))
    markers = path.parent / os.fsdecode(header.get(b"MarkerFile", b""))
    marks = markers.read_bytes() if markers.is_file() else b""
    places = map(int, re.findall(rb"(?m)^Mk\d+=[^,]*,[^,]*,(\d+)", marks))
    lost = sum(place > raw.n_times + 1 for place in places)
    stated = int(header.get(b"DataPoints") or 0)
    size = _SAMPLE_BYTES.get(header.get(b"BinaryFormat", b""))
    frame = size * raw.info["nchan"] if size and header.get(b"DataFormat") != b"ASCII" else 1
    sign = ""
    if stated > raw.n_times:
        sign = f" of the {stated / raw.info['sfreq']:g} s that it states"
    elif not lost and Path(raw.filenames[0]).stat().st_size % frame:
        sign = ", and ends within a sample"
    if lost:
        sign += f", and markers past its end were left out ({lost:,} in all)"
    if sign and header.get(b"DataOrientation") == b"VECTORIZED":
        raise InputError(
            "It is cut short, and stores one channel after another, so the channels cannot be told"
            " apart. Copy or export it again."
        )
    return holds_only(raw.n_times / raw.info["sfreq"], sign)
