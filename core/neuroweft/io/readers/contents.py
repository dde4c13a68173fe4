"""What a reader finds in a file: things that could be the data, and tables that describe it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import pandas as pd

from neuroweft.arrays import Array
from neuroweft.io.readers.recording import Recording
from neuroweft.io.readers.sheet import Sheet as Sheet


@dataclass(frozen=True, eq=False)
class Block:
    """An array, perhaps still on disk, whose axes are yet to be told apart.

    ``names`` holds the names that the file gives along an axis.
    """

    values: Any
    names: Mapping[int, Sequence[str]] = field(default_factory=dict)

    def __str__(self) -> str:
        return " × ".join(f"{length:,}" for length in self.values.shape) + " array"


@dataclass(frozen=True, eq=False)
class Stack:
    """A matrix for each trial. ``table`` says where in nested cells each one was."""

    matrices: Sequence[Array]
    table: pd.DataFrame

    def __str__(self) -> str:
        return "{:,} matrices like {:,} × {:,}".format(len(self.matrices), *self.matrices[0].shape)


@dataclass(frozen=True, eq=False)
class Nest:
    """Cells of spike times. ``table`` says where in outer cells each of ``cells`` was."""

    cells: Sequence[Array]
    table: pd.DataFrame

    def __str__(self) -> str:
        size = " × ".join(f"{length:,}" for length in self.cells[0].shape)
        return f"{len(self.cells):,} sets of " * (len(self.cells) > 1) + f"{size} spike trains"


@dataclass(frozen=True, eq=False)
class Table:
    """Columns that belong together: event times, labels, channel names.

    ``seconds`` names the columns that the format defines as times on the recording's clock.
    ``kinds`` names the column that tells one type of event from another.
    """

    name: str
    frame: pd.DataFrame
    seconds: tuple[str, ...] = ()
    kinds: str = ""


Source: TypeAlias = Block | Stack | Nest | Sheet | Recording


@dataclass(frozen=True, eq=False)
class Contents:
    """``sources`` has the likeliest first. ``scalars`` are single numbers, such as a rate.

    ``unreadable`` has a sentence for each part of the file that could not be read, by its name.
    ``behaviour`` names the sources that the format defines as what the subject did. ``notes`` say
    what the reader did or left undone, such as applying projectors.
    """

    sources: dict[str, Source] = field(default_factory=dict)
    tables: list[Table] = field(default_factory=list)
    scalars: dict[str, float] = field(default_factory=dict)
    unreadable: dict[str, str] = field(default_factory=dict)
    behaviour: Sequence[str] = ()
    notes: Sequence[str] = ()
