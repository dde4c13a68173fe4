"""What a table's columns are for, as far as their names and values tell."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from neuroweft.io.mapping.clocks import unit_in, words
from neuroweft.io.readers.contents import Sheet

TRIAL = {"trial", "trials", "epoch", "cycle", "rep", "repetition", "sweep", "stride"}
TRIAL |= {"versuch", "durchgang", "essai", "ensayo", "prova"}
CHANNEL = {"channel", "chan", "ch", "unit", "neuron", "cell", "cluster", "muscle", "electrode"}
CHANNEL |= {"roi", "kanal", "canal", "canale", "muskel", "elektrode"}
TIME = {"t", "time", "times", "timestamp", "timestamps", "timepoint"}
TIME |= {"spike", "spiketime", "spiketimes", "zeit", "temps", "tiempo", "tempo", "tijd"}
VALUE = {"value", "values", "count", "counts", "rate", "signal", "activity", "voltage", "spikes"}
MARKER = {"marker", "markers", "trigger", "event", "events", "stim", "restimulus"}
LABEL = {"label", "class", "condition", "stimulus", "gesture", "direction", "target", "type"}
GROUP = {"subject", "participant", "animal", "mouse", "session", "day", "block", "run", "group"}
_FILLERS = {"id", "no", "nr", "num", "number", "index", "idx", "name", "n", "in", "point"}
_RELATIVE_TIME = re.compile(r"time (from|since|rel)|(rel|relative|elapsed) time")
_SAMPLE = 20_000
_BIN = re.compile(
    r"(?:t|time|bin|sample|x|)[ ._]?(-?\d+(?:\.\d+)?(?:e-\d+)?)(?:_(-?\d+(?:\.\d+)?))?[ _]?(?:m?s)?"
)


def is_numeric(column: pd.Series) -> bool:
    return bool(column.dtype.kind in "biuf")


def named(frame: pd.DataFrame, wanted: Collection[str]) -> str | None:
    """The first column whose name says just this, as "Trial no." does and "ch1" does not."""
    for name in frame:
        telling = [word for word in words(name) if word not in _FILLERS and not unit_in(word)]
        if telling and all(word in wanted for word in telling) and not re.search(r"\d", name):
            return str(name)
    return None


def describes(frame: pd.DataFrame, name: str) -> bool:
    """Whether a column says something about samples, rather than being a signal."""
    return not is_numeric(frame[name]) or not (MARKER | LABEL | GROUP).isdisjoint(words(name))


def counts_rows(frame: pd.DataFrame, name: str) -> bool:
    if name in ("Frame", "Sub Frame"):
        return True
    if not set(words(name)) <= _FILLERS | {"column", "unnamed", "row", "sample", "frame", "x"}:
        return False
    column = frame[name]
    if not is_numeric(column) or len(column) < 3:
        return False
    return bool((np.diff(column.to_numpy()[:_SAMPLE]) == 1).all())


def time_column(sheet: Sheet) -> str | None:
    frame = sheet.frame
    if name := named(frame, TIME):
        return name
    if "Sub Frame" in frame:
        return None
    relative = (n for n in frame if _RELATIVE_TIME.match(" ".join(words(n))))
    if (name := next(relative, None)) and not time_bins(frame):
        return str(name)
    if name := next(
        (n for n in frame if words(n) and all(map(unit_in, words(n))) and not re.search(r"\d", n)),
        None,
    ):
        return str(name)
    first = frame.iloc[:_SAMPLE, 0]
    if sheet.headed or frame.shape[1] < 2 or not is_numeric(first) or len(first) < 5:
        return None
    return str(first.name) if (np.diff(first) > 0).all() else None


def marker_column(sheet: Sheet, taken: Collection[str | None] = ()) -> str | None:
    frame = sheet.frame
    names = [name for name in frame if name not in taken]
    for wanted in MARKER, LABEL:
        if found := next((name for name in names if wanted.intersection(words(name))), None):
            return str(found)
    for name in [name for name in names if not is_numeric(frame[name])] + names[-1:]:
        changes = np.count_nonzero(np.diff(frame[name].factorize()[0])) if _few(frame[name]) else 0
        if 0 < changes <= len(frame) / (20 if is_numeric(frame[name]) else 2) and len(names) > 1:
            return str(name)
    return None


def _few(column: pd.Series) -> bool:
    sample = column.iloc[:_SAMPLE].dropna()
    return sample.nunique() <= 100 and not (is_numeric(sample) and (sample % 1).any())


def value_column(frame: pd.DataFrame, taken: Collection[str | None]) -> str | None:
    """The column that is named as a value, or else the most varied."""
    free = frame[[n for n in frame if n not in taken and not describes(frame, n)]].iloc[:_SAMPLE]
    free = free[[name for name in free if not counts_rows(free, name)]]
    return named(free, VALUE) or max(free, key=lambda name: free[name].nunique(), default=None)


def time_bins(frame: pd.DataFrame) -> dict[str, float]:
    """The columns that are named after a time, with that time: "t_0.01", "20 ms", "time.0_1"."""
    matches = {
        name: _BIN.fullmatch(name.lower().replace(",", ".").replace("−", "-")) for name in frame
    }
    return {
        name: (float(found[1]) + float(found[2] or found[1])) / 2
        for name, found in matches.items()
        if found
    }


def layout(sheet: Sheet) -> str:
    frame = sheet.frame.iloc[:_SAMPLE]
    trial, channel, time = named(frame, TRIAL), named(frame, CHANNEL), time_column(sheet)
    if sheet.headed and not time and "Sub Frame" not in frame:
        signals = [n for n in frame if n not in (trial, channel) and not describes(frame, n)]
        if len(time_bins(frame)) >= max(2, len(signals) / 2) or (trial and channel):
            return "wide"
    if time and "spike" in time.lower():
        return "spikes"
    if time and channel:
        return "long" if _is_long(frame, trial, channel, time) else "spikes"
    restarts = time and is_numeric(frame[time]) and (frame[time].iloc[1:] == frame[time][0]).any()
    restarts = restarts and (np.diff(frame[time]) < 0).any()
    by_row = not time and has_row_per_trial(sheet)
    return "stacked" if restarts or trial or by_row else "continuous"


def has_row_per_trial(sheet: Sheet) -> bool:
    """A class that changes every few rows labels those rows, and no stretches of a signal."""
    frame = sheet.frame.iloc[:_SAMPLE]
    name = named(frame, LABEL)
    if name is None or frame[name].hasnans or not _few(frame[name]):
        return False
    return bool(np.count_nonzero(np.diff(frame[name].factorize()[0])) > len(frame) / 3)


def _is_long(frame: pd.DataFrame, trial: str | None, channel: str, time: str) -> bool:
    """Samples fill a grid of times. Spikes do not, even where each has an amplitude."""
    value = value_column(frame, (trial, channel, time))
    if value is None or named(frame[[value]], VALUE):
        return value is not None
    series = frame.groupby([name for name in (trial, channel) if name], observed=True)
    steps = series[time].diff().dropna().abs() if is_numeric(frame[time]) else pd.Series([1])
    return bool((np.abs(steps - steps.median()) <= 0.3 * steps.median()).mean() > 0.8)
