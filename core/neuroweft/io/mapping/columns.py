"""What a table's columns are for, as far as their names and values tell."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable

import numpy as np
import pandas as pd

from neuroweft.arrays import Array
from neuroweft.io.mapping.clocks import stated_unit, unit_in
from neuroweft.io.readers.headings import CHANNEL as CHANNEL
from neuroweft.io.readers.headings import TIME as TIME
from neuroweft.io.readers.headings import VALUE, unit_of, words
from neuroweft.io.readers.measures import SECONDS_IN
from neuroweft.io.readers.sheet import TIME_OF_DAY, Sheet

TRIAL = {"trial", "trials", "epoch", "cycle", "rep", "repetition", "sweep", "stride"}
TRIAL |= {"versuch", "durchgang", "essai", "ensayo", "prova"}
MARKER = {"marker", "markers", "trigger", "event", "events", "stim", "restimulus"}
LABEL = {"label", "class", "condition", "stimulus", "gesture", "direction", "target", "type"}
GROUP = {"subject", "participant", "animal", "mouse", "session", "day", "block", "run", "group"}
DESCRIBING = MARKER | LABEL | GROUP
SAMPLE = 20_000
_FILLERS = {"id", "ids", "no", "nr", "num", "number", "index", "idx", "name", "n", "in", "point"}
_COUNTERS = _FILLERS | {"column", "unnamed", "row", "sample", "frame", "x"}
_RELATIVE_TIME = re.compile(r"time (from|since|rel)|(rel|relative|elapsed) time")
_BIN = re.compile(
    r"(?:t|time|bin|sample|x|)[ ._]?(-?\d+(?:\.\d+)?(?:e-\d+)?)(?:_(-?\d+(?:\.\d+)?))?[ _]?(?:m?s)?"
)
_NUMBERED = re.compile(r"(.*?)[ ._]?(-?\d+(?:\.\d+)?)(\D*)")


def is_numeric(column: pd.Series) -> bool:
    return bool(column.dtype.kind in "biuf")


def all_named(names: Iterable[object], wanted: Collection[str]) -> list[str]:
    """The columns whose names say just this, as "Trial no." does and "ch1" does not."""
    found = []
    for name in (str(name) for name in names if not re.search(r"\d", str(name))):
        said = words(re.sub(r"[(\[].*", "", name) if unit_of(name) else name)
        telling = [word for word in said if word not in _FILLERS and not stated_unit(word)]
        if telling and all(word in wanted for word in telling):
            found.append(name)
    return found


def named(frame: pd.DataFrame, wanted: Collection[str]) -> str | None:
    return next(iter(all_named(frame, wanted)), None)


def glance(column: pd.Series) -> Array:
    """The first numbers that are present."""
    values = column.iloc[:SAMPLE].to_numpy(float)
    return values[np.isfinite(values)]


def is_whole(column: pd.Series) -> bool:
    if column.dtype.kind != "f":
        return is_numeric(column)
    values = column.to_numpy()
    return not any((values[:count] > np.floor(values[:count])).any() for count in (50, SAMPLE))


def few(column: pd.Series) -> bool:
    """Whether a column holds a few words or whole numbers."""
    return (is_whole(column) or not is_numeric(column)) and column.iloc[:SAMPLE].nunique() <= 100


def changes(column: pd.Series) -> int:
    codes = column.factorize()[0] if column.dtype.kind not in "biu" else column.to_numpy()
    return int(np.count_nonzero(codes[1:] != codes[:-1]))


def describes(frame: pd.DataFrame, name: str) -> bool:
    """Whether a column says something about samples, rather than being a signal."""
    column = frame[name]
    if not is_numeric(column):
        return True
    if DESCRIBING.isdisjoint(words(name)):
        return False
    return is_whole(column) or len(np.unique(glance(column))) <= 100  # "run speed" is a signal


def counts_rows(frame: pd.DataFrame, name: str) -> bool:
    """A device's counter may start again when it is full."""
    if name in ("Frame", "Sub Frame"):
        return True
    if not words(name) and name not in frame.columns[:4]:
        return False
    if not set(words(name)) <= _COUNTERS or not is_numeric(frame[name]) or len(frame) < 3:
        return False
    ones = np.diff(frame[name].iloc[:SAMPLE].to_numpy(float)) == 1
    return bool(ones.all() or (ones.mean() > 0.95 and words(name)))


def rises(column: pd.Series) -> bool:
    values = glance(column) if is_numeric(column) else np.empty(0)
    return bool(len(values) >= 5 and (np.diff(values) >= 0).all() and _share_rising(values) > 0.5)


def _share_rising(values: Array) -> float:
    return float((np.diff(values) > 0).mean())


def are_even(steps: Array, share: float = 0.8) -> bool:
    usual = np.median(steps) if len(steps) else 0
    return bool(usual > 0 and (np.abs(steps - usual) <= 0.3 * usual).mean() >= share)


def ticks(column: pd.Series) -> bool:
    """Whether a column mostly goes up, and by the same step, as clocks and counters do."""
    steps = np.diff(glance(column)[:2000]) if is_numeric(column) else np.empty(0)
    return len(steps) >= 4 and (steps > 0).mean() >= 0.8 and are_even(steps[steps > 0], 0.9)


def starts_again(column: pd.Series) -> bool:
    values = glance(column) if is_numeric(column) else np.zeros(1)
    return bool((values[1:][values[1:] < values[:-1]] == values[:1]).any())


def climbs(column: pd.Series) -> bool:
    """Whether a column mostly goes up, and unevenly, as spike times do."""
    steps = np.diff(glance(column))
    return len(steps) >= 4 and (steps > 0).mean() >= 0.75 and not are_even(steps[steps > 0], 0.5)


def is_clock(sheet: Sheet, name: str) -> bool:
    """Whether a column's name or unit speaks of time, and its values rise."""
    unit = sheet.units.get(name, "")
    timed = unit in SECONDS_IN or unit == TIME_OF_DAY or not TIME.isdisjoint(words(name))
    return timed and rises(sheet.frame[name].iloc[:50])


def time_column(sheet: Sheet) -> tuple[str, str] | None:
    """The column of times, and what shows it to be."""
    frame = sheet.frame
    names = [n for n in all_named(frame, TIME) if is_numeric(frame[n]) or not time_bins(frame)]
    if names:  # a trial's own time, before that of the session
        return next((n for n in names if starts_again(frame[n])), names[0]), "Its name says so."
    if "Sub Frame" in frame:
        return None
    relative = (n for n in frame if _RELATIVE_TIME.match(" ".join(words(n))))
    if (name := next(relative, None)) and not time_bins(frame):
        return name, "Its name says so."
    for name in frame:
        if words(name) and all(map(unit_in, words(name))) and not re.search(r"\d", name):
            return name, "It is named after a unit of time."
    return _unnamed_times(sheet)


def _unnamed_times(sheet: Sheet) -> tuple[str, str] | None:
    frame = sheet.frame
    if frame.shape[1] < 2 or (sheet.headed and len(time_bins(frame)) > 1):
        return None
    first = [n for n in frame.columns[:8] if not describes(frame, n)]
    first = [n for n in first if n not in all_named(first, TRIAL | CHANNEL)]
    if name := next((n for n in first if is_clock(sheet, n)), None):
        return name, "It holds times that rise."
    if all(rises(frame[name]) for name in frame.columns[-3:]):
        return None
    for name in first:
        values = glance(frame[name])
        if len(values) < 5 or (sheet.headed and counts_rows(frame, name) and rises(frame[name])):
            continue
        steps = np.diff(values)
        again = (values[1:][steps <= 0] == values[0]).all()
        if again and ticks(frame[name]) and (len(values) >= 20 or not sheet.headed):
            return name, "Its values rise evenly."
        if not sheet.headed and name == frame.columns[0] and (steps > 0).all():
            return name, "It comes first, and its values rise."
    return None


def stepwise(frame: pd.DataFrame, names: Collection[str]) -> list[str]:
    """The columns that keep whole numbers for long stretches, among signals that do not."""
    numeric = [name for name in names if is_numeric(frame[name])]
    steady = {n for n in numeric if few(frame[n]) and changes(frame[n]) <= len(frame) / 20}
    if len(steady) == len(numeric):
        return []
    found = [name for name in numeric if name in steady and changes(frame[name])]
    if found and holds_counts(frame, [name for name in numeric if name not in steady]):
        kin = {name for family in families(numeric).values() for name in family if words(name)}
        last = numeric[-1:] if len(steady) == 1 else []  # the others are quiet neurons
        return [n for n in found if n not in kin and (n in last or _held_long(frame[n]))]
    return found


def holds_counts(frame: pd.DataFrame, names: list[str]) -> bool:
    return all(is_whole(frame[name]) and not frame[name].min() < 0 for name in names[:20])


def _held_long(column: pd.Series) -> bool:
    return bool(np.count_nonzero(column.fillna(0)) >= 3 * changes(column))


def marks(column: pd.Series) -> bool:
    return bool((column.notna() & (column != 0)).any())


def marker_column(sheet: Sheet) -> str | None:
    """A column that is named like a marker, holds words, or stands out by its few values."""
    frame = sheet.frame
    for wanted in MARKER, LABEL:
        for name in frame:
            if wanted.intersection(words(name)) and describes(frame, name) and marks(frame[name]):
                return str(name)
    for name, column in frame.items():
        if not is_numeric(column) and few(column) and 0 < changes(column) <= len(frame) / 2:
            return str(name)
    return next(reversed(stepwise(frame, [n for n in frame if not describes(frame, n)])), None)


def measurements(frame: pd.DataFrame) -> list[str]:
    return [name for name in frame if not describes(frame, name) and not counts_rows(frame, name)]


def named_value(names: Iterable[str]) -> str | None:
    return next(iter(all_named(names, VALUE | {"spike", "firing", "mean"})), None)


def value_column(frame: pd.DataFrame) -> str | None:
    """The column that is named as a value, or else the most varied."""
    free = frame[measurements(frame)].iloc[:SAMPLE]
    return named_value(free) or max(free, key=lambda name: free[name].nunique(), default=None)


def time_bins(names: Iterable[str]) -> dict[str, float]:
    """The columns that are named after a time, with that time: "t_0.01", "20 ms", "time.0_1"."""
    plain = {name: name.lower().replace(",", ".").replace("−", "-") for name in names}
    if any(re.match(r"x\d", name) for name in plain.values()):  # R writes -5 as X.5
        plain = {name: re.sub(r"^x\.", "x-", text) for name, text in plain.items()}
    matches = {name: _BIN.fullmatch(text) for name, text in plain.items()}
    return {
        name: (float(found[1]) + float(found[2] or found[1])) / 2
        for name, found in matches.items()
        if found
    }


def families(names: Iterable[str]) -> dict[str, dict[str, float]]:
    """The columns that differ only in a number, by what they share; the largest family first."""
    found: dict[str, dict[str, float]] = defaultdict(dict)
    for name in names:
        if parts := _NUMBERED.fullmatch(name):
            ending = "" if parts[3].strip(" _()[]") in SECONDS_IN else parts[3]
            found[f"{parts[1]} {ending}".strip()][name] = float(parts[2])
    ranked = sorted(found, key=lambda stem: -len(found[stem]))
    return {stem: found[stem] for stem in ranked if len(found[stem]) > 1}
