"""Tables of spike times: a row for each spike, or a column for each unit or trial."""

from typing import Any

import numpy as np
import pandas as pd

from neuroweft.arrays import Array
from neuroweft.data.trials import class_name
from neuroweft.errors import InputError
from neuroweft.io.mapping import columns
from neuroweft.io.mapping.clocks import spikes_in_seconds
from neuroweft.io.mapping.layouts import hidden_channels
from neuroweft.io.mapping.long_tables import Rows
from neuroweft.io.mapping.numbering import constant_within, first_rows, split
from neuroweft.io.readers.headings import words
from neuroweft.io.readers.recording import Spikes, by_unit, in_order
from neuroweft.io.roles import CHANNEL, LABEL, SPIKE_TIMES, TIME, TRIAL
from neuroweft.tasks import Progress, Task


def spikes(rows: Rows) -> Task[Spikes]:
    roles, frame = rows.roles, rows.frame
    if not roles.having(SPIKE_TIMES, TIME):
        free = [name for name in roles.free() if columns.is_numeric(frame[name])]
        rising = [
            n for n in free if columns.rises(frame[n]) or frame[n].count() < min(5, len(frame))
        ]
        for name in rising:
            roles.propose(name, SPIKE_TIMES, "Its values rise.")
    if not (names := roles.having(SPIKE_TIMES, TIME)):
        names = [rows.needed(SPIKE_TIMES, columns.value_column(roles.rest().frame))]
    found = _side_by_side(rows, names) if len(names) > 1 else (yield from _listed(rows, names[0]))
    named = names[0] if len(names) == 1 else ""
    return spikes_in_seconds(found, named, rows.choices, unit=rows.units.get(names[0], ""))


def _side_by_side(rows: Rows, names: list[str]) -> Spikes:
    """A column for each unit, unless the columns are named as trials."""
    if rows.roles.having(TRIAL, CHANNEL):
        raise InputError("With a column of trials or channels, only one can hold the spike times.")
    trains = [in_order(times) for times in rows.in_one_unit(names)]
    rows.describe(None)
    if all(columns.TRIAL.intersection(words(name)) for name in names):
        return Spikes(
            trains=[np.concatenate(trains)],
            owners=[np.repeat(np.arange(len(trains)), [len(train) for train in trains])],
            table=pd.DataFrame({"trial": names}),
            channels=["1"],
            named=False,
        )
    return Spikes(trains=trains, channels=names, named=rows.sheet.headed)


def _listed(rows: Rows, time: str) -> Task[Spikes]:
    roles, times = rows.roles, rows.numbers(time)
    fired = np.isfinite(times)  # a row without a time stands for a trial without spikes
    if not fired.any():
        raise InputError("The table holds no spike times. Choose the column that has them.")
    if roles.lacks(TRIAL):
        _propose_trials(rows, time)
    numbers = (yield from rows.codes(TRIAL))[0] if roles.having(TRIAL) else None
    if roles.lacks(CHANNEL):
        _propose_units(rows, numbers)
    units, names = yield from rows.codes(CHANNEL, fired)
    trials = None if numbers is None else (yield from _trials(rows, numbers, units + 1))
    owned = () if trials is None else (trials[fired].astype(np.intp),)
    trains, *owners = yield from by_unit(units[fired], len(names), times[fired], *owned)
    if (yield from _any_twice(trains, *owners)):
        yield from rows.check_copies()
    table = rows.describe(trials, units)
    described: dict[str, Any] = {
        "channels": names,
        "named": bool(roles.having(CHANNEL)),
        "channel_table": rows.channel_table,
    }
    if trials is None:
        return Spikes(trains=[in_order(train) for train in trains], **described)
    _check_relative(pd.Series(times[fired]).groupby(trials[fired]))
    if columns.is_whole(counted := table.iloc[:, 0]) and counted.is_unique:
        absent = "Trial numbers with no row, perhaps for want of spikes, gave no trial ({} in all)."
        rows.choices.notes.count(absent, counted.max() - counted.min() + 1 - len(counted))
    return Spikes(trains=trains, owners=owners[0], table=table, **described)


def _propose_trials(rows: Rows, time: str) -> None:
    """Where a unit's times start again, a column that changes there may number the trials."""
    frame, units = rows.frame.iloc[: columns.SAMPLE], rows.roles.having(CHANNEL)
    coded = [n for n in rows.roles.free() if columns.is_whole(frame[n]) or columns.few(frame[n])]
    if not columns.is_numeric(frame[time]):
        return
    each = frame.groupby(units or np.zeros(len(frame)), observed=True)
    back = each[time].diff() < 0
    found = [
        name
        for name in coded
        if 1 < frame[name].nunique() <= len(frame) / 2
        and (each[name].shift() != frame[name])[back].mean() > 0.5
    ]
    if found and (units or len(coded) > 1):
        rows.needed(TRIAL, max(found, key=lambda name: frame[name].nunique()))


def _propose_units(rows: Rows, trials: Array | None) -> None:
    hidden = hidden_channels(rows.roles.rest().frame)
    if trials is not None:
        firsts = first_rows(trials)
        hidden = [name for name in hidden if not rows.is_label(name, trials, firsts)]
    if hidden:
        rows.needed(CHANNEL, hidden[-1])


def _trials(rows: Rows, trials: Array, units: Array) -> Task[Array]:
    """Trial numbers may start again in each block."""
    roles, frame, describing = rows.roles, rows.frame, rows.describing()
    for name in describing + [
        n for n in roles.free() if n not in describing and columns.few(frame[n])
    ]:
        column = frame[name]
        if rows.is_label(name, trials, first_rows(trials)) or (
            name not in roles.known and constant_within(column, units, first_rows(units))
        ):
            continue
        mixed = column.groupby(trials).nunique(dropna=False) > 1
        if name not in describing:
            doubt = f"The column “{name}” may tell trials of the same number apart."
            roles.propose(name, LABEL, doubt=doubt)
        elif mixed.mean() < 0.25:
            number = frame[roles.having(TRIAL)[0]][trials == mixed.idxmax()].iloc[0]
            raise InputError(f"Trial {class_name(number)} has more than one “{name}”. Correct it.")
        trials = yield from split(trials, column)
    return trials


def _any_twice(trains: list[Array], owners: list[Array] | None = None) -> Task[bool]:
    """Whether a unit fires twice at the same time of a trial."""
    for index, train in enumerate(trains):
        keys = (
            train
            if owners is None
            else owners[index] * (np.ptp(train) + 1 if train.size else 0) + train
        )
        if not (keys[1:] > keys[:-1]).all() and not np.diff(np.sort(keys)).all():
            return True
        yield Progress(index / len(trains))
    return False


def _check_relative(by_trial: Any) -> None:
    firsts, lasts = by_trial.min().to_numpy(), by_trial.max().to_numpy()
    if len(firsts) >= 8 and (firsts[1:] > lasts[:-1]).all():
        raise InputError(
            "The spike times run on from trial to trial, so they do not say when a trial starts."
            " Ignore the trial column, and choose a second file with the trials' events."
        )
