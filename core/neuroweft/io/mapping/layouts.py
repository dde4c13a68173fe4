"""Tell how a table is laid out, and which columns place its rows."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from neuroweft.errors import InputError
from neuroweft.io.mapping import columns
from neuroweft.io.mapping.column_roles import LAYOUT_ROLES, NAMED, ColumnRoles
from neuroweft.io.mapping.columns import SAMPLE, is_numeric
from neuroweft.io.mapping.numbering import constant_within, first_rows
from neuroweft.io.readers.headings import words
from neuroweft.io.roles import CHANNEL, IGNORE, SPIKE_TIMES, TIME, TRIAL, VALUE
from neuroweft.wording import listed

_SIGNALS = columns.CHANNEL | {"emg", "eeg", "exg", "lfp", "sensor", "c", "n", "e", "m", "mean"}


@dataclass(frozen=True)
class _Verdict:
    """``why`` is the evidence, or else the question."""

    layout: str
    why: str
    sure: bool = True


def choose_layout(roles: ColumnRoles) -> str:
    """The layout, after giving their roles to the columns of trials, channels and times."""
    choices, table = roles.choices, _Table(roles)
    if choices.is_open("layout"):
        fitting = [layout for layout in LAYOUT_ROLES if roles.fits(layout)]
        if not fitting:
            given = listed(sorted(set(roles.given.values()) - {IGNORE}))
            raise InputError(f"No layout has all the roles {given}. Change one of them.")
        found = next(verdict for verdict in table.verdicts() if verdict.layout in fitting)
        if len(fitting) == 1:
            found = _Verdict(found.layout, "No other layout has the roles that were given.")
        if found.sure:
            choices.pick("layout", found.layout, evidence=found.why)
        else:
            choices.ask("layout", found.why, found.layout)
    layout: str = choices.pick("layout")
    roles.check(layout)
    for role, names in (TRIAL, table.trial), (CHANNEL, table.channel), (TIME, table.time):
        for name in names if role in LAYOUT_ROLES[layout] else ():
            spikes = role == TIME and layout == "spikes"
            roles.propose(name, SPIKE_TIMES if spikes else role, table.evidence.get(name, NAMED))
    for name in roles.free():
        if not name.isdigit() and columns.counts_rows(roles.sheet.frame, name):
            roles.propose(name, IGNORE, "It only counts the rows.")
    return layout


def has_row_per_trial(frame: pd.DataFrame) -> bool:
    """A class that changes every few rows labels those rows, and no stretches of a signal."""
    frame = frame.iloc[:SAMPLE]
    return any(_flickers(frame[name]) for name in columns.all_named(frame, columns.LABEL))


def _flickers(column: pd.Series) -> bool:
    return not column.hasnans and columns.few(column) and columns.changes(column) > len(column) / 3


def hidden_channels(frame: pd.DataFrame) -> list[str]:
    """Columns of few values whose names do not say what they are."""
    unnamed = [name for name in frame if columns.DESCRIBING.isdisjoint(words(name))]
    return [n for n in unnamed if columns.few(frame[n]) and frame[n].iloc[:SAMPLE].nunique() > 1]


class _Table:
    """The first rows of a table, and the columns that seem to place them."""

    def __init__(self, roles: ColumnRoles) -> None:
        self.roles, self.sheet, rest = roles, roles.sheet, roles.rest()
        self.frame = self.sheet.frame.iloc[:SAMPLE]
        self.trial, self.channel = roles.having(TRIAL), roles.having(CHANNEL)
        self.time = roles.having(TIME, SPIKE_TIMES)
        self.evidence: dict[str, str] = {}
        if roles.lacks(TRIAL):
            self.trial = columns.all_named(rest.frame, columns.TRIAL)[:1]
        if roles.lacks(CHANNEL):
            self.channel = self._channels(columns.all_named(rest.frame, columns.CHANNEL))
        if roles.lacks(TIME, SPIKE_TIMES) and (found := columns.time_column(rest)):
            self.time, self.evidence = [found[0]], dict([found])
        keys = {*self.trial, *self.channel, *self.time}
        self.others = self.frame[
            [n for n in roles.names if n not in keys and roles.known.get(n) != IGNORE]
        ]
        self.measured = columns.measurements(self.others)

    def _channels(self, names: list[str]) -> list[str]:
        """Units may be numbered anew on each electrode, and then it takes both columns."""
        frame = self.sheet.frame
        names = [n for n in names if columns.is_whole(frame[n]) or _repeats(self.frame[n])] or names
        if len(names) < 2:
            return names
        finest = max(names, key=lambda name: frame[name].nunique())
        groups = frame[finest].factorize()[0] + 1
        firsts = first_rows(groups)
        return [n for n in names if n == finest or not constant_within(frame[n], groups, firsts)]

    def verdicts(self) -> Iterator[_Verdict]:
        """From the likeliest on, ending with every layout, for when the user's roles rule out."""
        of_trials = [name for name in self.measured if columns.TRIAL.intersection(words(name))]
        if len(of_trials) > max(1, len(self.measured) / 2) and not self._all_rise():
            yield _Verdict("sweeps", "Its columns are named as trials.")
        binned = self.time and self.trial and len(columns.time_bins(self.measured)) >= 5
        if binned and not self.frame.duplicated(self.trial + self.channel).any():
            yield _Verdict("wide", "Its columns are named after times.")
        yield from self._timed(self.time[0]) if self.time else self._untimed()
        restarts = bool(self.trial or (self.time and self._restarts(self.time[0])))
        first = ("stacked" if restarts else "continuous", "long" if self.time else "wide")
        for layout in first:
            yield _Verdict(layout, "It fits the roles that were given.")
        for layout in LAYOUT_ROLES:
            yield _Verdict(layout, "Several layouts fit the roles that were given.", sure=False)

    def _timed(self, time: str) -> Iterator[_Verdict]:
        if "spike" in time.lower():
            yield _Verdict("spikes", f"The column “{time}” is named after spikes.")
        if not self.measured:
            yield _Verdict("spikes", "The table has times, and no measurements.")
        if self.channel and (self.roles.having(VALUE) or columns.named_value(self.others)):
            yield _Verdict("long", "Each row has a channel, a time and a value.")
        even = self._fills_grid(time)
        if self.channel and even:
            yield _Verdict("long", "Each channel has evenly spaced times.")
        if self.channel:
            yield _Verdict("spikes", "Each channel has uneven times of its own.")
        if not even and len(self.measured) <= 2 and self._scattered(time):
            likelier = "spikes" if self.trial or self._all_few() else "continuous"
            yield _Verdict(
                likelier, "The times are uneven: a row may be a spike or a sample.", False
            )
        if self._hides_channels(time):
            question = "The times repeat, perhaps for each channel and perhaps for each trial."
            yield _Verdict("long", question, sure=False)
        if self.trial:
            yield _Verdict("stacked", "It has a column of trials, and one of times.")
        if self._restarts(time):
            if time in self.roles.given or not self._may_wrap(time):
                yield _Verdict("stacked", "The times start again and again.")
            question = f"“{time}” starts again, for a new trial or because its counter is full."
            yield _Verdict("continuous", question, sure=False)
        yield _Verdict("continuous", "Its times run on, and nothing tells trials apart.")

    def _untimed(self) -> Iterator[_Verdict]:
        frame, measured = self.frame, self.measured
        bins = columns.time_bins(measured) if self.sheet.headed else {}
        binned = len(bins) >= max(2, len(measured) / 2) and "Sub Frame" not in frame
        counted = set(np.diff(list(bins.values()))) == {1} and not re.search(
            "[tbs]", "".join(bins).lower()
        )
        tall = len(self.sheet.frame) >= 10 * len(measured)
        row_each = bool(self.trial) and frame[self.trial[0]].nunique() > len(frame) / 2
        unclear = "The table does not say whether its columns are channels or time bins."
        first = frame.iloc[:, 0]
        if binned and not (self.trial or self.channel or is_numeric(first)) and first.is_unique:
            question = "The table does not say whether its rows are channels or trials."
            yield _Verdict("transposed", question, sure=False)
        if binned and (not counted or self.channel):
            yield _Verdict("wide", "Its columns are named after times.")
        yield from self._trains()
        if self.trial and self.channel:
            yield _Verdict("wide", "Each row has a trial and a channel, and no time.")
        if self.channel and len(measured) > 1:
            layout = "transposed" if frame[self.channel[0]].is_unique else "wide"
            yield _Verdict(layout, "Each row has a channel, and no time.")
        if not self.sheet.rate and self._numbered() and (row_each or not tall):
            wide = row_each or len(measured) < len(frame) or has_row_per_trial(frame)
            yield _Verdict("wide" if wide else "transposed", unclear, sure=False)
        if self.trial:
            yield _Verdict("stacked", "It has a column of trials, and columns of signals.")
        if has_row_per_trial(frame) and not (binned or self._numbered()):
            yield _Verdict("stacked", "Its class changes from row to row.")
        if any(_flickers(column) for _, column in self.others.items() if not is_numeric(column)):
            yield _Verdict("stacked", "A row may be a trial, or a sample of a signal.", sure=False)
        if has_row_per_trial(frame):
            yield _Verdict("stacked", unclear, sure=False)
        yield _Verdict("continuous", "Its columns are signals, and nothing tells trials apart.")

    def _trains(self) -> Iterator[_Verdict]:
        """Spike times that no name gives away: a column for each unit, or one beside the units."""
        frame, measured = self.others, self.measured[:50]
        uneven = [name for name in measured if columns.climbs(frame[name])]
        if len(uneven) > len(measured) / 2 > 0.5 and frame.iloc[-1].isna().any():
            yield _Verdict("spikes", "Its columns rise unevenly, and end where they like.")
        if uneven and (len(measured) <= 3 or len(uneven) == len(measured)):
            question = (
                f"Column “{uneven[0]}” rises, as spike times would. If it holds those, the layout"
                " is “spikes”."
            )
            yield _Verdict("spikes", question, sure=False)

    def _numbered(self) -> bool:
        """Whether many columns are told apart by nothing but a number."""
        stem, family = next(iter(columns.families(self.measured).items()), ("", {}))
        bare = not self.sheet.headed and len(self.measured) > len(self.frame)
        return bare or (len(family) >= 5 and _SIGNALS.isdisjoint(words(stem)))

    def _steps(self, time: str) -> pd.Series:
        times, keys = self.frame[time], [self.frame[name] for name in self.trial + self.channel]
        if keys:
            times = times.sort_values(kind="stable")
        steps = (times.groupby(keys, observed=True).diff() if keys else times.diff()).dropna()
        return steps[steps > 0]

    def _fills_grid(self, time: str) -> bool:
        """Samples fill a grid of times. Spikes do not, even where each has an amplitude."""
        if not is_numeric(self.frame[time]):
            return True
        steps = self._steps(time).to_numpy()
        return not len(steps) or columns.are_even(steps)

    def _scattered(self, time: str) -> bool:
        steps = self._steps(time).to_numpy()
        return len(steps) >= 10 and not columns.are_even(steps, 0.4)

    def _may_wrap(self, time: str) -> bool:
        return columns.is_whole(column := self.frame[time]) and column.max() in (255, 65535)

    def _all_rise(self) -> bool:
        return all(columns.climbs(self.frame[name]) for name in self.measured[:3])

    def _all_few(self) -> bool:
        return all(columns.few(self.frame[name]) for name in self.measured)

    def _restarts(self, time: str) -> bool:
        if not is_numeric(column := self.sheet.frame[time]):
            return False
        times = column.to_numpy(float)
        count = np.count_nonzero(times[1:][times[1:] < times[:-1]] == times[0])
        if count == 1:  # its start may have been stored twice
            return not self.sheet.frame.drop_duplicates()[time].is_unique
        return bool(count)

    def _hides_channels(self, time: str) -> bool:
        varied = [name for name in self.measured if not columns.few(self.frame[name])]
        if len(varied) != 1 or self.frame.duplicated([*self.trial, time]).mean() < 0.4:
            return False
        free = [name for name in self.others if name not in self.roles.given]
        return bool(hidden_channels(self.others[free]))


def _repeats(column: pd.Series) -> bool:
    return not is_numeric(column) or column.nunique() <= len(column) / 2
