"""Tables whose rows name a channel: with one value each, or with a column for each time bin."""

import numpy as np
import pandas as pd

from neuroweft.arrays import Array
from neuroweft.chunks import slices
from neuroweft.errors import InputError
from neuroweft.io.copying import all_missing
from neuroweft.io.mapping import columns
from neuroweft.io.mapping.clocks import in_seconds, stated_unit
from neuroweft.io.mapping.column_roles import NAMED
from neuroweft.io.mapping.layouts import hidden_channels
from neuroweft.io.mapping.long_tables import Rows
from neuroweft.io.mapping.numbering import first_repeat, first_rows, paired
from neuroweft.io.mapping.resampling import evenly
from neuroweft.io.readers.headings import words
from neuroweft.io.readers.limits import ROWS_PER_STEP, VALUES_PER_STEP
from neuroweft.io.readers.recording import Continuous, Epochs, numbered
from neuroweft.io.roles import CHANNEL, IGNORE, LABEL, TIME, TRIAL, VALUE
from neuroweft.parallel import side_by_side
from neuroweft.tasks import Progress, Task
from neuroweft.wording import listed


def long(rows: Rows) -> Task[Epochs | Continuous]:
    roles = rows.roles
    rows.needed(TIME)
    value = _value(rows)
    if roles.lacks(CHANNEL) and (hidden := hidden_channels(roles.rest().frame)):
        rows.needed(CHANNEL, hidden[-1])
    channels, names = yield from rows.codes(CHANNEL)
    moments = yield from rows.moments()
    trials = yield from rows.trials(paired(channels, moments[0]))
    bins, times = rows.bins(trials, moments, len(names))
    values = yield from all_missing(int(trials.max()) + 1, len(names), bins.max() + 1)
    (numbers,) = rows.in_one_unit([value])

    def place(part: slice) -> None:
        values[trials[part], channels[part], bins[part]] = numbers[part]

    yield from side_by_side(place, slices(len(numbers), ROWS_PER_STEP), "Arranging part")
    named = bool(roles.having(CHANNEL))
    if len(values) > 1 or roles.having(TRIAL, LABEL):
        return rows.epochs(values, rows.describe(trials, channels), times, names, named=named)
    rows.describe(None, channels)
    return _continuous(rows, values[0], times, names)


def _value(rows: Rows) -> str:
    roles = rows.roles
    free = roles.rest().frame
    guess = columns.value_column(free) if roles.lacks(VALUE) else None
    if guess is None:
        return rows.needed(VALUE)
    count = free[guess].iloc[: columns.SAMPLE].nunique()
    rivals = [
        name
        for name in columns.measurements(free)
        if name != guess and free[name].iloc[: columns.SAMPLE].nunique() > count / 3
    ]
    if columns.named_value([guess]):
        roles.propose(guess, VALUE, NAMED)
    elif not rivals:
        roles.propose(guess, VALUE, "No other column varies as much.")
    return rows.needed(VALUE, guess)


def _continuous(rows: Rows, values: Array, times: Array | None, names: list[str]) -> Continuous:
    signal = Continuous(
        read=lambda start, stop: values[:, start:stop],
        length=values.shape[1],
        rate=rows.sheet.rate,
        channels=names,
        named=bool(rows.roles.having(CHANNEL)),
        channel_table=rows.channel_table,
        unit=rows.unit,
    )
    return signal if times is None else evenly(signal, times, rows.choices)


def wide(rows: Rows) -> Task[Epochs]:
    roles = rows.roles
    series, times = _bins(rows, LABEL)
    if roles.lacks(CHANNEL) and len(series) == 1 and (crossed := _crossed_with_trials(rows)):
        rows.needed(CHANNEL, crossed)
    channels, names = yield from rows.codes(CHANNEL)
    if by_row := bool(roles.having(CHANNEL)):
        trials = yield from rows.trials(channels, counted=True)
    else:
        trials, names = np.arange(len(channels)), list(series) if len(series) > 1 else names
        numbers, _ = yield from rows.codes(TRIAL)
        if roles.having(TRIAL) and (yield from first_repeat(numbers)) is not None:
            yield from rows.check_copies()
    n_bins = len(next(iter(series.values())))
    arrays = rows.in_one_unit([name for bins in series.values() for name in bins])
    values = yield from all_missing(int(trials.max()) + 1, len(names), n_bins)

    def place(part: slice) -> None:
        block = np.transpose([array[part] for array in arrays])
        if by_row:
            values[trials[part], channels[part]] = block
        else:
            values[part] = block.reshape(len(block), -1, n_bins)

    parts = slices(len(trials), VALUES_PER_STEP / min(len(arrays), 10_000))
    yield from side_by_side(place, parts, "Arranging part")
    table = rows.describe(trials, channels if len(series) == 1 else None)
    return rows.epochs(values, table, times, names, named=by_row or len(series) > 1)


def _crossed_with_trials(rows: Rows) -> str | None:
    """A column of no telling name that has each of its values once in every trial."""
    frame, numbered = rows.frame.iloc[: columns.SAMPLE], rows.roles.having(TRIAL)
    free = rows.roles.rest().frame.iloc[:, :10]
    coded = [n for n in free if columns.is_whole(free[n]) or not columns.is_numeric(free[n])]
    described = [
        n for n in rows.describing() if n in rows.roles.known or n not in hidden_channels(free)
    ]
    for name in sorted(hidden_channels(free), key=lambda name: -columns.changes(free[name])):
        for keys in [numbered + described] if numbered else [[n] for n in coded if n != name]:
            if frame.duplicated(keys).mean() >= 0.4 and not frame.duplicated([*keys, name]).any():
                return name
    return None


def transposed(rows: Rows) -> Task[Continuous]:
    roles, frame = rows.roles, rows.frame
    for name in roles.free()[:1] if roles.lacks(CHANNEL) else ():
        if not columns.is_numeric(frame[name]) and frame[name].is_unique:
            roles.propose(name, CHANNEL, "It comes first, and has a name for each row.")
    series, times = _bins(rows, IGNORE)
    channels, names = np.arange(len(frame)), numbered(len(frame))
    if roles.having(CHANNEL):
        channels, names = yield from rows.codes(CHANNEL)
        if (row := (yield from first_repeat(channels))) is not None:
            yield from rows.check_copies()
            raise rows.clash(row)
    if len(series) > 1:
        raise InputError(f"The columns hold several series: {listed(series)}. Ignore all but one.")
    arrays = rows.in_one_unit(next(iter(series.values())))
    if np.isnan([array[-1] for array in arrays]).all():
        raise InputError(f"The last row, “{names[channels[-1]]}”, has no values. Remove it.")
    yield Progress(0.0)
    rows.describe(None, channels)
    return _continuous(rows, np.transpose(arrays)[first_rows(channels)], times, names)


def sweeps(rows: Rows) -> Task[Epochs]:
    roles, time = rows.roles, rows.roles.one(TIME)
    measured = columns.measurements(roles.rest().frame)
    named = [name for name in measured if columns.TRIAL.intersection(words(name))]
    for name in named if len(named) > 1 else measured:
        roles.propose(name, VALUE, "It holds the measurements of a trial.")
    rows.describe(None)
    names = roles.having(VALUE)
    values = np.array(rows.in_one_unit(names))[:, None]
    yield Progress(0.0)
    times = rows.seconds(rows.times(time), time) if time else None
    if times is not None and not (np.diff(times) > 0).all():
        raise InputError(f"The times in “{time}” do not rise throughout. Sort the rows by time.")
    return rows.epochs(values, pd.DataFrame({"trial": names}), times, ["1"], named=False)


def _bins(rows: Rows, otherwise: str) -> tuple[dict[str, list[str]], Array | None]:
    """Each series' columns in the order of time, and their times if their names give those."""
    _propose_bins(rows, otherwise)
    bins = rows.roles.having(VALUE)
    stamps = columns.time_bins(bins) if rows.sheet.headed else {}
    if bins and len(stamps) == len(bins):
        if len(set(stamps.values())) < len(stamps):
            raise InputError("Two columns are named after the same time. Remove or rename one.")
        series = {"": dict(sorted(stamps.items(), key=lambda item: item[1]))}
    else:
        series = _series(bins)
        if sum(map(len, series.values())) < len(bins) or not series:
            return {"": bins}, None
    if len(series) > 1 and rows.roles.having(CHANNEL):
        raise InputError(f"The columns hold several series: {listed(series)}. Ignore all but one.")
    first = next(iter(series.values()))
    times, name = np.array(list(first.values())), next(iter(first))
    ordered = {stem: list(family) for stem, family in series.items()}
    if not (np.diff(times) > 0).all() or not rows.sheet.headed:
        return ordered, None
    ranges = name.startswith("time.") and "_" in name  # the format of NeuroDecodeR
    unit = "ms" if ranges else stated_unit(name) or ""
    if not stamps and not unit and (np.diff(times) == 1).all():
        return ordered, None
    return ordered, in_seconds(times, "", rows.choices, unit=unit, rate=rows.sheet.rate)


def _series(names: list[str]) -> dict[str, dict[str, float]]:
    """The largest family of numbered columns, and those with the same numbers, in order."""
    found = {
        stem: family
        if min(family.values()) < 0
        else dict(sorted(family.items(), key=lambda i: i[1]))
        for stem, family in columns.families(names).items()
    }
    numbers = list(next(iter(found.values()), {}).values())
    return {stem: family for stem, family in found.items() if list(family.values()) == numbers}


def _propose_bins(rows: Rows, otherwise: str) -> None:
    roles, frame = rows.roles, rows.frame
    measured = [
        name
        for name in roles.names
        if roles.known.get(name, VALUE) == VALUE
        and (columns.is_numeric(frame[name]) or name in roles.known)
    ]
    if rows.sheet.headed:
        open_to_it = roles.having(VALUE) + roles.free()  # a word among a bin's values is a slip
        timed = list(columns.time_bins(open_to_it))
        alike = [name for family in _series(open_to_it).values() for name in family]
        if len(found := max(timed, alike, key=len)) >= max(2, len(measured) / 2) or len(timed) > 1:
            for name in found:
                roles.propose(name, VALUE, "It is one of a numbered series of columns.")
            return
    measured = [name for name in measured if not columns.describes(frame, name)]
    whole = [name for name in measured if name not in roles.known and columns.few(frame[name])]
    for name in whole if len(whole) <= min(6, len(measured) / 2) else ():
        if frame[name].any():
            doubt = f"The column “{name}” holds a few whole numbers, and may be no time bin."
            roles.propose(name, otherwise, doubt=doubt)
    for name in measured:
        roles.propose(name, VALUE, "It holds measurements.")
