"""Sort the rows of a table into trials, channels and time bins."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from neuroweft.arrays import Array
from neuroweft.errors import InputError
from neuroweft.importing import columns
from neuroweft.importing.choices import Choices, require
from neuroweft.importing.clocks import in_seconds
from neuroweft.importing.columns import codes_of, constant_within, first_rows, is_numeric
from neuroweft.readers.contents import Sheet
from neuroweft.readers.grid import is_number
from neuroweft.readers.limits import check_trials
from neuroweft.readers.recording import (
    Epochs,
    distinct,
)
from neuroweft.trials import class_name


@dataclass
class Rows:
    """A table, and the roles that its columns have been given so far."""

    sheet: Sheet
    choices: Choices

    def __post_init__(self) -> None:
        self.frame = self.sheet.frame
        self.roles: dict[str, str] = {}

    def spike_trials(self, units: Array) -> Array:
        """Number the trials of a list of spikes, whose numbers may start again in each block."""
        trials = self.codes(self.roles["trial"])[0]
        for name in self.rest():
            column = self.frame[name]
            if (
                not columns.describes(self.frame, name)
                or constant_within(column, units, first_rows(units))
                or constant_within(column, trials, first_rows(trials))
            ):
                continue
            mixed = column.groupby(trials).nunique(dropna=False) > 1
            if mixed.mean() < 0.25:
                number = self.frame[self.roles["trial"]][trials == mixed.idxmax()].iloc[0]
                raise InputError(
                    f"Trial {class_name(number)} has more than one “{name}”. Correct it."
                )
            trials = _split(trials, column)
        return trials

    def role(self, role: str, guess: str | None, *, needed: bool = False) -> Any:
        field, options = f"{role}_column", list(self.frame)[:300]
        if needed and guess is None:
            self.choices.ask(
                field, f"The table does not say which is its {role} column.", None, options
            )
        name = self.choices.pick(field, guess, options)
        if name is None and needed:
            raise InputError(f"This layout needs a {role} column. Choose one, or another layout.")
        if name is not None:
            name = (
                next((n for n in self.frame if n.lower() == name.lower()), name)
                if name not in self.frame
                else name
            )
            require("column", [name], self.frame)
            self.roles[role] = name
        return name

    def rest(self) -> list[str]:
        taken = set(self.roles.values())
        return [n for n in self.frame if n not in taken and not columns.counts_rows(self.frame, n)]

    def signals(self, others: Collection[str]) -> list[str]:
        if names := [name for name in self.rest() if name not in others]:
            return names
        raise InputError("The table has no column of measurements. Check its layout and columns.")

    def numbers(self, name: str) -> Array:
        column = self.frame[name]
        if not is_numeric(column):
            text = next((v for v in column.dropna() if not is_number(str(v))), "")
            raise InputError(f"The column “{name}” must hold numbers, but has “{text}”.")
        return column.to_numpy(float)

    def times(self, *, complete: bool = True) -> Array:
        name = self.roles["time"]
        times = self.numbers(name)
        if complete and not np.isfinite(times).all():
            raise self._blank(name, ~np.isfinite(times))
        return times

    def codes(self, name: str, needed: Array | bool = True) -> tuple[Array, list[str]]:
        codes, values = codes_of(self.frame[name])
        if ((codes < 0) & needed).any():
            raise self._blank(name, (codes < 0) & needed)
        return codes, distinct([class_name(value) for value in values])

    def _blank(self, name: str, rows: Array) -> InputError:
        return InputError(
            f"Row {rows.argmax() + 1:,} of the data has no “{name}”. Fill it in, or remove the row."
        )

    def trials(self, places: Array, *, counted: bool = False) -> Array:
        """Number the trials so that no two rows of one claim the same place.

        Trial numbers may start again for each person or condition. ``counted`` lets the nth row
        for a place belong to the nth trial, where there is no trial column.
        """
        trial = self.roles.get("trial")
        trials = self.codes(trial)[0] if trial else np.zeros(len(places), np.intp)
        extra = sorted(self.rest(), key=lambda name: not columns.describes(self.frame, name))
        while (repeated := _repeats(trials * (places.max() + 1) + places)) is not None:
            if not extra or not columns.describes(self.frame, extra[0]):
                if counted and not trial:
                    nth = pd.Series(places).groupby([trials, places]).cumcount().to_numpy()
                    return pd.factorize(trials * len(places) + nth)[0]
                raise InputError(
                    f"Row {repeated + 1:,} of the data repeats the trial, channel and time of an"
                    " earlier one. Remove it, or choose the column that tells trials apart."
                )
            column = self.frame[extra.pop(0)]
            if not constant_within(column, places, first_rows(places)):
                trials = _split(trials, column)
        return trials

    def bins(
        self, trials: Array, firsts: Array, moments: Array | None = None
    ) -> tuple[Array, Array | None]:
        """Each row's time bin, and the bins' times in seconds."""
        if "time" not in self.roles:
            return np.arange(len(trials)) - firsts[trials], None
        times = self.times()
        bins = pd.factorize(times, sort=True)[0] if moments is None else moments
        stamps = times[first_rows(bins)]
        longest = int(np.bincount(trials).max())
        if moments is not None:
            longest //= self.frame[self.roles["channel"]].iloc[:1_000_000].nunique()
        if len(stamps) > 1.5 * longest and len(firsts) > 1:  # each trial has times of its own
            elapsed = times - pd.Series(times).groupby(trials).transform("min").to_numpy()
            step = elapsed[trials == np.bincount(trials).argmax()].max() / max(1, longest - 1)
            bins = np.round(elapsed / (step or 1)).astype(np.intp)
            check_trials((len(firsts), bins.max()))
            stamps = np.arange(bins.max() + 1) * step
            self.choices.note("Time was counted from the first sample of each trial.")
        return bins, in_seconds(stamps, self.roles["time"], self.choices)

    def per_trial(self, trials: Array, firsts: Array, *, signals: bool = False) -> pd.DataFrame:
        names = [n for n in self.rest() if constant_within(self.frame[n], trials, firsts)]
        names = [self.roles["trial"], *names] if "trial" in self.roles else names
        for name in self.rest():
            if name not in names and not (signals and is_numeric(self.frame[name])):
                self.choices.note(f"The column “{name}” changes within trials, and was not used.")
        return self.frame[names].iloc[firsts].reset_index(drop=True)

    def epochs(
        self,
        values: Array,
        table: pd.DataFrame,
        times: Array | None,
        names: list[str],
        *,
        named: bool = True,
    ) -> Epochs:
        lengths = None
        if np.isnan(values[:, :, -1]).all(axis=1).any():
            lengths = values.shape[2] - np.isnan(values[:, :, ::-1]).all(axis=1).argmin(axis=1)
        if times is None and self.sheet.rate:
            times = np.arange(values.shape[2]) / self.sheet.rate
        return Epochs(
            values=values,
            table=table,
            times=times,
            lengths=lengths,
            channels=names,
            named=named and self.sheet.headed,
            unit=self.sheet.unit,
        )


def _split(trials: Array, column: pd.Series) -> Array:
    codes = column.factorize()[0] + 1
    return pd.factorize(trials * (codes.max() + 1) + codes)[0]


def all_missing(*shape: int) -> Array:
    check_trials(shape)
    return np.full(shape, np.nan)


def _repeats(keys: Array) -> int | None:
    """The first row whose key an earlier one has."""
    if keys.max() < 4 * len(keys):
        seen = np.zeros(keys.max() + 1, bool)
        seen[keys] = True
        if seen.sum() == len(keys):
            return None
    repeated = pd.Index(keys).duplicated()
    return int(repeated.argmax()) if repeated.any() else None
