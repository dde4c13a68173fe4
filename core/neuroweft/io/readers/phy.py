"""Folders of sorted spikes from Kilosort and phy."""

import re
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from neuroweft.errors import InputError
from neuroweft.io.readers.contents import Contents
from neuroweft.io.readers.numpy_files import mapped
from neuroweft.io.readers.recording import Spikes, by_unit, in_order
from neuroweft.tasks import Task

_RATE = re.compile(r"^\s*sample_rate\s*=\s*([0-9][0-9_]*\.?[0-9]*(?:[eE]\+?[0-9]+)?)\s*(#|$)", re.M)


def read_phy(folder: Path) -> Task[Contents]:
    curated = folder / "spike_clusters.npy"
    times = mapped(folder / "spike_times.npy").ravel()
    clusters = mapped(curated if curated.exists() else folder / "spike_templates.npy").ravel()
    if len(times) != len(clusters):
        raise InputError(
            f"It has {len(times):,} spike times for {len(clusters):,} cluster numbers."
        )
    if not 0 <= clusters.min() <= clusters.max() < 1_000_000:
        raise InputError("Its cluster numbers are damaged. Save it again from phy.")
    (trains,) = yield from by_unit(clusters, int(clusters.max()) + 1, times)
    numbers = [number for number, train in enumerate(trains) if len(train)]
    verdicts = _verdicts(folder / "cluster_KSLabel.tsv") | _verdicts(folder / "cluster_group.tsv")
    spikes = Spikes(
        trains=[in_order(trains[number].astype(np.float64)) for number in numbers],
        seconds=_seconds(folder / "params.py"),
        channels=[str(number) for number in numbers],
        channel_table=_cluster_table(folder, numbers),
        quality=[verdicts.get(number, "unsorted") for number in numbers] if verdicts else (),
    )
    return Contents({"spike samples": spikes})


def _cluster_table(folder: Path, numbers: list[int]) -> pd.DataFrame:
    """The columns of all cluster_*.tsv. One with a file of its own may be newer than the rest."""
    columns: dict[str, pd.Series] = {}
    for path in sorted(folder.glob("cluster_*.tsv"), key=lambda p: (p.stem != "cluster_info", p)):
        with suppress(ValueError):  # no spike depends on a damaged one
            table = pd.read_csv(path, sep="\t", encoding="utf-8-sig", index_col=0)
            columns |= dict(table[~table.index.duplicated("last")].reindex(numbers).items())
    return pd.DataFrame(columns, numbers).reset_index(drop=True)


def _verdicts(path: Path) -> dict[int, str]:
    if not path.exists():
        return {}
    table = pd.read_csv(path, sep="\t", encoding="utf-8-sig").dropna()
    return {int(row[0]): str(row[1]).strip() for row in table.itertuples(index=False)}


def _seconds(path: Path) -> float | None:
    """A sample's length, from params.py, which is read as text and never run."""
    found = path.exists() and _RATE.search(path.read_text("utf-8", "replace"))
    return 1 / float(found[1]) if found else None
