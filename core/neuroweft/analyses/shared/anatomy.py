"""What the channel table says of where channels lie, going by its values and by general words."""

import re
from dataclasses import dataclass

import numpy as np

from neuroweft.arrays import Array
from neuroweft.data.trials import Trials, class_name

_AREA_WORDS = {"area", "areas", "region", "regions", "structure", "location", "acronym", "nucleus"}
_BOOKKEEPING = {"quality", "unit", "units", "source", "file", "group", "label", "kslabel", "status"}
_PLACE_WORDS = re.compile(r"cent(er|re|roid)s?|pos(itions?)?|loc(ations?)?|coord\w*|xy|med|com")
_PAIRS = ("x", "y"), ("0", "1"), ("1", "2"), ("col", "row"), ("column", "row")
_MOST_AREAS = 16
_UNKNOWN, _OTHERS = "unknown", "others"


@dataclass(frozen=True)
class Areas:
    """Each channel's number among ``names``."""

    column: str
    codes: Array
    names: tuple[str, ...]


def words(name: object) -> list[str]:
    """Those of "roiCenters_1" are roi, centers and 1."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", str(name))]


def numbers(trials: Trials) -> dict[str, Array]:
    """The numeric columns that vary."""
    table = trials.channel_table
    return {
        name: column.to_numpy(float, na_value=np.nan)
        for name, column in table.items()
        if column.dtype.kind in "iuf" and column.nunique() > 1
    }


def areas(trials: Trials) -> Areas | None:
    """A column that is named for areas, or else one of a few words, such as types of cell."""
    named, others = [], []
    for name, column in trials.channel_table.items():
        texts = column.map(class_name, na_action="ignore")
        if not 1 < (count := texts.nunique()) <= max(2, len(column) // 2):
            continue
        if _AREA_WORDS & {*words(name)} and (column.dtype.kind != "f" or count <= _MOST_AREAS):
            named.append((name, texts))
        elif (
            column.dtype.kind == "O" and count <= _MOST_AREAS and not _BOOKKEEPING & {*words(name)}
        ):
            others.append((name, texts))
    if not named + others:
        return None
    name, texts = (named + others)[0]
    texts = texts.astype(object).fillna(_UNKNOWN)
    if len(counts := texts.value_counts()) > _MOST_AREAS:
        texts = texts.where(texts.isin(counts.index[: _MOST_AREAS - 1]), _OTHERS)
    codes, names = texts.factorize(sort=True)
    return Areas(str(name), codes, tuple(names))


def depths(trials: Trials) -> tuple[str, Array] | None:
    columns = numbers(trials).items()
    return next(((n, v) for n, v in columns if {"depth", "depths", "dv"} & {*words(n)}), None)


def places(trials: Trials) -> tuple[tuple[str, str], Array] | None:
    """The names of two columns that place the channels in a plane, and those (channel, 2)."""
    columns = numbers(trials)
    names = {tuple(words(name)): name for name in columns}
    for first, second in _PAIRS:
        for parts, name in names.items():
            partner = names.get(tuple(second if word == first else word for word in parts))
            placing = not first.isdigit() or any(map(_PLACE_WORDS.fullmatch, parts))
            if first in parts and partner is not None and placing:
                found = np.column_stack([columns[name], columns[partner]])
                if np.isfinite(found).all(axis=1).mean() >= 0.5:
                    return (name, partner), found
    return None
