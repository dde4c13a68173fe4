"""The header, records and annotations of an EDF or BDF file, as they are stored."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from neuroweft.arrays import Array
from neuroweft.chunks import slices
from neuroweft.io.readers.decoding import text_of
from neuroweft.tasks import Progress, Task

_BYTES_PER_HEADER = 256
_FIELDS = {
    "label": 16,
    "transducer": 80,
    "unit": 8,
    "low": 8,
    "high": 8,
    "stored low": 8,
    "stored high": 8,
    "filters": 80,
    "count": 8,
}
_ANNOTATION = re.compile(rb"([+-]\d+\.?\d*)(?:\x15(\d+\.?\d*))?\x14([^\0]*)\0")
_RECORDS_PER_STEP = 2000


@dataclass(frozen=True, eq=False)
class Records:
    """Each row of ``data`` lasts ``seconds``, and holds one channel's samples after another's.

    ``channels`` has the header's fields, and the ``first`` sample of each channel in a record.
    ``stated`` is the number of records that the header promises.
    """

    data: Array
    channels: pd.DataFrame
    seconds: float
    stated: float
    width: int
    may_pause: bool

    def stored(self, rows: pd.DataFrame, first: int, last: int) -> Array:
        """(channel, time) integers of some records, for channels of one rate."""
        size, block = int(rows["count"].iloc[0]) * self.width, self.data[first:last]
        raw = np.stack([block[:, at : at + size] for at in rows["first"] * self.width])
        if self.width == 2:
            return raw.reshape(len(rows), -1).view("<i2")
        wide = np.zeros((len(rows), raw[0].size // 3, 4), np.uint8)
        wide[:, :, 1:] = raw.reshape(len(rows), -1, 3)
        return wide.view("<i4")[:, :, 0] >> 8


def open_records(path: Path) -> Records:
    with path.open("rb") as file:
        head = file.read(_BYTES_PER_HEADER)
        count = int(_number(head[252:256]))
        if count < 1 or _number(head[184:192]) != (offset := _BYTES_PER_HEADER * (count + 1)):
            raise ValueError("its header has the wrong length")
        fields = {name: [file.read(size) for _ in range(count)] for name, size in _FIELDS.items()}
    del fields["filters"]
    texts = "label", "transducer", "unit"
    channels = pd.DataFrame(
        {name: list(map(_text if name in texts else _number, raw)) for name, raw in fields.items()}
    ).astype({"count": int})
    channels["first"] = channels["count"].cumsum() - channels["count"]
    width = 3 if head[0] == 0xFF else 2
    size = int(channels["count"].sum()) * width
    if (channels["count"] < 0).any() or (held := (path.stat().st_size - offset) // size) < 1:
        raise ValueError("it holds no whole record")
    data = np.asarray(np.memmap(path, np.uint8, "r", offset, (held, size)))
    seconds, stated = _number(head[244:252]), _number(head[236:244])
    return Records(data, channels, seconds, stated, width, head[195:197] == b"+D")


def annotations(records: Records, rows: pd.DataFrame) -> Task[tuple[Array, pd.DataFrame]]:
    """When each record starts, and what these channels say; both from the first record's start."""
    starts, marks = np.arange(len(records.data)) * records.seconds, []
    spans = (rows[["first", "count"]].to_numpy() * records.width).tolist()
    stamps = np.full(len(starts), np.nan)
    for part in slices(len(starts) * bool(spans), _RECORDS_PER_STEP):
        for index in range(len(starts))[part]:
            text = b"\0".join(records.data[index, at : at + n].tobytes() for at, n in spans)
            for order, (onset, duration, said) in enumerate(_ANNOTATION.findall(text + b"\0")):
                if not order and said.startswith(b"\x14"):  # the first, empty one keeps the time
                    stamps[index] = float(onset)
                names = filter(None, said.split(b"\x14"))
                marks += [(float(onset), name, float(duration or 0)) for name in names]
        yield Progress(part.start / len(starts))
    if records.may_pause and np.isnan(stamps).any():
        raise ValueError("some of its records have no time")
    zero = np.nan_to_num(stamps[0])
    frame = pd.DataFrame(marks, columns=["onset", "event", "duration"])
    words = {name: text_of(name) for name in set(frame["event"])}
    frame = frame.assign(onset=frame["onset"] - zero, event=frame["event"].map(words))
    # MNE writes a mark that concerns certain channels once for each, as "name@@channel".
    each = frame["event"].astype(str).str.contains("@@")
    frame["event"] = [name.partition("@@")[0] for name in frame["event"]]
    frame = frame[~(each & frame.duplicated())].sort_values(
        "onset", kind="stable", ignore_index=True
    )
    return stamps - zero if records.may_pause else starts, frame


def _text(field: bytes) -> str:
    return text_of(field.partition(b"\0")[0]).strip()


def _number(field: bytes) -> float:
    return float(field.partition(b"\0")[0].replace(b",", b"."))
