"""Folders from suite2p: one plane, or the folder that holds all planes."""

from pathlib import Path

import numpy as np
import pandas as pd

from neuroweft.errors import InputError
from neuroweft.io.readers.contents import Contents, Source
from neuroweft.io.readers.formats import natural
from neuroweft.io.readers.numpy_files import mapped
from neuroweft.io.readers.pickles import numbers_under
from neuroweft.io.readers.recording import Continuous, Stretch
from neuroweft.tasks import Progress, Task


def read_suite2p(folder: Path) -> Task[Contents]:
    yield Progress(0.0)
    found = sorted(
        (file.parent for file in folder.glob("plane*/F.npy")), key=lambda p: natural(p.name)
    )
    planes = found or [folder]
    shapes = [mapped(plane / "F.npy").shape for plane in planes]
    channels = [
        f"{plane.name}: {roi}" if len(planes) > 1 else str(roi)
        for plane, (count, _) in zip(planes, shapes, strict=True)
        for roi in range(count)
    ]

    def traces(name: str) -> Stretch | None:
        if not all((plane / name).exists() for plane in planes):
            return None
        arrays = [mapped(plane / name) for plane in planes]
        if [array.shape for array in arrays] != shapes:
            raise InputError(f"Its {name} and F.npy differ in size. Run suite2p again.")
        return lambda start, stop: np.vstack([array[:, start:stop] for array in arrays])

    verdicts = [mapped(file)[:, 0] for plane in planes if (file := plane / "iscell.npy").exists()]
    quality = ["cell" if verdict else "not a cell" for plane in verdicts for verdict in plane]
    if quality and len(quality) != len(channels):
        raise InputError("Its iscell.npy and F.npy differ in size. Run suite2p again.")
    cells = []
    for plane, (count, _) in zip(planes, shapes, strict=True):
        cells.append((yield from _cells(plane, count)))
    sources: dict[str, Source] = {
        name: Continuous(
            read=read,
            length=min(length for _, length in shapes),
            rate=_frame_rate(planes[0] / "ops.npy"),
            neuropil=traces("Fneu.npy") if name == "F" else None,
            channels=channels,
            channel_table=pd.concat(cells, ignore_index=True),
            quality=quality,
            kind="calcium",
        )
        for name in ("F", "spks")
        if (read := traces(f"{name}.npy"))
    }
    return Contents(sources)


def _cells(plane: Path, count: int) -> Task[pd.DataFrame]:
    """The classifier's probability that each region is a cell, and its middle in pixels."""
    table = pd.DataFrame({"plane": [plane.name] * count})
    if (file := plane / "iscell.npy").exists() and mapped(file).shape == (count, 2):
        table[["iscell", "probability"]] = np.array(mapped(file))
    middles = []
    for middle in numbers_under("med", 2, plane / "stat.npy"):
        middles.append(middle)
        yield Progress(0.0)
    if len(middles) == count:
        table[["y", "x"]] = middles
    return table


def _frame_rate(path: Path) -> float | None:
    (rate,) = next(numbers_under("fs", 1, path), [0.0])
    return rate if rate > 0 else None
