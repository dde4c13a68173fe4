"""Turn a table into a recording, in whichever of five layouts it is."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from neuroweft.arrays import Array
from neuroweft.errors import InputError
from neuroweft.importing import columns
from neuroweft.importing.choices import Choices, require
from neuroweft.importing.clocks import clocked, in_seconds, unit_in
from neuroweft.importing.columns import codes_of, constant_within, first_rows, is_numeric
from neuroweft.readers.contents import Sheet
from neuroweft.readers.grid import is_number
from neuroweft.readers.limits import check_trials
from neuroweft.readers.recording import (
    Continuous,
    Epochs,
    Recording,
    Spikes,
    by_unit,
    distinct,
    in_order,
)
from neuroweft.tasks import Progress, Task
from neuroweft.trials import class_name


def from_sheet(sheet: Sheet, choices: Choices) -> Task[Recording]:
    yield Progress(0.0)
    layout = choices.pick("layout", columns.layout(sheet))
    table = _Table(sheet, choices)
    if layout == "continuous":
        return table.continuous()
    return (yield from getattr(table, layout)())


@dataclass
class _Table:
    sheet: Sheet
    choices: Choices

    def __post_init__(self) -> None:
        self.frame = self.sheet.frame
        self.roles: dict[str, str] = {}

    def continuous(self) -> Continuous:
        time = self._role("time", columns.time_column(self.sheet))
        marker = self._role("marker", columns.marker_column(self.sheet, [time]))
        described = [name for name in self._rest() if columns.describes(self.frame, name)]
        names = self._signals(described)
        arrays = [self.frame[name].to_numpy() for name in names]
        signal = Continuous(
            read=lambda start, stop: np.array([array[start:stop] for array in arrays]),
            length=len(self.frame),
            rate=self.sheet.rate,
            marker=self.frame[[marker, *described]] if marker else None,
            channels=names,
            named=self.sheet.headed,
            unit=self.sheet.unit,
        )
        clock = None if time is None else in_seconds(self._times(), time, self.choices)
        return signal if clock is None else clocked(signal, clock, self.choices)

    def stacked(self) -> Task[Epochs]:
        trial = self._role("trial", columns.named(self.frame, columns.TRIAL))
        time = self._role("time", columns.time_column(self.sheet))
        if not (trial or time):
            self._role("trial", None, needed=True)
        starts = np.zeros(len(self.frame), bool)
        if trial:
            starts[1:] = np.diff(codes_of(self.frame[trial])[0]) != 0
        if time:
            starts[1:] |= np.diff(self._times()) <= 0
        trials = np.cumsum(starts)
        if trial and time:  # rows may come in any order, so long as no two claim one place
            numbers, moments = self._codes(trial)[0], pd.factorize(self._times())[0]
            if not pd.Index(numbers * (moments.max() + 1) + moments).has_duplicates:
                trials = numbers
        yield Progress(0.3)
        firsts = first_rows(trials)
        bins, times = self._bins(trials, firsts)
        table = self._per_trial(trials, firsts)
        measured = [
            name
            for name in table
            if name != trial
            and not columns.describes(self.frame, name)
            and (len(table) == len(trials) or (table[name].nunique() < 2 and len(table) > 1))
        ]
        table = table.drop(columns=measured)
        names = self._signals(
            [n for n in self._rest() if n in table or not is_numeric(self.frame[n])]
        )
        values = _missing(len(firsts), len(names), bins.max() + 1)
        for index, name in enumerate(names):
            values[trials, index, bins] = self.frame[name]
            yield Progress(0.4 + 0.6 * index / len(names))
        return self._epochs(values, table, times, names)

    def long(self) -> Task[Epochs | Continuous]:
        self._role("trial", columns.named(self.frame, columns.TRIAL))
        channel = self._role("channel", columns.named(self.frame, columns.CHANNEL), needed=True)
        self._role("time", columns.time_column(self.sheet), needed=True)
        guess = columns.value_column(self.frame, self.roles.values())
        value = self._role("value", guess, needed=True)
        channels, names = self._codes(channel)
        yield Progress(0.2)
        moments = pd.factorize(self._times(), sort=True)[0]
        yield Progress(0.4)
        trials = self._trials(channels * (moments.max() + 1) + moments)
        yield Progress(0.6)
        firsts = first_rows(trials)
        bins, times = self._bins(trials, firsts, moments)
        values = _missing(len(firsts), len(names), bins.max() + 1)
        yield Progress(0.7)
        values[trials, channels, bins] = self._numbers(value)
        yield Progress(0.9)
        if len(values) > 1 or "trial" in self.roles:
            return self._epochs(values, self._per_trial(trials, firsts), times, names)
        signal = Continuous(
            read=lambda start, stop: values[0, :, start:stop],
            length=values.shape[2],
            channels=names,
        )
        return signal if times is None else clocked(signal, times, self.choices)

    def wide(self) -> Task[Epochs]:
        self._role("trial", columns.named(self.frame, columns.TRIAL))
        channel = self._role("channel", columns.named(self.frame, columns.CHANNEL))
        stamps = columns.time_bins(self.frame[self._rest()]) if self.sheet.headed else {}
        bins = sorted(stamps, key=stamps.__getitem__) or self._signals(
            [name for name in self._rest() if columns.describes(self.frame, name)]
        )
        if len(set(stamps.values())) < len(stamps):
            raise InputError("Two columns are named after the same time. Remove or rename one.")
        channels, names = (
            self._codes(channel) if channel else (np.zeros(len(self.frame), int), ["1"])
        )
        self.roles |= {f"bin {name}": name for name in bins}
        trials = self._trials(channels, counted=True) if channel else np.arange(len(self.frame))
        firsts = first_rows(trials)
        values = _missing(len(firsts), len(names), len(bins))
        for start in range(0, len(bins), 16):
            block = np.transpose([self._numbers(name) for name in bins[start : start + 16]])
            values[trials, channels, start : start + 16] = block
            yield Progress(start / len(bins))
        times = None
        if stamps:
            ranges = bins[0].startswith("time.") and "_" in bins[0]  # the format of NeuroDecodeR
            unit = "ms" if ranges else unit_in(bins[0]) or ""
            times = in_seconds(np.array([stamps[name] for name in bins]), unit, self.choices)
        table = self._per_trial(trials, firsts)
        table = table[[name for name in table if not name.startswith("site_info.")]]
        table = table.rename(columns=lambda name: name.removeprefix("labels."))
        return self._epochs(values, table, times, names, named=bool(channel))

    def spikes(self) -> Task[Spikes]:
        trial = self._role("trial", columns.named(self.frame, columns.TRIAL))
        channel = self._role("channel", columns.named(self.frame, columns.CHANNEL))
        self._role("time", columns.time_column(self.sheet), needed=True)
        times = self._times(complete=False)
        fired = np.isfinite(times)  # a row without a time stands for a trial without spikes
        units, names = (
            self._codes(channel, fired) if channel else (np.zeros(len(times), int), ["1"])
        )
        if not fired.any():
            raise InputError("The table holds no spike times. Choose the column that has them.")
        described: dict[str, Any] = {"channels": names, "named": bool(channel)}
        if not trial:
            (trains,) = yield from by_unit(units[fired], len(names), times[fired])
            return Spikes(trains=[in_order(train) for train in trains], **described)
        groups = [
            name
            for name in self._rest()
            if columns.describes(self.frame, name)
            and not constant_within(self.frame[name], units + 1, first_rows(units + 1))
        ]
        trials = self._codes(trial)[0]
        if not all(constant_within(self.frame[n], trials, first_rows(trials)) for n in groups):
            trials = (
                self.frame.groupby([*groups, trial], sort=False, dropna=False, observed=True)
                .ngroup()
                .to_numpy()
            )
        _check_relative(pd.Series(times[fired]).groupby(trials[fired]))
        trains, owners = yield from by_unit(units[fired], len(names), times[fired], trials[fired])
        table = self._per_trial(trials, first_rows(trials))
        return Spikes(trains=trains, owners=owners, table=table, **described)

    def _role(self, role: str, guess: str | None, *, needed: bool = False) -> Any:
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

    def _rest(self) -> list[str]:
        taken = set(self.roles.values())
        return [n for n in self.frame if n not in taken and not columns.counts_rows(self.frame, n)]

    def _signals(self, others: Collection[str]) -> list[str]:
        if names := [name for name in self._rest() if name not in others]:
            return names
        raise InputError("The table has no column of measurements. Check its layout and columns.")

    def _numbers(self, name: str) -> Array:
        column = self.frame[name]
        if not is_numeric(column):
            text = next((v for v in column.dropna() if not is_number(str(v))), "")
            raise InputError(f"The column “{name}” must hold numbers, but has “{text}”.")
        return column.to_numpy(float)

    def _times(self, *, complete: bool = True) -> Array:
        name = self.roles["time"]
        times = self._numbers(name)
        if complete and not np.isfinite(times).all():
            raise self._blank(name, ~np.isfinite(times))
        return times

    def _codes(self, name: str, needed: Array | bool = True) -> tuple[Array, list[str]]:
        codes, values = codes_of(self.frame[name])
        if ((codes < 0) & needed).any():
            raise self._blank(name, (codes < 0) & needed)
        return codes, distinct([class_name(value) for value in values])

    def _blank(self, name: str, rows: Array) -> InputError:
        return InputError(
            f"Row {rows.argmax() + 1:,} of the data has no “{name}”. Fill it in, or remove the row."
        )

    def _trials(self, places: Array, *, counted: bool = False) -> Array:
        """Number the trials so that no two rows of one claim the same place.

        Trial numbers may start again for each person or condition. ``counted`` lets the nth row
        for a place belong to the nth trial, where there is no trial column.
        """
        trial = self.roles.get("trial")
        trials = self._codes(trial)[0] if trial else np.zeros(len(places), np.intp)
        extra = sorted(self._rest(), key=lambda name: not columns.describes(self.frame, name))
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
                codes = column.factorize()[0] + 1
                trials = pd.factorize(trials * (codes.max() + 1) + codes)[0]
        return trials

    def _bins(
        self, trials: Array, firsts: Array, moments: Array | None = None
    ) -> tuple[Array, Array | None]:
        """Each row's time bin, and the bins' times in seconds."""
        if "time" not in self.roles:
            return np.arange(len(trials)) - firsts[trials], None
        times = self._times()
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

    def _per_trial(self, trials: Array, firsts: Array) -> pd.DataFrame:
        names = [n for n in self._rest() if constant_within(self.frame[n], trials, firsts)]
        names = [self.roles["trial"], *names] if "trial" in self.roles else names
        for name in self._rest():
            if name not in names and columns.describes(self.frame, name):
                self.choices.note(f"The column “{name}” changes within trials, so it is no label.")
        return self.frame[names].iloc[firsts].reset_index(drop=True)

    def _epochs(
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
            lengths = values.shape[2] - np.isnan(values).all(axis=1)[:, ::-1].argmin(axis=1)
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


def _check_relative(by_trial: Any) -> None:
    firsts, lasts = by_trial.min().to_numpy(), by_trial.max().to_numpy()
    if len(firsts) >= 8 and (firsts[1:] > lasts[:-1]).all():
        raise InputError(
            "The spike times run on from trial to trial, so they do not say when a trial starts."
            " Choose no trial column, and a second file with the trials' events."
        )


def _missing(*shape: int) -> Array:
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
