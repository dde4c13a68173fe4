"""What the text in a table's cells stands for: numbers, times of day or classes."""

import re
import unicodedata

import numpy as np
import pandas as pd

from neuroweft.arrays import Array
from neuroweft.chunks import slices
from neuroweft.data.trials import class_name
from neuroweft.errors import InputError
from neuroweft.io.readers.limits import VALUES_PER_STEP

BLANKS = ("", "N/A", "n/a", "#N/A", "NaN", "nan", "NAN")
NAMES_OR_BLANKS = ("NA", "NULL", "null")
"""Among numbers these are missing. Among words they are names, as of noradrenaline or a mutant."""
MISSING = BLANKS + NAMES_OR_BLANKS
_NUMBER = re.compile(r"[-+−]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
GROUPED = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_CLOCK = re.compile(r"(\d{4}-\d\d-\d\d[ T])?\d\d?:\d\d:\d\d(\.\d+)?(Z|[-+]\d\d:?\d\d)?")


def as_text(value: object) -> str:
    """A cell without the differences that nobody sees, such as spaces or how accents are stored."""
    return " ".join(unicodedata.normalize("NFKC", class_name(value)).split())


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def as_number(cell: str) -> float:
    return float(cell.replace(",", ".").replace("−", "-"))


def uniform(column: pd.Series, title: str) -> pd.Series:
    """A column as all numbers or all text. Each distinct value is looked at once."""
    if column.dtype.kind in "biuf":
        return column
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes, values = column.array.codes, column.array.categories
    else:
        codes, values = column.factorize()
    counts = np.zeros(len(values), int)
    for part in slices(
        len(codes), VALUES_PER_STEP
    ):  # bincount would copy all codes at eight bytes each
        counts += np.bincount(codes[part] + 1, minlength=len(values) + 1)[1:]
    cells = [as_text(value) if count else "" for value, count in zip(values, counts, strict=True)]
    present = [cell for cell in cells if cell not in MISSING]
    if present and all(map(_CLOCK.fullmatch, present[:20])) and "time" in title.lower():
        numbers = _clock_seconds(cells)
    elif all(map(is_number, present)):
        _check_commas(present, title)
        numbers = [np.nan if cell in MISSING else as_number(cell) for cell in cells]
    else:
        _check_slips(cells, counts, codes, title)
        classes = _spelled_alike([*cells, ""], np.append(counts, 0))
        spelled = pd.Categorical.from_codes(classes.codes[codes], dtype=classes.dtype)
        return pd.Series(spelled, column.index, copy=False)
    return pd.Series(np.append(numbers, np.nan)[codes], column.index)


def _check_commas(numbers: list[str], title: str) -> None:
    commas = [cell for cell in numbers if "," in cell]
    if commas and all(map(GROUPED.fullmatch, commas)):
        raise InputError(
            f"In the column “{title}”, the comma of “{commas[0]}” could mark decimals or"
            " thousands. Save the numbers with a decimal point and no thousands separator."
        )


def _check_slips(cells: list[str], counts: Array, codes: Array, title: str) -> None:
    """Words among numbers are slips, unless they look like classes: 0, 45, 90 and "blank"."""
    words = [code for code, cell in enumerate(cells) if not (is_number(cell) or cell in MISSING)]
    n_numbers = sum(map(is_number, cells))
    rare = counts[words].sum() <= min(2, len(codes) / 10)
    garbled = any(re.search(r"\d\.\d", cells[code]) for code in words)
    if n_numbers >= max(2, len(words) / 4) and (rare or garbled or n_numbers > 50):
        row = np.isin(codes, words).argmax()
        raise InputError(
            f"The column “{title}” holds numbers, but row {row + 1:,} of the data has"
            f" “{cells[codes[row]]}”. Correct it, empty the cell or remove the row."
        )


def _clock_seconds(cells: list[str]) -> list[float]:
    """Times of day as seconds, on a scale that all files share."""
    dated = [cell if "-" in cell[:5] else f"1970-01-01 {cell}" for cell in cells]
    stamps = pd.to_datetime(dated, format="ISO8601", utc=True, errors="coerce")
    return (stamps - pd.Timestamp(0, tz="UTC")).total_seconds().tolist()


def _spelled_alike(cells: list[str], counts: Array) -> pd.Categorical:
    """Words that differ only in case or a full stop are one class; letters may well be two."""
    keys = [cell.casefold().rstrip(".") if len(cell) > 2 else cell for cell in cells]
    usual = {keys[code]: cells[code] for code in np.argsort(counts, kind="stable")}
    pairs, blanks = zip(cells, keys, strict=True), MISSING if any(map(is_number, cells)) else BLANKS
    return pd.Categorical([None if cell in blanks else usual[key] for cell, key in pairs])
