"""The one path from files to trials."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from neuroweft.importing import arrays
from neuroweft.importing.choices import Choices
from neuroweft.importing.clocks import spikes_in_seconds
from neuroweft.importing.settings import ImportSettings
from neuroweft.prepare.binning import Bins, count_spikes, rebin
from neuroweft.readers.contents import Block, Nest
from neuroweft.readers.formats import read
from neuroweft.tasks import Task, finish
from neuroweft.trials import Trials


@dataclass(frozen=True)
class Imported:
    trials: Trials
    settings: ImportSettings


def load(files: str | os.PathLike[str] | Sequence[str | os.PathLike[str]], **choices: Any) -> Trials:
    paths = [files] if isinstance(files, str | os.PathLike) else files
    settings = ImportSettings.checked({"files": [os.fspath(path) for path in paths], **choices})
    return finish(load_task(settings)).trials


def load_task(settings: ImportSettings) -> Task[Imported]:
    choices = Choices(settings.located_from(Path.cwd()))
    contents = yield from read(Path(settings.files[0]))
    name, source = next(iter(contents.sources.items()))
    arrange: Any = {Block: arrays.from_block, Nest: arrays.from_nest}.get(type(source), arrays.from_stack)
    found = arrange(source, contents.tables, choices)
    table = found.table.copy()
    for column in arrays.vectors(contents.tables, "trial"):
        if len(column) == len(table):
            table[column.name] = column
    if isinstance(source, Nest):
        found = spikes_in_seconds(found, name, choices)
        start, stop = choices.pick("window", (0.0, found.span()[1] * found.seconds))
        width, each = choices.pick("bin_width", 0.01), np.ones(len(table))
        data = yield from count_spikes(found, Bins(start * each, stop * each, width * each))
        times, counted = start + (np.arange(data.shape[2]) + 0.5) * width, True
    else:
        data, times, rate = found.values, found.times, choices.rate()
        counted = bool(data.min() >= 0 and (data == data.round()).all())
        if rate:
            width = choices.pick("bin_width", None) or 1 / rate
            data = rebin(data, width * rate, summed=counted)
            times = (np.arange(data.shape[2]) + 0.5) * width
    trials = Trials(data, times, found.channels, table, notes=choices.notes())
    if counted:
        trials = trials.replace(kind="spikes", unit="spikes per bin")
    return Imported(trials, choices.resolved())
