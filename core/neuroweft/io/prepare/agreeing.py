"""Make recordings speak as the first does: in its units, and with its spelling of labels."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from neuroweft.errors import InputError
from neuroweft.io.mapping.events import spelling
from neuroweft.io.notes import Notes
from neuroweft.io.prepare.steps import COUNTS, RATES
from neuroweft.io.readers.recording import Epochs, distinct, float_type
from neuroweft.tasks import Progress, Task

_POWERS = {"": 0, "k": 3, "c": -2, "m": -3, "µ": -6, "μ": -6, "u": -6, "n": -9, "p": -12, "f": -15}
_MEASURE = re.compile(f"([{''.join(_POWERS)}]?)(V|A|T|N|S|Pa|Nm|m|g|m/s|T/m)")


def in_units_of_first(
    pieces: Sequence[Epochs], names: Sequence[str], notes: Notes
) -> Task[list[Epochs]]:
    """Each channel in the unit that it has in the first recording which gives one."""
    units = [_units(piece) for piece in pieces]
    common = next((piece.unit for piece in pieces if piece.unit), "")
    wanted = {c: u for each in units[::-1] for c, u in each.items() if u}
    if all(piece.unit for piece in pieces):
        wanted = dict.fromkeys(wanted, common)
    converted = []
    for piece, name, own in zip(pieces, names, units, strict=True):
        targets = [wanted.get(channel, "") for channel in own]
        factors = [_factor(*pair, name) for pair in zip(own.values(), targets, strict=True)]
        if any(target and not unit for unit, target in zip(own.values(), targets, strict=True)):
            notes.add("Some files give no unit, and were taken to have that of the others.")
        if any(factor != 1 for factor in factors):
            notes.add("Files in other units were converted to those of the first.")
            scale = np.array(factors, float_type(piece.values.dtype))[:, None]
            piece = replace(
                piece,
                values=piece.values * scale,
                unit=targets[0] if len(set(targets)) == 1 else "",
                channel_table=piece.channel_table.assign(unit=targets),
            )
        converted.append(piece)
        yield Progress(len(converted) / len(pieces))
    return converted


def _units(piece: Epochs) -> dict[str, str]:
    """The unit of each channel. Spikes have none, and their column “unit” names neurons."""
    units = [piece.unit] * len(piece.channels)
    if piece.kind == "spikes" and piece.unit in (COUNTS, RATES):
        units = [""] * len(units)
    elif not piece.unit and piece.kind != "spikes" and "unit" in piece.channel_table:
        units = [unit if isinstance(unit, str) else "" for unit in piece.channel_table["unit"]]
    return dict(zip(distinct([name.casefold() for name in piece.channels]), units, strict=True))


def _factor(unit: str, target: str, name: str) -> float:
    if not unit or unit == target:
        return 1.0
    ours, theirs = _MEASURE.fullmatch(unit), _MEASURE.fullmatch(target)
    if not (ours and theirs and ours[2] == theirs[2]):
        raise InputError(
            f"{name} is in {unit}, which cannot be converted to the {target} of the other"
            " recordings. Export them in one unit, or open them one at a time."
        )
    return float(10.0 ** (_POWERS[ours[1]] - _POWERS[theirs[1]]))


def spelled_as_first(tables: Sequence[pd.DataFrame]) -> list[pd.DataFrame]:
    """Columns and classes that differ between files only by their case become one."""
    titles: dict[str, str] = {}
    classes: dict[str, dict[str, str]] = {}
    spelled = []
    for table in tables:
        table = table.rename(columns=_respelled(list(table), titles))
        for name, column in table.items():
            if column.dtype.kind == "O":
                words = [value for value in column.unique() if isinstance(value, str)]
                if changes := _respelled(words, classes.setdefault(name, {})):
                    table[name] = [changes.get(value, value) for value in column]
        spelled.append(table)
    return spelled


def _respelled(words: list[str], known: dict[str, str]) -> dict[str, str]:
    """The words that were first spelled otherwise. A file that has both spellings means two."""
    if len({spelling(word) for word in words}) < len(words):
        return {}
    return {w: known[spelling(w)] for w in words if known.setdefault(spelling(w), w) != w}
