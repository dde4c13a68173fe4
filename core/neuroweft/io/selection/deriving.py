"""Make a column of the trial table from others. What is missing in those stays missing."""

import numpy as np
import pandas as pd

from neuroweft.errors import InputError
from neuroweft.io.choices import require
from neuroweft.io.selection.rules import among, class_names, numbers_in
from neuroweft.io.selection.settings import Derived


def derived_column(new: Derived, table: pd.DataFrame, sources: pd.Series) -> pd.Series:
    """``sources`` has each trial's recording, whose first trial has no previous one."""
    if new.name in table:
        raise InputError(f"There already is a column “{new.name}”. Give the new one another name.")
    require("column", [*new.columns, *new.within], table)
    first, last = table[new.columns[0]], table[new.columns[-1]]
    groups = [table[name] for name in new.within]
    match new.how:
        case "above":
            values = pd.Series(numbers_in(first))
            return (values > new.threshold).map({True: "yes", False: "no"}).where(values.notna())
        case "sign":
            return pd.Series(np.sign(numbers_in(first)) + 0)
        case "difference":  # rounded, so that 0.3 - 0.1 and 0.2 - 0 are one class
            return pd.Series(numbers_in(first) - numbers_in(last)).round(12) + 0
        case "cross":
            return _names(first) + " × " + _names(last)
        case "previous":
            return first.groupby([sources, *groups], dropna=False).shift()
        case "merge":
            merged = _names(first)
            for name, old in new.classes.items():
                merged = merged.mask(among(first, old), name)
            return merged
        case "split":
            return _split(first, new.parts, groups)


def _names(column: pd.Series) -> pd.Series:
    return pd.Series(class_names(column), dtype="str")


def _split(column: pd.Series, parts: int, groups: list[pd.Series]) -> pd.Series:
    """Parts numbered from 1, or "low" and "high". A value on a border goes to the lower one."""
    values = pd.Series(numbers_in(column))
    alike = values.groupby(groups or np.zeros(len(values)), dropna=False)
    borders = [alike.transform("quantile", part / parts) for part in range(1, parts)]
    numbers = pd.Series(1 + np.sum([values > border for border in borders], axis=0))
    numbers = numbers.where(values.notna())
    if numbers.nunique() < parts:
        raise InputError(f"“{column.name}” has too many equal values to be split into {parts}.")
    return numbers.map({1: "low", 2: "high"}) if parts == 2 else numbers
