"""A file as a tree, with the size of each item and a peek at its values."""

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from neuroweft.io.choices import Choices, Offer
from neuroweft.io.mapping.surroundings import owner_of
from neuroweft.io.readers.contents import Block, Contents, Family, Sheet, Source, child_path
from neuroweft.wording import capitalised

_MOST_CHILDREN = 2000
_PEEK = 4


@dataclass
class Branch:
    """``item`` is the name under which it has a role, and ``variable`` that as the data."""

    name: str
    holds: str = ""
    item: str = ""
    variable: str = ""
    children: list["Branch"] = field(default_factory=list)
    opened: bool = False

    def walk(self) -> Iterator["Branch"]:
        yield self
        for child in self.children:
            yield from child.walk()


def outline(contents: Contents, choices: Choices, roles: Mapping[str, Offer]) -> list[Branch]:
    """The names of the files, the data with the ways in which it repeats, and all other items."""
    ways = [Branch(key, offer.about, key) for key, offer in roles.items() if offer.about]
    of_files = [way for way in ways if way.name.startswith(("file part", "folder"))]
    sections = [Branch("File names", children=of_files, opened=True)] * bool(of_files)
    if names := choices.variables:
        source = contents.sources.get(names[0])
        data = Branch(
            str(choices.offers["variable"].value),
            f"{len(names):,} variables" if names[1:] else _described(source),
            children=_nested([way for way in ways if way not in of_files]),
            opened=True,
        )
        if isinstance(source, Sheet):
            data.children += _columns(source.frame, "")
        sections.append(data)
    return sections + _others(contents, choices.variables, roles)


def _nested(ways: list[Branch]) -> list[Branch]:
    """The pieces of a split way go under it."""
    kinds = "name", "index", "axis", "channel"
    by_key = {way.item: way for way in ways}
    top = []
    for way in sorted(ways, key=lambda way: kinds.index(way.item.split()[0])):
        if whole := by_key.get(way.item.rpartition(".")[0]):
            whole.children.append(way)
            whole.opened = True
        else:
            top.append(way)
    return top


def _others(contents: Contents, variables: Sequence[str], roles: Container[str]) -> list[Branch]:
    root, chosen = Branch(""), set(variables)
    branches = {"": root}
    owner = owner_of(variables[0], variables[:50]) if chosen else ""

    def branch(path: str) -> Branch:
        if path not in branches:
            parent, _, name = path.rpartition("/")
            item = path.removeprefix(f"{owner}/") if owner else path
            branches[path] = Branch(name, item=item * (item in roles))
            if len(siblings := branch(parent).children) < _MOST_CHILDREN:
                siblings.append(branches[path])
        return branches[path]

    data = {id(getattr(contents.sources.get(name), "frame", None)) for name in chosen}
    held: dict[str, str] = {}
    for table in contents.tables:
        if id(table.frame) not in data and table.name not in chosen:
            held |= {each.item: each.holds for each in _columns(table.frame, table.name)}
    held |= {name: _described(source) for name, source in contents.sources.items()}
    held |= {name: f"{value:g}" for name, value in contents.scalars.items()}
    held |= {**contents.texts, **contents.unreadable}
    for path in dict.fromkeys([*contents.order, *held]):
        if path in held and path not in chosen:
            branch(path).holds = held[path]
            branch(path).variable = path * (path in contents.sources)
    for each in root.walk():
        inner = list(each.walk())[1:]
        each.opened = not each.holds and len(inner) <= 20 and any(b.item for b in inner)
    return root.children


def _columns(frame: pd.DataFrame, table: str) -> list[Branch]:
    head = frame.iloc[:_PEEK, :_MOST_CHILDREN]
    return [
        Branch(str(name), f"{len(frame):,}: {_peek(values, len(frame))}", child_path(table, name))
        for name, values in zip(head, head.to_numpy(object).T, strict=True)
    ]


def _described(source: Source | None) -> str:
    values = source.values if isinstance(source, Block) else None
    if isinstance(source, Family):
        values = source.largest
    if isinstance(values, np.ndarray):
        return f"{source}: {_peek(values.flat[:_PEEK], values.size)}"
    return capitalised(str(source or ""))


def _peek(values: np.ndarray, count: int) -> str:
    words = (
        _number(float(v)) if isinstance(v, float | np.floating) else str(v)[:20] for v in values
    )
    return ", ".join(words) + ", …" * (count > _PEEK)


def _number(value: float) -> str:
    return f"{value:,.2f}" if 1000 <= abs(value) < 1e12 else f"{value:.4g}"
