"""What the times in a file mean: their unit, their rate and their gaps."""

import re
from dataclasses import replace

import numpy as np

from neuroweft.arrays import Array
from neuroweft.errors import InputError
from neuroweft.io.choices import Choices
from neuroweft.io.notes import Notes
from neuroweft.io.readers.limits import check_size
from neuroweft.io.readers.recording import Continuous, Spikes

SECONDS = {"s": 1.0, "ms": 0.001}
_UNIT_WORDS = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), "s"),
    **dict.fromkeys(("ms", "msec", "millisecond", "milliseconds"), "ms"),
    **dict.fromkeys(("sample", "samples", "frame", "frames", "bin", "bins"), "samples"),
}
_WORDED = {"s": "seconds", "ms": "milliseconds"}


def words(name: object) -> list[str]:
    """The words of "StimOnTime", "spike_time" or "Time (ms)", in lower case."""
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name)).lower())


def unit_in(name: object) -> str | None:
    return next((_UNIT_WORDS[word] for word in words(name)[::-1] if word in _UNIT_WORDS), None)


def in_seconds(times: Array, name: str, choices: Choices) -> Array | None:
    """The times of samples in seconds; None if they only count samples, at an unknown rate."""
    step = float(np.median(np.diff(times[:10_000]))) if len(times) > 1 else 0.0
    counts = step == 1 and times[0] in (0, 1)
    brief = step < 0.4 or times[-1] - times[0] < 50
    guess = unit_in(name) or ("samples" if counts else "s" if brief else "ms")
    doubt = "" if unit_in(name) else "The file does not say. This is a guess from the time step."
    guessed = choices.is_open("time_unit")
    unit = choices.pick("time_unit", guess, doubt=doubt)
    if unit == "samples":
        rate = choices.rate()
        return times / rate if rate else None
    if guessed and doubt:
        choices.notes.add(f"The file's times were taken to be in {_WORDED[unit]}.")
    return times * SECONDS[unit]


def spikes_in_seconds(spikes: Spikes, name: str, choices: Choices) -> Spikes:
    if spikes.seconds is not None:
        return spikes
    steps = np.concatenate([np.diff(train[:1000].astype(float)) for train in spikes.trains[:200]])
    interval = np.median(steps[steps > 0]) if (steps > 0).any() else np.inf
    # No neuron fires again within a millisecond or a sample, so such times can only be seconds.
    if told := unit_in(name) or ("s" if interval < 1 else None):
        unit = choices.pick("time_unit", told)
    else:
        question = "The file does not say whether its spike times are in s, ms or samples."
        unit = choices.ask("time_unit", question, "ms")
    if unit == "samples":
        return replace(spikes, seconds=1 / (choices.rate(needed_for="for times in samples") or 1))
    return replace(spikes, seconds=SECONDS[unit])


def clocked(signal: Continuous, clock: Array, notes: Notes) -> Continuous:
    """Give a signal the rate of its time stamps, and NaN where samples were dropped."""
    if len(clock) < 2 or not np.isfinite(clock).all():
        raise InputError("Some samples have no time. Fill in their times, or remove their rows.")
    stride = max(1, min(len(clock) // 20, 1000))
    step = float(np.median(np.diff(clock[::stride]))) / stride
    steps = np.diff(clock)
    usual = float(np.median(steps[:100_000]))
    jitter = float(np.percentile(np.abs(steps[:100_000] - usual), 90))
    if step <= 0 or steps.min() < -20 * step - 20 * jitter:
        raise InputError(
            f"The times run backwards after sample {steps.argmin() + 1:,}. Sort the rows by time,"
            " or choose the column that tells trials apart."
        )
    if jitter < usual / 100:
        step = usual
    gaps = np.flatnonzero(steps > 1.5 * step + 10 * jitter)
    step = float(clock[-1] - clock[0] - steps[gaps].sum()) / (len(steps) - len(gaps))
    rate = round(1 / step) if abs(round(1 / step) * step - 1) < 5e-4 else 1 / step
    signal = replace(signal, rate=float(rate), start=float(clock[0]), clock=clock)
    if not len(gaps):
        return signal
    jumps = np.ones(len(clock), np.int64)
    jumps[0], jumps[gaps + 1] = 0, np.round(steps[gaps] / step)
    places = np.cumsum(jumps)
    check_size([places[-1]], "The recording, with its gaps,", "Check its times.")
    notes.count("Gaps in the time stamps were filled as missing ({} in all).", len(gaps))
    return _spread(signal, places, np.interp(np.arange(places[-1] + 1), places, clock))


def _spread(signal: Continuous, places: Array, clock: Array) -> Continuous:
    def read(start: int, stop: int) -> Array:
        first, last = np.searchsorted(places, [start, stop])
        values = np.full((len(signal.channels), stop - start), np.nan)
        values[:, places[first:last] - start] = signal.read(int(first), int(last))
        return values

    marker = signal.marker
    if marker is not None:
        held = np.searchsorted(places, np.arange(len(clock)), "right") - 1
        marker = marker.iloc[held].reset_index(drop=True)
    return replace(signal, read=read, length=len(clock), clock=clock, marker=marker)
