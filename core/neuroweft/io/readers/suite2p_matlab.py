"""suite2p's export to MATLAB: a Fall.mat for each plane."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from neuroweft.io.readers.contents import Block, Contents
from neuroweft.io.readers.matlab_variables import variables
from neuroweft.io.readers.suite2p import ARRAYS, Plane, joined_planes, plane_folders
from neuroweft.io.readers.tree import survey
from neuroweft.tasks import Task


def read_planes(folder: Path) -> Task[Contents]:
    """A suite2p folder that holds only its exports to MATLAB."""
    planes = []
    for plane in plane_folders(folder, "Fall.mat"):
        planes.append(_plane(plane.name, (yield from variables(plane / "Fall.mat"))))
    return joined_planes(planes)


def is_export(found: Mapping[str, Any]) -> bool:
    return all(isinstance(found.get(n), np.ndarray | Block) for n in ("F", "Fneu", "iscell"))


def read_export(path: Path, found: Mapping[str, Any]) -> Contents:
    """Labs add their events and labels to the file, so other variables are read as usual."""
    own = joined_planes([_plane(path.parent.name, found)])
    rest = survey({name: v for name, v in found.items() if name not in (*ARRAYS, "ops", "stat")})
    return replace(rest, sources=own.sources | rest.sources)


def _plane(name: str, found: Mapping[str, Any]) -> Plane:
    stored = {key: v.values if isinstance(v := found.get(key), Block) else v for key in ARRAYS}
    arrays = {key: v for key, v in stored.items() if key == "F" or all(getattr(v, "shape", [0]))}
    stat, ops = found.get("stat", ()), found.get("ops")
    if isinstance(stat, Mapping):
        middles = list(np.ravel(stat.get("med", [])))
    else:
        middles = [roi.get("med") for roi in np.ravel(stat) if isinstance(roi, Mapping)]
    rate = np.ravel(ops.get("fs", []) if isinstance(ops, Mapping) else [])
    return Plane(
        name,
        arrays,
        [np.ravel(middle).astype(float).tolist() for middle in middles if np.size(middle) == 2],
        float(rate[0]) if len(rate) else None,
    )
