"""What lies around a recording in its file: its own session's items, and shared ones."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from neuroweft.io.mapping.arrays.ways import Layout
from neuroweft.io.mapping.clocks import words
from neuroweft.io.mapping.names import sharing_parts, telling_parts
from neuroweft.io.mapping.vectors import TIME_NAMES, columns_of, is_label, names_rate, path_of
from neuroweft.io.notes import Notes
from neuroweft.io.readers.contents import Contents, Family, Sheet, Source, Table, child_path

_LEAST_EVENTS = 4


@dataclass(frozen=True, eq=False)
class Surroundings:
    """Items by the names under which they get roles. ``singles`` are numbers and words."""

    tables: Sequence[Table]
    sources: Mapping[str, Source]
    singles: Mapping[str, Any] = field(default_factory=dict)

    @property
    def scalars(self) -> dict[str, float]:
        return {name: value for name, value in self.singles.items() if not isinstance(value, str)}

    def with_shared_rate(self) -> Self:
        """A rate that every trial states alike is the recording's."""
        rates = {
            path_of(table, name): float(column.iloc[0])
            for table, name, column in columns_of(self.tables)
            if names_rate(name) and column.dtype.kind in "iuf" and column.nunique() == 1
        }
        return self.with_singles(rates)

    def with_singles(self, singles: Mapping[str, Any]) -> Self:
        """These columns, each as one value."""
        tables = []
        for table in self.tables:
            gone = [name for name in table.frame if path_of(table, name) in singles]
            if len(gone) < table.frame.shape[1]:
                frame = table.frame.drop(columns=gone) if gone else None
                tables.append(table if frame is None else replace(table, frame=frame))
        return replace(self, tables=tables, singles={**self.singles, **singles})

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
        # Where several make up one recording, the others hold no sessions but perhaps its events.
        if not owners[0] or not (head in foreign or (numbered.fullmatch(head) and not owners[1:])):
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
    within = {name for member in members for name in joined_in(member)}
    for member, source in members.items():
        if isinstance(source, Sheet):  # whose columns may be vectors of the file
            within |= {child_path(member.rpartition("/")[0], name) for name in source.frame}
    sources = {name: each for name, each in contents.sources.items() if name not in within}
    found = Surroundings(tables, renamed(sources), renamed(singles))
    return found if owners[0] or len({*names}) > 1 else _namesakes(found, names[0], members)


def _namesakes(found: Surroundings, name: str, members: Collection[str]) -> Surroundings:
    """ "labels2" goes with "data2" alone, and "y_test" with "X_test". They lose that ending."""
    tags = dict(zip(members, telling_parts(list(members)), strict=True))
    if not all(tags.values()):
        return found
    paths = [path_of(table, column) for table, column, _ in columns_of(found.tables)]
    owned = sharing_parts([*paths, *found.singles, *found.sources], [*tags.values()])

    def own_name(path: str) -> str | None:
        tag, plain = owned.get(path, (tags[name], path))
        return plain if tag == tags[name] else None

    def renamed(items: Mapping[str, Any]) -> dict[str, Any]:
        return {new: item for path, item in items.items() if (new := own_name(path))}

    tables = []
    for table in found.tables:
        if owned.keys().isdisjoint(path_of(table, column) for column in table.frame):
            if (plain := own_name(table.name)) is not None:
                tables.append(table if plain == table.name else replace(table, name=plain))
        elif own := renamed({path_of(table, c): values for c, values in table.frame.items()}):
            frame = pd.DataFrame({path.rpartition("/")[2]: values for path, values in own.items()})
            tables.append(replace(table, frame=frame))
    return Surroundings(tables, renamed(found.sources), renamed(found.singles))


def joined_in(name: str) -> list[str]:
    """The tables that a name such as "study/signals + timings" lays side by side."""
    parent, _, leaf = name.rpartition("/")
    return [child_path(parent, each) for each in leaf.split(" + ")]


def _other_tables(tables: Sequence[Table], members: Mapping[str, Source]) -> Iterator[Table]:
    names = {name for member in members for name in joined_in(member)}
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
    return {
        name: other
        for name, other in found.sources.items()
        if isinstance(other, Family)
        and np.array_equal(other.places, source.places)
        and other.holds_vectors
    }


def own_labels(fellows: Mapping[str, Family], layout: Layout) -> str:
    """The name of labels that each array has for its own trials."""
    lengths = {way.length for way in layout.axes}
    for name, family in fellows.items():
        labels = family.largest.ravel()
        own = not all(np.array_equal(labels, leaf.ravel()) for leaf in family.leaves)
        if own and labels.size in lengths and is_label(pd.Series(labels)):
            return name.rpartition("/")[2]
    return ""


def own_events(fellows: Mapping[str, Family], layout: Layout) -> str:
    """The name of a short list of times that each array has."""
    lengths = {way.length for way in layout.axes}
    for name, family in fellows.items():
        times = family.largest.ravel().astype(float)
        short = _LEAST_EVENTS <= len(times) < max(lengths) / 20
        steps = np.diff(times)
        # Numbers of channels rise too, but mostly by one.
        if short and (steps > 0).all() and np.median(steps) > 1:
            return name.rpartition("/")[2]
    return ""


def shared_out(found: Surroundings, row: int, count: int) -> Surroundings:
    """Give one of several numbered variables its value of the labels that they share."""
    return found.with_singles(
        {
            path_of(table, name): column.iloc[row : row + 1].item()
            for table, name, column in columns_of(found.tables)
            if len(column) == count and is_label(column) and not column.is_unique
        }
    )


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
    frames: dict[tuple[str, int], dict[str, Any]] = {}
    known = {path_of(table, name) for table, name, _ in columns_of(found.tables)}
    for path, family in fellows.items():
        parent, _, name = path.rpartition("/")
        if path in known:  # it is the same for all arrays, and a column already
            if len(layout.rows) == 1:
                del sources[path]
            continue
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
        frames.setdefault((parent, len(values)), {})[name] = values
        del sources[path]
    return Surroundings(_extended(tables, frames), sources, singles)


def _extended(tables: Sequence[Table], more: dict[tuple[str, int], dict[str, Any]]) -> list[Table]:
    """Vectors of one place and length belong together, as events' times and classes do."""
    extended = []
    for table in tables:
        columns = more.pop((table.name, len(table.frame)), None)
        extended.append(replace(table, frame=table.frame.assign(**columns)) if columns else table)
    return extended + [Table(parent, pd.DataFrame(own)) for (parent, _), own in more.items()]
