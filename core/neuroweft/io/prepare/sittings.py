"""Find the column that says whose trials they are, or from which day, and is no condition."""

import re

import pandas as pd

from neuroweft.data.naming import ROLES, is_a, role_of
from neuroweft.io.mapping.clocks import words
from neuroweft.io.mapping.columns import TRIAL, named

_VAGUE = {"folder", "recording", "session", "sess", "ses"}
"""Labs also give these names to what holds a single condition."""
_SITTINGS = ROLES["people"] | ROLES["days"] | _VAGUE
_INITIALS = {"s", "p", "d", "id"}
_PATHS = {"folder", "recording", "file", "name"}
_PERSON_CODE = re.compile(r"[sp]\d\d+", re.IGNORECASE)


def sitting_column(table: pd.DataFrame) -> str | None:
    """The finest column within which the electrodes stayed put and the conditions changed.

    Its values must only number people or days, and each must hold most classes of a label. Where
    there is no label at all, the names have to say outright that they are people or days.
    """
    varied = [name for name in table if table[name].nunique() > 1]
    candidates = [name for name in varied if _numbers_sittings(table, name)]
    others = [n for n in varied if n not in candidates and not named(table[[n]], TRIAL)]
    labels = [_wording(table[name]) if name in _PATHS else table[name] for name in others]
    labels = [label for label in labels if 1 < label.nunique() <= len(table) / 2]
    found = [
        name
        for name in candidates
        if any(_recurs(label, table[name]) for label in labels)
        or (not labels and _is_outright(table, name))
    ]
    return max(found, key=lambda name: table[name].nunique(), default=None)


def _wording(column: pd.Series) -> pd.Series:
    """Names without their numbers: "light3" and "light4" are one class."""
    return column.map({value: " ".join(words(value)) for value in column.unique()})


def _numbers_sittings(table: pd.DataFrame, name: str) -> bool:
    if role_of(name) == "people":
        return True
    if not is_a(name, _SITTINGS):
        return False
    said = _wording(table[name].dropna()).unique()
    return len(said) == 1 and set(said[0].split()) <= _SITTINGS | _INITIALS


def _is_outright(table: pd.DataFrame, name: str) -> bool:
    value = str(table[name].dropna().iloc[0])
    said = {*words(name), *words(value)}
    return bool(said & {"id", *_SITTINGS - _VAGUE} or _PERSON_CODE.fullmatch(value))


def _recurs(label: pd.Series, sittings: pd.Series) -> bool:
    return bool(label.groupby(sittings).nunique().min() > label.nunique() / 2)
