"""Sort the rows of a table into trials, channels and time bins."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from neuroweft.arrays import Array
from neuroweft.data.trials import class_name
from neuroweft.errors import InputError
from neuroweft.io.mapping import columns
from neuroweft.io.mapping.clocks import in_seconds
from neuroweft.io.mapping.column_roles import SITE_PREFIX, ColumnRoles
from neuroweft.io.mapping.copies import ask_about_copies
from neuroweft.io.mapping.numbering import (
    codes_of,
    constant_within,
    first_repeat,
    first_rows,
    paired,
    split,
)
from neuroweft.io.mapping.resampling import keeps_rows
from neuroweft.io.readers.cells import NAMES_OR_BLANKS, is_number, uniform
from neuroweft.io.readers.limits import check_trials
from neuroweft.io.readers.measures import factor
from neuroweft.io.readers.recording import Epochs, distinct
from neuroweft.io.roles import CHANNEL, CHANNEL_COLUMN, IGNORE, LABEL, TIME, TRIAL
from neuroweft.tasks import Task
from neuroweft.wording import listed


class Rows:
    """A table's values, taken by the roles of its columns."""

    def __init__(self, roles: ColumnRoles) -> None:
        self.roles, self.sheet, self.choices = roles, roles.sheet, roles.choices
        self.frame = self.sheet.frame
        self.units = dict(self.sheet.units)
        self.unit = ""
        self.channel_table = pd.DataFrame()

    def needed(self, role: str, suggestion: str | None = None) -> str:
        """The column with a role that the layout cannot do without."""
        if name := self.roles.one(role):
            return name
        doubt = f"The table does not say which is its {role} column."
        if suggestion is None or role in self.roles.absent:
            raise InputError(f"{doubt} Give one the role “{role}”, or choose another layout.")
        self.roles.propose(suggestion, role, doubt=doubt)
        return suggestion

    def numbers(self, name: str) -> Array:
        column = self.frame[name]
        if not columns.is_numeric(column):
            column, self.units[name] = uniform(column, name, measured=True)
        if not columns.is_numeric(column):
            text = next((v for v in column.dropna() if not is_number(str(v))), "")
            raise InputError(f"The column “{name}” must hold numbers, but has “{text}”.")
        return column.to_numpy(float)

    def in_one_unit(self, names: list[str]) -> list[Array]:
        """Columns of measurements, in the first one's unit if all measure the same."""
        if not names:
            raise InputError("The table has no column of measurements. Check its layout and roles.")
        arrays = [self.numbers(name) for name in names]
        units = [self.units.get(name, "") for name in names]
        factors = [factor(unit, units[0]) or 0.0 for unit in units]
        if not all(factors):
            return arrays
        self.unit = units[0]
        if len(set(units)) > 1:
            self.choices.notes.add(f"Values in other units were converted to {self.unit}.")
        return [a if scale == 1 else a * scale for a, scale in zip(arrays, factors, strict=True)]

    def signals(self, names: list[str]) -> list[Array]:
        """The same, for columns that are channels and may each have a unit of their own."""
        arrays = self.in_one_unit(names)
        if not self.unit and any(units := [self.units.get(name) for name in names]):
            self.channel_table = pd.DataFrame({"unit": units})
        return arrays

    def quality(self, names: list[str]) -> list[str]:
        verdicts = [self.sheet.quality.get(name, "") for name in names]
        return verdicts if all(verdicts) else []

    def times(self, name: str) -> Array:
        times = self.numbers(name)
        if not np.isfinite(times).all():
            raise self._blank(name, ~np.isfinite(times))
        return times

    def seconds(self, times: Array, name: str) -> Array | None:
        unit = self.units.get(name, "")
        return in_seconds(times, name, self.choices, unit=unit, rate=self.sheet.rate)

    def codes(self, role: str, needed: Array | bool = True) -> Task[tuple[Array, list[str]]]:
        """Number the rows by the columns with a role, and name each number."""
        names = self.roles.having(role)
        if not names:
            return np.zeros(len(self.frame), np.int32), ["1"]
        codes, titles = yield from self._codes(names[0], needed)
        for name in names[1:]:
            minor, more = yield from self._codes(name, needed)
            pairs = pd.Series(paired(codes, minor)).mask((codes < 0) | (minor < 0))
            codes, found = yield from codes_of(pairs)
            titles = [f"{titles[n // len(more)]}-{more[n % len(more)]}" for n in map(int, found)]
        return codes, distinct(titles)

    def _codes(self, name: str, needed: Array | bool) -> Task[tuple[Array, list[str]]]:
        column = self.frame[name]
        if self.roles.known[name] == TRIAL and _written_once(column):
            column = column.ffill()
        if needed is not True:  # a row that needs no value may say NA for it
            column = column.mask(column.isin(NAMES_OR_BLANKS) & np.logical_not(needed))
        codes, values = yield from codes_of(column)
        if ((codes < 0) & needed).any():
            raise self._blank(name, (codes < 0) & needed)
        return codes, [class_name(value) for value in values]

    def _blank(self, name: str, rows: Array) -> InputError:
        return InputError(
            f"Row {rows.argmax() + 1:,} of the data has no “{name}”. Fill it in, or remove the row."
        )

    def describing(self) -> list[str]:
        """The columns that may tell trials of the same number apart."""
        free = [name for name in self.roles.free() if columns.describes(self.frame, name)]
        return self.roles.having(LABEL) + free

    def check_copies(self, telling: Callable[..., bool] = any) -> Task[None]:
        compared = [name for name in self.frame if not columns.counts_rows(self.frame, name)]
        keys = self.roles.having(TRIAL, CHANNEL, TIME)
        return ask_about_copies(
            self.frame[[*dict.fromkeys(compared + keys)]], self.choices, telling
        )

    def clash(self, row: int) -> InputError:
        return InputError(
            f"Row {row + 1:,} of the data repeats the trial, channel and time of an earlier one."
            " Remove it, or give the role “trial” to each column that tells trials apart."
        )

    def trials(self, places: Array, *, counted: bool = False) -> Task[Array]:
        """Number the trials so that no two rows of one claim the same place.

        Trial numbers may start again for each person or condition. ``counted`` lets the nth row
        for a place belong to the nth trial, where there is no trial column.
        """
        trials, _ = yield from self.codes(TRIAL)
        counted, extra = counted and not self.roles.having(TRIAL), self.describing()
        if counted:
            extra += [n for n in self.roles.free() if n not in extra and columns.few(self.frame[n])]
        while (repeated := (yield from first_repeat(paired(trials, places)))) is not None:
            if not extra and counted:
                nth = pd.Series(places).groupby([trials, places]).cumcount().to_numpy()
                return pd.factorize(paired(trials, nth))[0]
            if not extra:
                keys = paired(trials, places)
                yield from self.check_copies(lambda copies, k=keys: pd.Index(k[~copies]).is_unique)
                raise self.clash(repeated)
            column = self.frame[extra.pop(0)]
            if not constant_within(column, places, first_rows(places)):
                trials = yield from split(trials, column)
        return trials

    def moments(self) -> Task[tuple[Array, Array]]:
        """Each row's rank among the distinct times, and those times."""
        ranks, stamps = yield from codes_of(pd.Series(self.times(self.needed(TIME)), copy=False))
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
        return bins, self.seconds(stamps, self.needed(TIME))

    def _elapsed(self, elapsed: Array, trials: Array) -> tuple[Array, Array]:
        """Put trials that each have times of their own on the even grid of the longest."""
        longest = np.unique(elapsed[trials == np.bincount(trials).argmax()])
        step = longest[-1] / max(1, len(longest) - 1) or 1.0
        check_trials((trials.max(), elapsed.max() / step))
        bins = np.round(elapsed / step).astype(np.intp)
        crowded = (trials[1:] == trials[:-1]) & (bins[1:] == bins[:-1]) & (np.diff(elapsed) != 0)
        if crowded.any():
            if not keeps_rows(self.choices, "keep"):
                raise InputError("Rows that come in trials cannot be resampled. Choose “keep”.")
            bins = pd.Series(elapsed).groupby(trials).rank("dense").to_numpy(np.intp) - 1
        self.choices.notes.add("Time was counted from the first sample of each trial.")
        return bins, np.arange(bins.max() + 1) * step

    def describe(self, trials: Array | None, channels: Array | None = None) -> pd.DataFrame:
        """Give the remaining columns to the trials or the channels; a row for each trial."""
        roles = self.roles
        names = roles.having(TRIAL, LABEL, CHANNEL_COLUMN) + roles.free()
        of_trials = {} if trials is None else self._per_trial(names, trials)
        of_channels = {} if channels is None else self._per_channel(names, channels)
        for name in roles.free():
            if name in of_trials and not name.startswith(SITE_PREFIX) and not roles.unwanted(name):
                roles.propose(name, LABEL, "It has one value in each trial.")
            elif name in of_channels:
                roles.propose(name, CHANNEL_COLUMN, "It has one value for each channel.")
            elif name in of_trials:
                roles.propose(name, IGNORE, "It is not among the labels that were asked for.")
            else:
                roles.propose(name, IGNORE, "It has no single value for a trial or a channel.")
        self._check_constant(LABEL, of_trials, "trial")
        self._check_constant(CHANNEL_COLUMN, of_channels, "channel")
        if channels is not None:
            kept = [name for name in roles.having(LABEL, CHANNEL_COLUMN) if name in of_channels]
            self.channel_table = pd.DataFrame(
                {name.removeprefix(SITE_PREFIX): of_channels[name] for name in kept}
            )
        labels = [name for name in roles.having(TRIAL) + roles.having(LABEL) if name in of_trials]
        titles = distinct([roles.title(name) for name in labels])
        return pd.DataFrame(
            {title: of_trials[name] for title, name in zip(titles, labels, strict=True)},
            index=pd.RangeIndex(0 if trials is None else int(trials.max()) + 1),
        )

    def _check_constant(self, role: str, constant: dict[str, pd.Series], each: str) -> None:
        if changing := [name for name in self.roles.having(role) if name not in constant]:
            problem = f"The column {listed(changing)} has no single value for each {each}"
            if any(name in self.roles.given for name in changing):
                raise InputError(f"{problem}, so it cannot be a {role}. Give it another role.")
            self.choices.notes.add(f"{problem} in some files, and was not used there.")

    def _per_trial(self, names: list[str], trials: Array) -> dict[str, pd.Series]:
        firsts = first_rows(trials)
        return {
            name: self._firsts(name, firsts)
            for name in names
            if self.roles.known.get(name) == TRIAL or self.is_label(name, trials, firsts)
        }

    def is_label(self, name: str, trials: Array, firsts: Array) -> bool:
        """Whether a column has one value in each trial, perhaps written only in its first row."""
        if constant_within(column := self.frame[name], trials, firsts):
            return True
        return bool(column.iloc[firsts].notna().all() and column.count() == len(firsts))

    def _firsts(self, name: str, firsts: Array) -> pd.Series:
        column = self.frame[name]
        if self.roles.known.get(name) == TRIAL and column.hasnans:
            column = column.ffill()
        return column.iloc[firsts].reset_index(drop=True)

    def _per_channel(self, names: list[str], channels: Array) -> dict[str, pd.Series]:
        """The columns that differ between channels, and never within one."""
        names = [name for name in names if self.roles.known.get(name) != TRIAL]
        if not names:
            return {}
        groups = channels + 1  # a row without a spike may have no channel
        firsts = first_rows(groups)
        found = {
            name: self._firsts(name, firsts[1:])
            for name in names
            if constant_within(self.frame[name], groups, firsts)
        }
        return {
            name: column
            for name, column in found.items()
            if name.startswith(SITE_PREFIX)
            or self.roles.known.get(name) == CHANNEL_COLUMN
            or column.nunique(dropna=False) > 1
        }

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
            named=named,
            unit=self.unit,
            quality=self.quality(names),
        )


def _written_once(column: pd.Series) -> bool:
    """Whether values stand only above the rows that they apply to, as in merged cells."""
    return bool(column.count() <= len(column) / 2 and column.dropna().is_unique)
