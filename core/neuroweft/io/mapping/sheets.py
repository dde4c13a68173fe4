"""Turn a table into a recording, in whichever of five layouts it is."""

from typing import Any

import numpy as np
import pandas as pd

from neuroweft.chunks import slices
from neuroweft.errors import InputError
from neuroweft.io.choices import Choices
from neuroweft.io.copying import all_missing
from neuroweft.io.mapping import columns
from neuroweft.io.mapping.clocks import clocked, in_seconds, unit_in
from neuroweft.io.mapping.columns import is_numeric
from neuroweft.io.mapping.long_tables import SITE, Rows
from neuroweft.io.mapping.numbering import first_repeat, first_rows, paired
from neuroweft.io.readers.contents import Sheet
from neuroweft.io.readers.limits import ROWS_PER_STEP, VALUES_PER_STEP
from neuroweft.io.readers.recording import Continuous, Epochs, Recording, Spikes, by_unit, in_order
from neuroweft.parallel import side_by_side
from neuroweft.tasks import Progress, Task
from neuroweft.wording import listed


def from_sheet(sheet: Sheet, choices: Choices) -> Task[Recording]:
    yield Progress(0.0)
    layout, rows = choices.pick("layout", columns.layout(sheet)), Rows(sheet, choices)
    if layout == "continuous":
        return _continuous(rows)
    arrange: Any = {"stacked": _stacked, "long": _long, "wide": _wide, "spikes": _spikes}[layout]
    return (yield from arrange(rows))


def _continuous(rows: Rows) -> Continuous:
    time = rows.role("time", columns.time_column(rows.sheet))
    marker = rows.role("marker", columns.marker_column(rows.sheet, [time]))
    described = [name for name in rows.rest() if columns.describes(rows.frame, name)]
    names = rows.signals(described)
    if described and not marker:
        rows.choices.notes.add(
            f"Some columns hold no signal, and were not used: {listed(described)}."
        )
    arrays = [rows.frame[name].to_numpy() for name in names]
    signal = Continuous(
        read=lambda start, stop: np.array([array[start:stop] for array in arrays]),
        length=len(rows.frame),
        rate=rows.sheet.rate,
        marker=rows.frame[[marker, *described]] if marker else None,
        channels=names,
        named=rows.sheet.headed,
        unit=rows.sheet.units.get(names[0], ""),
    )
    clock = None if time is None else in_seconds(rows.times(), time, rows.choices)
    return signal if clock is None else clocked(signal, clock, rows.choices.notes)


def _stacked(rows: Rows) -> Task[Epochs]:
    trial = rows.role("trial", columns.named(rows.frame, columns.TRIAL))
    time = rows.role("time", columns.time_column(rows.sheet))
    starts = np.zeros(len(rows.frame), bool)
    if not (trial or time):
        if not columns.has_row_per_trial(rows.sheet):
            rows.role("trial", None, needed=True)
        rows.choices.notes.add("Each row was read as a trial, with a single time bin.")
        starts[1:] = True
    if trial:
        numbers, _ = yield from rows.codes(trial)
        starts[1:] = numbers[1:] != numbers[:-1]
    if time:
        moments = yield from rows.moments()
        starts[1:] |= np.diff(moments[0]) <= 0
    trials = np.cumsum(starts)
    if trial and time and (yield from first_repeat(paired(numbers, moments[0]))) is None:
        trials = numbers  # rows may come in any order, so long as no two claim one place
    firsts = first_rows(trials)
    bins, times = np.arange(len(trials)) - firsts[trials], None
    if time:
        bins, times = rows.bins(trials, moments)
    table = rows.per_trial(trials, firsts, signals=True)
    measured = [
        name
        for name in table
        if name != trial
        and not columns.describes(rows.frame, name)
        and (len(table) == len(trials) or (table[name].nunique() < 2 and len(table) > 1))
    ]
    table = table.drop(columns=measured)
    names = rows.signals([n for n in rows.rest() if n in table or not is_numeric(rows.frame[n])])
    values = yield from all_missing(len(firsts), len(names), bins.max() + 1)
    for index, name in enumerate(names):
        values[trials, index, bins] = rows.frame[name]
        yield Progress(0.4 + 0.6 * index / len(names))
    return rows.epochs(values, table, times, names)


def _long(rows: Rows) -> Task[Epochs | Continuous]:
    rows.role("trial", columns.named(rows.frame, columns.TRIAL))
    channel = rows.role("channel", columns.named(rows.frame, columns.CHANNEL), needed=True)
    rows.role("time", columns.time_column(rows.sheet), needed=True)
    guess = columns.value_column(rows.frame, rows.roles.values())
    value = rows.role("value", guess, needed=True)
    channels, names = yield from rows.codes(channel)
    rows.describe_channels(channels)
    moments = yield from rows.moments()
    trials = yield from rows.trials(paired(channels, moments[0]))
    firsts = first_rows(trials)
    bins, times = rows.bins(trials, moments, len(names))
    values = yield from all_missing(len(firsts), len(names), bins.max() + 1)
    numbers = rows.numbers(value)

    def place(part: slice) -> None:
        values[trials[part], channels[part], bins[part]] = numbers[part]

    yield from side_by_side(place, slices(len(numbers), ROWS_PER_STEP), "Arranging part")
    if len(values) > 1 or "trial" in rows.roles:
        return rows.epochs(values, rows.per_trial(trials, firsts), times, names)
    signal = Continuous(
        read=lambda start, stop: values[0, :, start:stop],
        length=values.shape[2],
        channels=names,
        channel_table=rows.channel_table,
    )
    return signal if times is None else clocked(signal, times, rows.choices.notes)


def _wide(rows: Rows) -> Task[Epochs]:
    rows.role("trial", columns.named(rows.frame, columns.TRIAL))
    channel = rows.role("channel", columns.named(rows.frame, columns.CHANNEL))
    stamps = columns.time_bins(rows.frame[rows.rest()]) if rows.sheet.headed else {}
    bins = sorted(stamps, key=stamps.__getitem__) or rows.signals(
        [name for name in rows.rest() if columns.describes(rows.frame, name)]
    )
    if len(set(stamps.values())) < len(stamps):
        raise InputError("Two columns are named after the same time. Remove or rename one.")
    channels, names = yield from rows.channels()
    rows.roles |= {f"bin {name}": name for name in bins}
    rows.describe_channels(channels)
    trials = (
        (yield from rows.trials(channels, counted=True)) if channel else np.arange(len(channels))
    )
    firsts = first_rows(trials)
    values = yield from all_missing(len(firsts), len(names), len(bins))
    arrays = [rows.numbers(name) for name in bins]

    def place(part: slice) -> None:
        values[trials[part], channels[part]] = np.transpose([array[part] for array in arrays])

    yield from side_by_side(
        place, slices(len(trials), VALUES_PER_STEP / min(len(bins), 10_000)), "Arranging part"
    )
    times = None
    if stamps:
        ranges = bins[0].startswith("time.") and "_" in bins[0]  # the format of NeuroDecodeR
        unit = "ms" if ranges else unit_in(bins[0]) or ""
        times = in_seconds(np.array([stamps[name] for name in bins]), unit, rows.choices)
    table = rows.per_trial(trials, firsts)
    table = table[[name for name in table if not name.startswith(SITE)]]
    table = table.rename(columns=lambda name: name.removeprefix("labels."))
    return rows.epochs(values, table, times, names, named=bool(channel))


def _spikes(rows: Rows) -> Task[Spikes]:
    trial = rows.role("trial", columns.named(rows.frame, columns.TRIAL))
    channel = rows.role("channel", columns.named(rows.frame, columns.CHANNEL))
    rows.role("time", columns.time_column(rows.sheet), needed=True)
    times = rows.times(complete=False)
    fired = np.isfinite(times)  # a row without a time stands for a trial without spikes
    units, names = yield from rows.channels(fired)
    if not fired.any():
        raise InputError("The table holds no spike times. Choose the column that has them.")
    rows.describe_channels(units)
    described: dict[str, Any] = {
        "channels": names,
        "named": bool(channel),
        "channel_table": rows.channel_table,
    }
    if not trial:
        (trains,) = yield from by_unit(units[fired], len(names), times[fired])
        return Spikes(trains=[in_order(train) for train in trains], **described)
    trials = yield from rows.spike_trials(units + 1)
    _check_relative(pd.Series(times[fired]).groupby(trials[fired]))
    trains, owners = yield from by_unit(units[fired], len(names), times[fired], trials[fired])
    table = rows.per_trial(trials, first_rows(trials))
    if is_numeric(numbers := table[trial]) and numbers.is_unique and not (numbers % 1).any():
        absent = "Trial numbers with no row, perhaps for want of spikes, gave no trial ({} in all)."
        rows.choices.notes.count(absent, numbers.max() - numbers.min() + 1 - len(numbers))
    return Spikes(trains=trains, owners=owners, table=table, **described)


def _check_relative(by_trial: Any) -> None:
    firsts, lasts = by_trial.min().to_numpy(), by_trial.max().to_numpy()
    if len(firsts) >= 8 and (firsts[1:] > lasts[:-1]).all():
        raise InputError(
            "The spike times run on from trial to trial, so they do not say when a trial starts."
            " Choose no trial column, and a second file with the trials' events."
        )
