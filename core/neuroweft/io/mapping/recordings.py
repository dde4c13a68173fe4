"""Read the files, and find in each the recording and the tables that go with it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from neuroweft.errors import InputError
from neuroweft.io.choices import Choices
from neuroweft.io.mapping import arrays
from neuroweft.io.mapping.beside import behaviour_arrays, channel_columns, owner_of
from neuroweft.io.mapping.cache import Cache, cached
from neuroweft.io.mapping.clocks import clocked, spikes_in_seconds
from neuroweft.io.mapping.columns import marker_column
from neuroweft.io.mapping.second_file import added_tables
from neuroweft.io.mapping.sheets import from_sheet
from neuroweft.io.mapping.variables import chosen_variables
from neuroweft.io.mapping.vectors import stated_rate
from neuroweft.io.readers.contents import Block, Nest, Sheet, Source, Stack, Table
from neuroweft.io.readers.formats import check_total_size
from neuroweft.io.readers.recording import Continuous, Epochs, Recording, Spikes
from neuroweft.tasks import Progress, Task, portion


@dataclass(frozen=True, eq=False)
class Part:
    """One recording. ``entry`` tells it from others in its file; ``added`` is a second file's."""

    path: Path
    variable: str
    entry: str
    recording: Recording
    tables: Sequence[Table]
    added: Sequence[Table]
    rate: float | None
    behaviour: Mapping[str, Continuous]


def find_parts(paths: Sequence[Path], choices: Choices, cache: Cache) -> Task[list[Part]]:
    check_total_size(paths)
    found = []
    for index, path in enumerate(paths):
        share = 0.9 * index / len(paths), 0.9 * (index + 1) / len(paths)
        contents = yield from portion(cached(path, cache), *share)
        found += [(path, name, entry) for name, entry in chosen_variables(path, contents, choices)]
        yield Progress(share[1])
    # Guesses hold for all files, so they are made on one that has a marker if any does.
    marked = (f for f in found[:20] if len(found) > 1 and _has_marker(cache[f[0]].sources[f[1]]))
    lead = next(marked, found[0])
    parts = {}
    for place in dict.fromkeys([lead, *found]):
        try:
            parts[place] = yield from portion(_part(*place, choices, cache), 0.9, 1, "Arranging")
        except InputError as error:
            if len(found) == 1 or place is lead:
                raise
            raise choices.apart(f"{place[0].name} differs from {lead[0].name}. {error}") from error
    return [parts[place] for place in found]


def _has_marker(source: Source) -> bool:
    return isinstance(source, Sheet) and marker_column(source) is not None


def _part(path: Path, name: str, entry: str, choices: Choices, cache: Cache) -> Task[Part]:
    contents, added = cache[path], (yield from added_tables(path, choices, cache))
    source = contents.sources[name]
    tables = _beside(name, [t for t in contents.tables if not _is_source(t, name, source)])
    recording: Recording
    if isinstance(source, Sheet):
        recording = yield from from_sheet(source, choices)
    elif isinstance(source, Block):
        recording = arrays.from_block(source, [*added, *tables], choices)
    elif isinstance(source, Stack):
        recording = arrays.from_stack(source, [*added, *tables], choices)
    elif isinstance(source, Nest):
        recording = arrays.from_nest(source, [*added, *tables], choices)
    else:
        recording = source
    if isinstance(source, Block | Stack | Nest):
        recording = replace(recording, channel_table=channel_columns(recording, [*added, *tables]))
        if isinstance(recording, Epochs):
            signals = behaviour_arrays(recording, name, contents.sources)
            recording = replace(recording, behaviour=signals)
    if isinstance(recording, Spikes):
        named = choices.pick("time_column") if isinstance(source, Sheet) else name
        recording = spikes_in_seconds(recording, named, choices)
    elif isinstance(recording, Continuous) and recording.clock is not None and not recording.rate:
        recording = clocked(recording, recording.clock, choices.notes)
    rate, start = stated_rate(contents.scalars), contents.scalars.get("tmin")
    start = None if choices.settings.start_time else start
    if isinstance(recording, Epochs) and recording.times is None and rate and start:
        recording = replace(recording, times=start + np.arange(recording.values.shape[2]) / rate)
    series = {n: contents.sources[n] for n in contents.behaviour if n != name}
    behaviour = {n: each for n, each in series.items() if isinstance(each, Continuous)}
    return Part(path, name, entry, recording, tables, added, rate, behaviour)


def _is_source(table: Table, name: str, source: Source) -> bool:
    return table.name == name or (isinstance(source, Sheet) and table.frame is source.frame)


def _beside(name: str, tables: list[Table]) -> list[Table]:
    """The tables of a variable's own person or session, where a file holds several."""
    if not (own := owner_of(name)):
        return tables
    theirs = re.compile(re.sub(r"\d+", r"\\d+", re.escape(own)) + "(/|$)")
    return [
        replace(table, name=table.name.removeprefix(own).lstrip("/"))
        for table in tables
        if f"{table.name}/".startswith(f"{own}/")
    ] + [table for table in tables if not theirs.match(table.name)]
