"""A table as a reader hands it over."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import pandas as pd

TIME_OF_DAY = "time of day"
"""The unit of a column that was written as on a clock, and now holds seconds."""


@dataclass(frozen=True, eq=False)
class Sheet:
    """A table whose layout is yet to be told. Without a header, columns are numbered.

    The rest is what the file states: its sampling rate, how many channels it has, and each
    column's unit and quality.
    """

    frame: pd.DataFrame
    headed: bool = True
    rate: float | None = None
    units: Mapping[str, str] = field(default_factory=dict)
    quality: Mapping[str, str] = field(default_factory=dict)
    n_channels: int | None = None

    def __str__(self) -> str:
        return "table of {:,} rows × {:,} columns".format(*self.frame.shape)
