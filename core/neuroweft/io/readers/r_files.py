"""R's .RData and .rds files."""

import bz2
import gzip
import io
import lzma
import warnings
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import IO, Any

import numpy as np
import pandas as pd
import rdata

from neuroweft.io.readers.contents import Block, Contents
from neuroweft.io.readers.limits import Room, check_variable
from neuroweft.io.readers.nodes import Unreadable, cell, dense, table_of, texts
from neuroweft.io.readers.recording import distinct
from neuroweft.io.readers.tree import survey
from neuroweft.io.readers.watching import watched
from neuroweft.tasks import Task

_PACKINGS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZ": bz2.open,
    b"\xfd7": lzma.open,
}
_PIECE_BYTES = 1 << 22
_KEPT_BYTES = 1 << 28


def read_r(path: Path) -> Task[Contents]:
    def parse(file: IO[bytes]) -> Contents:
        room = Room()
        makers = {
            name: partial(_sequence, make, room) if name.startswith(b"compact_") else make
            for name, make in rdata.parser.DEFAULT_ALTREP_MAP.items()
        }
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about R classes, which are read as plain lists
            parsed = rdata.parser.parse_data(_unpacked(file, room), altrep_constructor_dict=makers)
            found = _plain(rdata.conversion.convert(parsed), room)
        return survey(found if isinstance(found, dict) else {"data": found})

    return watched(path, parse)


def _unpacked(file: IO[bytes], room: Room) -> bytes:
    """No packing states its size, so a large content is first measured without being kept."""
    unpack = _PACKINGS.get(file.read(2))
    file.seek(0)
    if unpack is None:
        return file.read()
    with unpack(file) as stream:
        kept = io.BytesIO()
        while piece := stream.read(_PIECE_BYTES):
            room.take(len(piece))
            if room.taken <= _KEPT_BYTES:
                kept.write(piece)
        if room.taken > _KEPT_BYTES:
            stream.seek(kept.tell())
            while piece := stream.read(_PIECE_BYTES):
                kept.write(piece)
        return kept.getvalue()


def _sequence(make: Callable[[Any], Any], room: Room, state: Any) -> Any:
    """R saves 1:n as its length, start and step."""
    check_variable("A sequence", state.value[:1])
    room.take(8 * int(state.value[0]))
    return make(state)


def _plain(value: Any, room: Room) -> Any:
    if isinstance(value, pd.DataFrame):
        return _table(value, room)
    if isinstance(value, SimpleNamespace):
        return _slots(vars(value), room)
    if isinstance(value, Mapping):
        return {str(name): _plain(item, room) for name, item in value.items()}
    if isinstance(value, list):
        return cell([_plain(item, room) for item in value])
    if hasattr(value, "dims") and value.ndim > 1:  # a matrix with names along its axes
        names = {a: list(value[d].values) for a, d in enumerate(value.dims) if d in value.coords}
        return Block(value.values, names) if value.dtype.kind in "biuf" else value.values
    if isinstance(value, np.ma.MaskedArray) and value.dtype.kind in "biuf":
        return np.ma.filled(value.astype(float), np.nan)
    if isinstance(value, pd.Categorical) or hasattr(value, "dims"):
        value = np.asarray(value)
    if isinstance(value, np.ndarray) and value.dtype == object:
        return cell([_item(item, room) for item in value.flat], value.shape)
    return texts(value) if isinstance(value, np.ndarray) and value.dtype.kind == "S" else value


def _item(item: Any, room: Room) -> Any:
    if item is None or np.isscalar(item) or item is pd.NA:
        item = np.array([] if pd.isna(item) else item)
    return _plain(item, room)


def _slots(slots: dict[str, Any], room: Room) -> Any:
    """An object of a formal class: one of the Matrix package's, or else its parts."""
    kind = "".join(np.ravel(slots.get("class", [])))
    if not kind.endswith("Matrix"):
        return _plain(slots, room)
    if kind[1:] != "gCMatrix":
        return Unreadable(f"is a {kind}. Convert it with as.matrix and save again.")
    rows, starts = np.asarray(slots["i"]), np.asarray(slots["p"])
    values = np.asarray(slots.get("x", np.ones(len(rows))))
    return dense(tuple(slots["Dim"].tolist()), rows, starts, values, room)


def _table(frame: pd.DataFrame, room: Room) -> Any:
    values = (_vector(column.array) for _, column in frame.items())
    columns = dict(zip(distinct(list(frame)), values, strict=True))
    if not any(c.dtype == object and not all(map(_is_word, c)) for c in columns.values()):
        return pd.DataFrame(columns)
    return table_of({name: _plain(column, room) for name, column in columns.items()})


def _is_word(item: Any) -> bool:
    return isinstance(item, str | float) or item is None or item is pd.NA


def _vector(values: Any) -> Any:
    """R's integers and logicals may be missing, for which pandas has types that NumPy lacks."""
    if values.dtype.kind in "biu":
        missing = pd.isna(values).any()
        return values.to_numpy(float, na_value=np.nan) if missing else np.array(values.tolist())
    return np.asarray(values)
