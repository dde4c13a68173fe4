"""Times written as on a clock, as seconds."""

import re

import numpy as np
import pandas as pd

from neuroweft.arrays import Array

DAY = 86_400
CLOCK = re.compile(
    r"(?:(?P<date>\d{1,4}[-/.]\d\d?[-/.]\d{1,4}),?[ T_])?"
    r"(?:(?P<hour>\d\d?):|(?=\d\d?:\d\d[.,]))(?P<minute>\d\d?):(?P<second>\d\d(?:[.,]\d+)?)"
    r" ?(?:(?P<half>[AaPp])\.?[Mm]\.?|(?P<zone>Z|[-+]\d\d:?\d\d))?"
)


def clock_seconds(cells: list[str], codes: Array) -> Array:
    """Each row's time, given the distinct cells, all of which are times or blank.

    Times with an ISO date count from 1970, and others from the midnight before the first.
    """
    parts = pd.Series([*cells, ""], dtype=object).str.extract(f"^{CLOCK.pattern}$")
    hours = parts["hour"].astype(float).fillna(0)
    hours = hours.mask(parts["half"].notna(), hours % 12 + 12 * parts["half"].isin(["P", "p"]))
    seconds = parts["second"].map(lambda text: float(text.replace(",", ".")), na_action="ignore")
    seconds = 3600 * hours + 60 * parts["minute"].astype(float) + seconds.astype(float)
    zones = {zone: _ahead(zone) for zone in parts["zone"].dropna().unique()}
    seconds -= parts["zone"].map(zones).astype(float).fillna(0)
    if dates := list(parts["date"].dropna().unique()):
        seconds += DAY * parts["date"].map(dict(zip(dates, _days(dates), strict=True)))
    times: Array = seconds.to_numpy(float)[codes]
    known = np.isfinite(times)
    if parts["hour"].isna().all():
        times[known] = _unwound(times[known], DAY / 24)
    elif parts["half"].isna().all() and hours[seconds.notna()].between(1, 12).all():
        times[known] = _unwound(times[known], DAY / 2)
    elif not dates:
        times[known] = _unwound(times[known], DAY)
    return times


def _ahead(zone: str) -> int:
    return 0 if zone == "Z" else 3600 * int(zone[:3]) + 60 * int(zone[0] + zone[-2:])


def _days(dates: list[str]) -> Array:
    """Of the orders in which day, month and year can be read, the one that keeps them closest."""
    dashed = [re.sub(r"[/.]", "-", date) for date in dates]
    readings = []
    for order in "%Y-%m-%d", "%d-%m-%Y", "%m-%d-%Y", "%d-%m-%y", "%m-%d-%y", "%y-%m-%d":
        days = (pd.to_datetime(dashed, format=order, errors="coerce") - pd.Timestamp(0)).days
        if not days.hasnans:
            readings.append(days.to_numpy() - (0 if order.startswith("%Y") else days.min()))
    return min(readings, key=np.ptp, default=np.full(len(dates), np.nan))


def _unwound(times: Array, turn: float) -> Array:
    """A leap by almost a turn of the clock is a step across its end."""
    steps = np.diff(times, prepend=times[:1])
    leaps = np.abs(np.abs(steps) - turn) < turn / 12
    return times - turn * np.cumsum(np.sign(steps) * leaps)
