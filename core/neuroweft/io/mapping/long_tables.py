"""Sort the rows of a table into trials, channels and time bins."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from neuroweft.arrays import Array
from neuroweft.data.trials import class_name
from neuroweft.errors import InputError
from neuroweft.io.choices import Choices, require
from neuroweft.io.mapping import columns
from neuroweft.io.mapping.clocks import in_seconds
from neuroweft.io.mapping.columns import is_numeric
from neuroweft.io.mapping.numbering import (
    codes_of,
    constant_within,
    first_repeat,
    first_rows,
    paired,
)
from neuroweft.io.readers.cells import NAMES_OR_BLANKS, is_number
from neuroweft.io.readers.contents import Sheet
from neuroweft.io.readers.limits import check_trials
from neuroweft.io.readers.recording import Epochs, distinct
from neuroweft.tasks import Progress, Task

SITE = "site_info."
"""NeuroDecodeR puts this before the columns that describe a neuron."""


@dataclass
class Rows:
    """A table, and the roles that its columns have been given so far."""

    sheet: Sheet
    choices: Choices

    def __post_init__(self) -> None:
        self.frame = self.sheet.frame
        self.roles: dict[str, str] = {}
        self.channel_table = pd.DataFrame()

    def spike_trials(self, units: Array) -> Task[Array]:
        """Number the trials of a list of spikes, whose numbers may start again in each block."""
        trials, _ = yield from self.codes(self.roles["trial"])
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
            trials = yield from _split(trials, column)
        return trials

    def role(self, role: str, guess: str | None, *, needed: bool = False) -> Any:
        field, options = f"{role}_column", list(self.frame)[:300]
        if needed and guess is None:
            question = f"The table does not say which is its {role} column."
            self.choices.ask(field, question, None, options)
        name = self.choices.pick(field, guess, options)
        if name is None and needed:
            raise InputError(f"This layout needs a {role} column. Choose one, or another layout.")
        if name is not None:
            if name not in self.frame:
                name = next((n for n in self.frame if n.lower() == name.lower()), name)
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

    def codes(self, name: str, needed: Array | bool = True) -> Task[tuple[Array, list[str]]]:
        column = self.frame[name]
        if name == self.roles.get("trial") and _written_once(column):
            column = column.ffill()
        if needed is not True:  # a row that needs no value may say NA for it
            column = column.mask(column.isin(NAMES_OR_BLANKS) & np.logical_not(needed))
        codes, values = yield from codes_of(column)
        if ((codes < 0) & needed).any():
            raise self._blank(name, (codes < 0) & needed)
        return codes, distinct([class_name(value) for value in values])

    def channels(self, needed: Array | bool = True) -> Task[tuple[Array, list[str]]]:
        if "channel" in self.roles:
            return (yield from self.codes(self.roles["channel"], needed))
        return np.zeros(len(self.frame), np.int32), ["1"]

    def _blank(self, name: str, rows: Array) -> InputError:
        return InputError(
            f"Row {rows.argmax() + 1:,} of the data has no “{name}”. Fill it in, or remove the row."
        )

    def trials(self, places: Array, *, counted: bool = False) -> Task[Array]:
        """Number the trials so that no two rows of one claim the same place.

        Trial numbers may start again for each person or condition. ``counted`` lets the nth row
        for a place belong to the nth trial, where there is no trial column.
        """
        trial = self.roles.get("trial")
        trials = (yield from self.codes(trial))[0] if trial else np.zeros(len(places), np.intp)
        extra = sorted(self.rest(), key=lambda name: not columns.describes(self.frame, name))
        while (repeated := (yield from first_repeat(paired(trials, places)))) is not None:
            if not extra or not columns.describes(self.frame, extra[0]):
                if counted and not trial:
                    nth = pd.Series(places).groupby([trials, places]).cumcount().to_numpy()
                    return pd.factorize(paired(trials, nth))[0]
                raise InputError(
                    f"Row {repeated + 1:,} of the data repeats the trial, channel and time of an"
                    " earlier one. Remove it, or choose the column that tells trials apart."
                )
            column = self.frame[extra.pop(0)]
            if not constant_within(column, places, first_rows(places)):
                trials = yield from _split(trials, column)
        return trials

    def moments(self) -> Task[tuple[Array, Array]]:
        """Each row's rank among the distinct times, and those times."""
        self.times()
        ranks, stamps = yield from codes_of(self.frame[self.roles["time"]])
        return ranks, stamps.to_numpy(float)

    def bins(
        self, trials: Array, moments: tuple[Array, Array], rows_per_bin: int = 1
    ) -> tuple[Array, Array | None]:
        """Each row's time bin, and the bins' times in seconds."""
        bins, stamps = moments
        if trials.max() and len(stamps) > 1.5 * len(trials) / (trials.max() + 1) / rows_per_bin:
            by_trial = pd.Series(bins).groupby(trials)
            if len(stamps) > 1.5 * by_trial.nunique().max():
                bins, stamps = self._elapsed(stamps[bins] - stamps[by_trial.min()][trials], trials)
        return bins, in_seconds(stamps, self.roles["time"], self.choices)

    def _elapsed(self, elapsed: Array, trials: Array) -> tuple[Array, Array]:
        """Put trials that each have times of their own on the even grid of the longest."""
        longest = np.unique(elapsed[trials == np.bincount(trials).argmax()])
        step = longest[-1] / max(1, len(longest) - 1) or 1.0
        check_trials((trials.max(), elapsed.max() / step))
        bins = np.round(elapsed / step).astype(np.intp)
        self.choices.notes.add("Time was counted from the first sample of each trial.")
        return bins, np.arange(bins.max() + 1) * step

    def describe_channels(self, channels: Array) -> None:
        """Keep the columns that differ between channels, and never within one."""
        if rest := self.rest():
            groups = channels + 1  # a row without a spike may have no channel
            firsts = first_rows(groups)
            names = [name for name in rest if constant_within(self.frame[name], groups, firsts)]
            table = self.frame[names].iloc[firsts[1:]].reset_index(drop=True)
            kept = [n for n in names if n.startswith(SITE) or table[n].nunique(dropna=False) > 1]
            self.channel_table = table[kept].rename(columns=lambda name: name.removeprefix(SITE))

    def per_trial(self, trials: Array, firsts: Array, *, signals: bool = False) -> pd.DataFrame:
        names = [n for n in self.rest() if constant_within(self.frame[n], trials, firsts)]
        names = [self.roles["trial"], *names] if "trial" in self.roles else names
        table = self.frame[names].iloc[firsts].reset_index(drop=True)
        for name in self.rest():
            column = self.frame[name]
            if name in names or (signals and is_numeric(column)):
                continue
            filled = column.notna().to_numpy()
            if filled[firsts].all() and np.count_nonzero(filled) == len(firsts):
                table[name] = column.iloc[firsts].array  # written once, as in merged cells
            elif name not in self.channel_table:
                self.choices.notes.add(
                    f"The column “{name}” changes within trials, and was not used."
                )
        return table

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
            channel_table=self.channel_table,
            named=named and self.sheet.headed,
            unit=next(iter(self.sheet.units.values()), ""),
        )


def _written_once(column: pd.Series) -> bool:
    """Whether values stand only above the rows that they apply to, as in merged cells."""
    return bool(column.count() <= len(column) / 2 and column.dropna().is_unique)


def _split(trials: Array, column: pd.Series) -> Task[Array]:
    codes, _ = yield from codes_of(column)
    yield Progress(0.0)
    return pd.factorize(paired(trials, codes + 1))[0]
