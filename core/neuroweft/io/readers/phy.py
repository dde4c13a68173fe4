"""Folders of sorted spikes from Kilosort and phy."""

import io
import re
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from neuroweft.arrays import Array
from neuroweft.chunks import slices
from neuroweft.errors import InputError
from neuroweft.io.readers.contents import Contents
from neuroweft.io.readers.decoding import text_of
from neuroweft.io.readers.limits import VALUES_PER_STEP, check_variable
from neuroweft.io.readers.numpy_files import mapped
from neuroweft.io.readers.recording import Spikes, by_unit, in_order
from neuroweft.tasks import Progress, Task

_NUMBER = r"[0-9][0-9_]*\.?[0-9]*(?:[eE]\+?[0-9]+)?"
_RATE = re.compile(rf"^\s*sample_rate\s*=\s*(?:np\.\w+\()?({_NUMBER})\)?\s*(#|$)", re.M)
_OLD_TO_NEW = ("cluster_KSLabel.tsv", "cluster_info.tsv", "cluster_groups.csv", "cluster_group.tsv")


def read_phy(folder: Path) -> Task[Contents]:
    times = mapped(folder / "spike_times.npy").ravel()
    check_variable("spike_times.npy", times.shape)
    files = (folder / f"spike_{name}.npy" for name in ("clusters", "templates"))
    if (file := next(filter(Path.exists, files), None)) is None:
        raise InputError("It has neither spike_clusters.npy nor spike_templates.npy. Add one.")
    clusters = mapped(file).ravel()
    if len(times) != len(clusters) or not len(times):
        raise InputError(
            f"It has {len(times):,} spike times for {len(clusters):,} cluster numbers."
        )
    places, numbers = yield from _numbered(clusters)
    (trains,) = yield from by_unit(places, len(numbers), times)
    verdicts = _verdicts(folder)
    counted = not (times[:10_000] % 1).any()  # some pipelines save seconds under this name
    spikes = Spikes(
        trains=[in_order(train.astype(np.float64)) for train in trains],
        seconds=_seconds(folder / "params.py") if counted else None,
        channels=[str(number) for number in numbers],
        channel_table=_cluster_table(folder, numbers),
        quality=[verdicts.get(number, "unsorted") for number in numbers] if verdicts else (),
    )
    return Contents({"spike samples" if counted else "spike times": spikes})


def _numbered(clusters: Array) -> Task[tuple[Array, list[int]]]:
    """The cluster numbers that occur, and each spike's place among them."""
    numbers = np.empty(0, clusters.dtype)
    for part in slices(len(clusters), VALUES_PER_STEP):
        numbers = np.union1d(numbers, pd.unique(clusters[part]))
        yield Progress(0.0)
    index, places = pd.Index(numbers), np.empty(len(clusters), np.min_scalar_type(len(numbers)))
    for part in slices(len(clusters), VALUES_PER_STEP):
        places[part] = index.get_indexer(clusters[part])
        yield Progress(0.0)
    return places, [int(number) for number in numbers]


def _sheet(path: Path) -> pd.DataFrame:
    """By cluster number. phy writes tabs also in what it calls CSV, and spreadsheets do not."""
    content = text_of(path.read_bytes())
    separator = max("\t,;", key=content.partition("\n")[0].count)
    table = pd.read_csv(io.StringIO(content), sep=separator, index_col=0)
    return table[~table.index.duplicated("last")]


def _cluster_table(folder: Path, numbers: list[int]) -> pd.DataFrame:
    """The columns of all sheets. One with a file of its own may be newer than the rest."""
    columns: dict[str, pd.Series] = {}
    paths = folder.glob("cluster_*.[ct]sv")
    for path in sorted(paths, key=lambda p: (p.stem != "cluster_info", p.suffix, p)):
        with suppress(ValueError):  # no spike depends on a damaged one
            columns |= dict(_sheet(path).reindex(numbers).items())
    return pd.DataFrame(columns, numbers).reset_index(drop=True)


def _verdicts(folder: Path) -> dict[int, str]:
    """A person's verdict overrules Kilosort's, which it also writes to cluster_group.tsv."""
    automatic: dict[int, str] = {}
    curated: dict[int, str] = {}
    for name in _OLD_TO_NEW:
        if (folder / name).exists() and (folder / name).stat().st_size:
            table = _sheet(folder / name)
            column = table.get("group") if name == "cluster_info.tsv" else table.iloc[:, 0]
            if column is not None:
                found = {int(n): str(verdict).strip() for n, verdict in column.dropna().items()}
                (automatic if column.name == "KSLabel" else curated).update(found)
    return automatic | curated


def _seconds(path: Path) -> float | None:
    """A sample's length, from params.py, which is read as text and never run."""
    found = path.exists() and _RATE.search(text_of(path.read_bytes()))
    return 1 / float(found[1]) if found and float(found[1]) else None
