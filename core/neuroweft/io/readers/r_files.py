"""R's .RData and .rds files."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
import rdata

from neuroweft.io.readers.contents import Block, Contents
from neuroweft.io.readers.nodes import cell
from neuroweft.io.readers.recording import distinct
from neuroweft.io.readers.tree import survey
from neuroweft.io.readers.watching import watched
from neuroweft.tasks import Task


def read_r(path: Path) -> Task[Contents]:
    def parse(file: IO[bytes]) -> Contents:
        single = path.suffix.lower() == ".rds"
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about R classes, which are read as plain lists
            found = _plain((rdata.read_rds if single else rdata.read_rda)(file))
        return survey(found if isinstance(found, dict) else {"data": found})

    return watched(path, parse)


def _plain(value: Any) -> Any:
    if isinstance(value, pd.DataFrame):
        columns = (_vector(column.array) for _, column in value.items())
        return pd.DataFrame(dict(zip(distinct(list(value)), columns, strict=True)))
    if isinstance(value, Mapping):
        return {str(name): _plain(item) for name, item in value.items()}
    if isinstance(value, list):
        return cell([_plain(item) for item in value])
    if hasattr(value, "dims") and value.ndim > 1:  # a matrix with names along its axes
        names = {a: list(value[d].values) for a, d in enumerate(value.dims) if d in value.coords}
        return Block(value.values, names) if value.dtype.kind in "biuf" else None
    if isinstance(value, np.ma.MaskedArray) and value.dtype.kind in "biuf":
        return np.ma.filled(value.astype(float), np.nan)
    if isinstance(value, pd.Categorical) or hasattr(value, "dims"):
        value = np.asarray(value)
    if isinstance(value, np.ndarray) and value.dtype == object:
        return cell([np.array([] if pd.isna(item) else item) for item in value.flat])
    return value


def _vector(values: Any) -> Any:
    """R's integers and logicals may be missing, for which pandas has types that NumPy lacks."""
    if values.dtype.kind in "biu":
        missing = pd.isna(values).any()
        return values.to_numpy(float, na_value=np.nan) if missing else np.array(values.tolist())
    return np.asarray(values)
