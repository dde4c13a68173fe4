"""MATLAB files: up to v7 through SciPy, and v7.3, which is HDF5."""

import warnings
from pathlib import Path
from typing import IO, Any

import numpy as np
from scipy import io, sparse

from neuroweft.readers.contents import Contents
from neuroweft.readers.limits import check_variable
from neuroweft.readers.tree import cell, matlab_object, survey
from neuroweft.readers.watching import watched
from neuroweft.tasks import Task


def read_mat(path: Path) -> Task[Contents]:
    return survey((yield from variables(path)))


def variables(path: Path) -> Task[dict[str, Any]]:
    with path.open("rb") as file:
        version, _ = io.matlab.matfile_version(file)
    if version == 2:
        from neuroweft.readers.hdf5 import matlab_variables

        return (yield from matlab_variables(path))
    return (yield from watched(path, _variables))


def _variables(file: IO[bytes]) -> dict[str, Any]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        loaded = io.loadmat(file)
    tree = {}
    for name, value in loaded.items():
        if isinstance(value, io.matlab.MatlabOpaque) and name == "None":
            name = _text(value[0][0])  # SciPy leaves an object's name inside it
        if not name.startswith("__"):
            tree[name] = _plain(value)
    return tree


def _text(value: Any) -> str:
    return value.decode("ascii") if isinstance(value, bytes) else str(value)


def _plain(value: Any) -> Any:
    if type(value) is np.ndarray and not value.dtype.hasobject:
        return np.char.rstrip(value) if value.dtype.kind == "U" and value.size > 1 else value
    if isinstance(value, io.matlab.MatlabOpaque):
        names = value.dtype.names
        return matlab_object(_text(value[0]["_Class" if "_Class" in names else "s2"]))
    if sparse.issparse(value):
        check_variable("A sparse matrix", value.shape)
        value.check_format()
        return value.toarray()
    if not isinstance(value, np.ndarray) or isinstance(value, io.matlab.MatlabFunction):
        return None
    if value.dtype.names:
        fields = {name: _plain(np.asarray(value[name])) for name in value.dtype.names}
        return {name: cells.item() for name, cells in fields.items()} if value.size == 1 else fields
    return cell([_plain(item) for item in value.flat], value.shape)
