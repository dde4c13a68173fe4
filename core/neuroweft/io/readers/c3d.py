"""The analog channels and events of C3D motion-capture files, which stay on disk until used.

A file is blocks of 512 bytes: a header, a chain of named parameters, then frames that each hold
the marker positions and several analog samples.
"""

import math
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from neuroweft.arrays import Array
from neuroweft.errors import InputError
from neuroweft.io.readers.contents import Contents, Table
from neuroweft.io.readers.recording import Continuous, distinct, numbered
from neuroweft.tasks import Progress, Task

_BLOCK = 512
_INTEL, _DEC, _MIPS = 84, 85, 86


def read_c3d(path: Path) -> Task[Contents]:
    yield Progress(0.0)
    raw = np.asarray(np.memmap(path, np.uint8, "r"))
    section = raw[(int(raw[0]) - 1) * _BLOCK :]
    maker = int(section[3])
    if raw[1] != 0x50 or maker not in (_INTEL, _DEC, _MIPS):
        raise ValueError("no C3D header")
    given = _parameters(section[4 : int(section[2]) * _BLOCK], maker)
    header = _numbers(raw[:24], 2, maker).astype(np.uint16).tolist()
    _, n_points, n_analog, first, last, _, _, _, data_block, per_frame, _, _ = header
    scale, frame_rate = _numbers(raw[12:16], 4, maker)[0], _numbers(raw[20:24], 4, maker)[0]
    if not n_analog:
        raise InputError("It has no analog channels. Export it again with its EMG.")
    count, size = n_analog // per_frame, 4 if scale < 0 else 2
    frame_bytes = (4 * n_points + n_analog) * size
    body = raw[(data_block - 1) * _BLOCK :]
    n_frames = last - first + 1
    if last == 0xFFFF and "TRIAL:ACTUAL_END_FIELD" in given:  # the header counts no further
        n_frames = int(given["TRIAL:ACTUAL_END_FIELD"].astype(np.uint16) @ [1, 1 << 16]) - first + 1
    if not 0 < n_frames * frame_bytes <= len(body) or count != given["ANALOG:USED"][0]:
        raise ValueError("its header does not fit its frames")
    frames = body[: n_frames * frame_bytes].reshape(n_frames, -1)[:, 4 * n_points * size :]
    unsigned = given.get("ANALOG:FORMAT") == ["UNSIGNED"]
    zero = given["ANALOG:OFFSET"][:count].astype(np.uint16 if unsigned else np.int16)[:, None]
    gain = (given["ANALOG:SCALE"][:count] * given["ANALOG:GEN_SCALE"][0]).reshape(count, 1)

    def read(start: int, stop: int) -> Array:
        stored = _numbers(frames[start // per_frame : -(-stop // per_frame)], size, maker)
        stored = stored.astype(np.uint16) if unsigned and size == 2 else stored
        samples = stored.reshape(-1, count)[start % per_frame :][: stop - start].T
        with np.errstate(invalid="ignore"):
            return (samples.astype(float) - zero) * gain

    labels, units = given.get("ANALOG:LABELS", [])[:count], set(given.get("ANALOG:UNITS", ()))
    said = {"unit": "ANALOG:UNITS", "description": "ANALOG:DESCRIPTIONS"}
    columns = {name: list(given.get(key, ()))[:count] for name, key in said.items()}
    signal = Continuous(
        read=read,
        length=n_frames * per_frame,
        rate=float(frame_rate) * per_frame,
        start=(first - 1) / float(frame_rate),
        channels=distinct(labels) if len(labels) == count else numbered(count),
        channel_table=pd.DataFrame(
            {n: c for n, c in columns.items() if len(c) == count and any(c)}
        ),
        unit=units.pop() if len(units) == 1 else "",
    )
    return Contents({"analog": signal}, _events(given))


def _numbers(data: Array, size: int, maker: int) -> Array:
    """Bytes as 16-bit integers or 32-bit floats, in the manner of the machine that wrote them."""
    data, order = np.ascontiguousarray(data).ravel(), ">" if maker == _MIPS else "<"
    if size == 4 and maker == _DEC:
        return data.view("<u2").reshape(-1, 2)[:, ::-1].ravel().view("<f4") / 4
    return data if size == 1 else data.view(order + ("i2" if size == 2 else "f4"))


def _parameters(section: Array, maker: int) -> dict[str, Any]:
    groups, found, at = {}, {}, 0
    while at + 2 < len(section) and section[at]:
        length, group = section[at : at + 2].view(np.int8).tolist()
        link = at + 2 + abs(length)
        name = section[at + 2 : link].tobytes().decode("latin-1").upper()
        if group < 0:
            groups[-group] = name
        else:
            size, n_axes = section[link + 2 : link + 4].view(np.int8).tolist()
            shape = section[link + 4 :][:n_axes].tolist()
            data = section[link + 4 + n_axes :][: abs(size) * math.prod(shape)]
            found[group, name] = _numbers(data, size, maker) if size > 0 else _texts(data, shape)
        step = int(_numbers(section[link : link + 2], 2, maker).astype(np.uint16)[0])
        at = link + step if step else len(section)
    return {f"{groups.get(group)}:{name}": value for (group, name), value in found.items()}


def _texts(data: Array, shape: list[int]) -> list[str]:
    rows = data.reshape(-1, shape[0] if shape else 1) if data.size else ()
    return [row.tobytes().decode("utf-8", "replace").strip(" \0") for row in rows]


def _events(given: dict[str, Any]) -> list[Table]:
    times = np.reshape(given.get("EVENT:TIMES", ()), (-1, 2)) @ [60.0, 1.0]
    if not len(times):
        return []
    sides, labels = (given.get(f"EVENT:{n}") or [""] * len(times) for n in ("CONTEXTS", "LABELS"))
    names = [f"{side} {label}".strip() for side, label in zip(sides, labels, strict=False)]
    frame = pd.DataFrame({"time": times[: len(names)], "event": names[: len(times)]})
    return [Table("", frame.sort_values("time", ignore_index=True), ("time",), "event")]
