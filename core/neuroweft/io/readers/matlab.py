"""MATLAB files."""

from pathlib import Path

from neuroweft.io.readers.contents import Contents
from neuroweft.io.readers.matlab_variables import variables as variables
from neuroweft.io.readers.suite2p_matlab import is_export, read_export
from neuroweft.io.readers.tree import survey
from neuroweft.tasks import Task


def read_mat(path: Path) -> Task[Contents]:
    found = yield from variables(path)
    return read_export(path, found) if is_export(found) else survey(found)
