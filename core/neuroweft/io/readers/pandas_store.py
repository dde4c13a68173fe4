"""Data frames that pandas saved in HDF5, as blocks of the columns that share a type."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from neuroweft.io.readers.contents import Block
from neuroweft.io.readers.nodes import Unreadable
from neuroweft.io.readers.recording import distinct

_PICKLED = Unreadable(
    "is a pandas table whose words or column names are Python objects, which are unsafe to open."
    " Save it with to_csv."
)
_NO_NAME = ("", "N.")
"""Nothing, and the pickle of None."""


def stored_frame(parts: Mapping[str, Any], index_name: str) -> pd.DataFrame | Unreadable:
    """``parts`` are the members and attributes of its group."""
    if "axis0" not in parts or "axis1" not in parts:
        return _PICKLED
    columns: dict[Any, Any] = {}
    for number in range(int(parts["nblocks"])):
        names, block = parts[f"block{number}_items"], parts[f"block{number}_values"]
        if isinstance(block, Unreadable):
            return block
        values = np.asarray(block.values if isinstance(block, Block) else block)
        if values.dtype == object or values.shape != (len(parts["axis1"]), len(names)):
            return _PICKLED
        columns |= dict(zip(names.tolist(), values.T, strict=True))
    index = {} if index_name in _NO_NAME else {index_name: parts["axis1"]}
    frame = pd.DataFrame(index | {name: columns[name] for name in parts["axis0"].tolist()})
    return frame.set_axis(distinct(list(frame)), axis=1)
