"""What several results say, each thing once and with whom it concerns."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from neuroweft.arrays import Array
from neuroweft.findings import Caveat
from neuroweft.wording import listed

T = TypeVar("T")


def by_whom(said: Mapping[str, Sequence[T]], noun: str) -> dict[T, str]:
    """Each thing that is said of any of the names, once, with the words for whom it concerns."""
    names: dict[T, list[str]] = {}
    for name, things in said.items():
        for thing in dict.fromkeys(things):
            names.setdefault(thing, []).append(name)
    return {
        thing: f"Every {noun}" if len(some) == len(said) > 1 else listed(some, most=4)
        for thing, some in names.items()
    }


def caveats_by_name(said: Mapping[str, Sequence[Caveat]], noun: str) -> tuple[Caveat, ...]:
    """Those of all results, each saying whose it is."""
    return tuple(
        replace(
            each,
            text=f"{whose}: {each.text}",
            headline=each.headline and f"{whose}: {each.headline}",
        )
        for each, whose in by_whom(said, noun).items()
    )


def summary_rows(heading: str, summaries: Mapping[str, Mapping[str, Any]]) -> dict[str, Array]:
    """A row for each named summary, and a column for each single value in any of them."""
    columns = {heading: np.array(list(summaries), dtype=str)}
    for key in dict.fromkeys(key for summary in summaries.values() for key in summary):
        values = [summary.get(key) for summary in summaries.values()]
        values = [value.item() if isinstance(value, np.generic) else value for value in values]
        kinds = {type(value) for value in values if value is not None}
        if kinds and kinds <= {int, float}:
            columns[key] = np.array(values, dtype=float if None in values else None)
        elif kinds and not kinds & {list, tuple, dict, np.ndarray}:
            columns[key] = np.array(["" if value is None else str(value) for value in values])
    return columns
