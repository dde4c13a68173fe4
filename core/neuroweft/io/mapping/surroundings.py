"""What lies around a recording in its file: its own session's items, and shared ones."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from neuroweft.io.mapping.arrays.ways import Layout
from neuroweft.io.mapping.clocks import words
from neuroweft.io.mapping.vectors import TIME_NAMES, is_label, path_of
from neuroweft.io.notes import Notes
from neuroweft.io.readers.contents import Contents, Family, Sheet, Source, Table


@dataclass(frozen=True, eq=False)
class Surroundings:
    """Items by the names under which they get roles. ``singles`` are numbers and words."""

    tables: Sequence[Table]
    sources: Mapping[str, Source]
    singles: Mapping[str, Any] = field(default_factory=dict)

    @property
    def scalars(self) -> dict[str, float]:
        return {name: value for name, value in self.singles.items() if not isinstance(value, str)}

    def with_roles(self, given: Mapping[str, str]) -> Self:
        return replace(self, tables=with_roles(self.tables, given))


def with_roles(tables: Sequence[Table], given: Mapping[str, str]) -> list[Table]:
    def marked(table: Table) -> Table:
        own = {name: given[path] for name in table.frame if (path := path_of(table, name)) in given}
        return replace(table, roles=own) if own else table

    return [marked(table) for table in tables] if given else list(tables)


def owner_of(name: str, members: Collection[str] = ()) -> str:
    """The start of a variable's name that stands for its person or session, if any does."""
    steps = name.split("/")[:-1]
    others = [other.split("/") for other in members]
    own = [
        re.search(r"\d", step) or any(other[index : index + 1] != [step] for other in others)
        for index, step in enumerate(steps)
    ]
    return "/".join(steps[: max((i + 1 for i, differs in enumerate(own) if differs), default=0)])


def around(names: Sequence[str], members: Mapping[str, Source], contents: Contents) -> Surroundings:
    """The surroundings of the variables that make up one recording, among all that were chosen."""
    few = list(members)[:: max(1, len(members) // 50)]
    owners = list(dict.fromkeys(owner_of(name, few) for name in dict.fromkeys(names)))
    foreign = {owner_of(name, few) for name in members}
    numbered = re.compile(re.sub(r"\d+", r"\\d+", re.escape(owners[0])))
    depth = owners[0].count("/") + 1

    def own_name(name: str) -> str | None:
        head = "/".join(name.split("/")[:depth])
        if not owners[0] or not (head in foreign or numbered.fullmatch(head)):
            return name
        return name.removeprefix(head).lstrip("/") if [head] == owners else None

    def renamed(items: Mapping[str, Any]) -> dict[str, Any]:
        pairs = ((own_name(name), item) for name, item in items.items() if name not in members)
        return {name: item for name, item in pairs if name is not None}

    tables = [
        table if name == table.name else replace(table, name=name)
        for table in _other_tables(contents.tables, members)
        if (name := own_name(table.name)) is not None
    ]
    tables.sort(key=lambda table: table in contents.tables)
    singles = {**contents.scalars, **contents.texts}
    if owners[1:]:  # what each variable has beside it describes its trial or channel
        rows: dict[str, dict[str, Any]] = {owner: {} for owner in owners}
        for path, value in singles.items():
            parent, _, leaf = path.rpartition("/")
            rows.get(parent, {})[leaf] = value
        tables.append(Table("", pd.DataFrame(list(rows.values()))))
    within = {name for member in members for name in _joined_in(member)}
    sources = {name: each for name, each in contents.sources.items() if name not in within}
    return Surroundings(tables, renamed(sources), renamed(singles))


def _joined_in(name: str) -> list[str]:
    parent, _, leaf = name.rpartition("/")
    return [f"{parent}/{each}".lstrip("/") for each in leaf.split(" + ")]


def _other_tables(tables: Sequence[Table], members: Mapping[str, Source]) -> Iterator[Table]:
    names = {name for member in members for name in _joined_in(member)}
    frames = {id(source.frame) for source in members.values() if isinstance(source, Sheet)}
    for table in tables:
        if table.name not in names and id(table.frame) not in frames:
            data = [name for name in table.frame if path_of(table, name) in names]
            if len(data) < table.frame.shape[1]:
                yield replace(table, frame=table.frame.drop(columns=data)) if data else table


def fellow_vectors(source: Source, found: Surroundings) -> dict[str, Family]:
    """The cells that hold a vector for each array of the source, as other fields of a struct do."""
    if not isinstance(source, Family):
        return {}
    known = {path_of(table, name) for table in found.tables for name in table.frame}
    return {
        name: other
        for name, other in found.sources.items()
        if isinstance(other, Family)
        and name not in known
        and np.array_equal(other.places, source.places)
        and other.largest.size == max(other.largest.shape)
    }


def own_labels(fellows: Mapping[str, Family], layout: Layout) -> str:
    """The name of labels that each array has for its own trials."""
    lengths = {way.length for way in layout.axes}
    for name, family in fellows.items():
        if family.largest.size in lengths and is_label(pd.Series(family.largest.ravel())):
            return name.rpartition("/")[2]
    return ""


def with_fellows(
    found: Surroundings, fellows: Mapping[str, Family], layout: Layout, count: int, notes: Notes
) -> Surroundings:
    """Add what other cells hold for these arrays, which are some of ``count``."""
    tables, singles, sources = list(found.tables), dict(found.singles), dict(found.sources)
    if len(layout.rows) < count:
        tables = []
        for table in found.tables:
            if len(table.frame) != count:
                tables.append(table)
            elif len(rows := table.frame.iloc[layout.rows]) > 1:
                tables.append(replace(table, frame=rows.reset_index(drop=True)))
            else:
                singles |= {path_of(table, name): rows[name].iloc[0] for name in rows}
    for path, family in fellows.items():
        parent, _, name = path.rpartition("/")
        vectors = [family.leaves[row].ravel() for row in layout.rows]
        if len(vectors) == 1:
            values = vectors[0]
        elif TIME_NAMES.intersection(words(name)[:1]) and len(layout.axes) > 1:
            values = max(vectors, key=len)
            if len({vector[0] for vector in vectors if len(vector)}) > 1:
                values = values - values[0]
                notes.add("Time was counted from the first sample of each trial.")
        else:
            continue
        tables.append(Table(parent, pd.DataFrame({name: values})))
        del sources[path]
    return Surroundings(tables, sources, singles)
