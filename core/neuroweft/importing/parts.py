"""Read the files, and find in each the recording and the tables that go with it."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

from neuroweft.errors import InputError
from neuroweft.importing import arrays
from neuroweft.importing.choices import Choices, listed
from neuroweft.importing.clocks import clocked, spikes_in_seconds
from neuroweft.importing.columns import marker_column
from neuroweft.importing.sheets import from_sheet
from neuroweft.readers.contents import Block, Contents, Nest, Sheet, Source, Stack, Table
from neuroweft.readers.formats import check_total_size, natural, read
from neuroweft.readers.recording import Continuous, Recording, Spikes
from neuroweft.tasks import Progress, Task, portion

Cache: TypeAlias = dict[Path, Contents]
"""What has been read, so that a preview can be redone without reading again."""
_MOST_OFFERS = 1000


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


def cached(path: Path, cache: Cache) -> Task[Contents]:
    if path not in cache:
        cache[path] = yield from portion(read(path), 0, 1, f"Reading {path.name}")
    return cache[path]


def find_parts(paths: Sequence[Path], choices: Choices, cache: Cache) -> Task[list[Part]]:
    check_total_size(paths)
    found = []
    for index, path in enumerate(paths):
        share = 0.9 * index / len(paths), 0.9 * (index + 1) / len(paths)
        contents = yield from portion(cached(path, cache), *share)
        found += [(path, name, entry) for name, entry in _variables(path, contents, choices)]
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


def _variables(path: Path, contents: Contents, choices: Choices) -> list[tuple[str, str]]:
    """The names that the chosen variable stands for, each with what its * stands for."""
    sources = contents.sources
    if not sources:
        found = " ".join(contents.unreadable[:3]) or (
            "It has no array of two or more axes, table or cell of spike times. Save the data as"
            " trial × channel × time."
        )
        raise InputError(f"{path.name} holds nothing that can be the recording. {found}")
    for sentence in contents.unreadable[:10]:
        choices.note(sentence)
    options = _options(sources)
    best = next(iter(options))
    if choices.is_open("variable") and len(options) == 1:
        choices.show("variable", best, options)  # the next file may name its only one otherwise
        wanted = best
    else:
        wanted = choices.pick("variable", best, options)
    form = re.compile(re.escape(wanted).replace(r"\*", r"\d+"))
    names = [wanted] if wanted in sources else sorted(filter(form.fullmatch, sources), key=natural)
    if not names:
        if choices.is_guess("variable"):
            raise choices.apart(f"{path.name} holds other variables than the files before it.")
        lack = f"{path.name} has no data named “{wanted}”. It has {listed(options, 6)}."
        raise InputError(next((s for s in contents.unreadable if f"“{wanted}”" in s), lack))
    return [(name, _entry(name, wanted) if len(names) > 1 else "") for name in names]


def _options(sources: dict[str, Source]) -> dict[str, str]:
    """Each variable in words; before those that differ only in digits, all of them as one."""
    patterns = {name: re.sub(r"\d+", "*", name) for name in sources}
    counts = Counter(patterns.values())
    options: dict[str, str] = {}
    for name, pattern in patterns.items():
        source, count = sources[name], counts[pattern]
        if count > 1:
            options.setdefault(pattern, f"{pattern} (all {count:,}, like {source})")
        elif "*" in pattern.rpartition("/")[0]:  # a person's name, which the next file lacks
            name = pattern
        options[name] = str(source).capitalize() if name == "table" else f"{name} ({source})"
    return dict(list(options.items())[:_MOST_OFFERS])


def _entry(name: str, pattern: str) -> str:
    steps = zip(name.split("/"), pattern.split("/"), strict=True)
    return "/".join(step for step, wanted in steps if step != wanted)


def _part(path: Path, name: str, entry: str, choices: Choices, cache: Cache) -> Task[Part]:
    contents, added = cache[path], []
    source = contents.sources[name]
    if second := choices.pick("table_file"):
        other = Path(second.replace("{name}", path.stem))
        added = (yield from cached(other, cache)).tables
        if not added:
            reasons = " ".join(cache[other].unreadable[:3])
            raise InputError(f"{other.name} holds no labels or events. {reasons}".strip())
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
    if isinstance(recording, Spikes):
        named = choices.pick("time_column") if isinstance(source, Sheet) else name
        recording = spikes_in_seconds(recording, named, choices)
    elif isinstance(recording, Continuous) and recording.clock is not None and not recording.rate:
        recording = clocked(recording, recording.clock, choices)
    return Part(path, name, entry, recording, tables, added, arrays.stated_rate(contents.scalars))


def _is_source(table: Table, name: str, source: Source) -> bool:
    return table.name == name or (isinstance(source, Sheet) and table.frame is source.frame)


def _beside(name: str, tables: list[Table]) -> list[Table]:
    """The tables of a variable's own person or session, where a file holds several."""
    own = re.match(r".*\d[^/]*(?=/)", name)
    if not own:
        return tables
    theirs = re.compile(re.sub(r"\d+", r"\\d+", re.escape(own[0])) + "(/|$)")
    return [
        replace(table, name=table.name.removeprefix(own[0]).lstrip("/"))
        for table in tables
        if f"{table.name}/".startswith(f"{own[0]}/")
    ] + [table for table in tables if not theirs.match(table.name)]
