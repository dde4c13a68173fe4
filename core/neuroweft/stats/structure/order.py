"""The order in which the trials were recorded, and how the label runs through it."""

from typing import Literal

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import reverse_cuthill_mckee

from neuroweft.arrays import Array
from neuroweft.data.trials import Trials
from neuroweft.errors import InputError
from neuroweft.stats import columns, splits
from neuroweft.stats.evidence import POSSIBLE, SURE, dependence
from neuroweft.stats.settings import DecodingSettings
from neuroweft.stats.structure.copies import Links

Course = Literal["random", "blocks", "slow"]
_FEWEST_TIMED = 20


def recorded_order(
    trials: Trials, settings: DecodingSettings, activity: Array, links: Links
) -> tuple[Array, str | None]:
    """All rows from first to last, and the column that says so if they do not lie that way."""
    rows, given = np.arange(len(trials)), settings.order
    if given is None:
        return rows, None
    if given != "auto":
        if (order := _order_by(trials, given, _numbers(trials, given))) is None:
            raise InputError(
                f"“{given}” cannot give the order of the trials. That takes a number or a time "
                "that differs for every trial of a session."
            )
        return order, given
    if trials.origins["start"].notna().all():
        sources = splits.as_they_come(trials.origins["source"].factorize()[0] + 1)
        return np.lexsort([trials.origins["start"], sources]), None
    label = settings.label
    codes = trials.classes(label)[0] + 1 if label else rows * 0
    cells = rows * 0 if label and columns.is_quantity(trials, label) else codes

    def likeness(order: Array) -> float:
        return dependence(activity[order], cells[order], rows * 0)

    names = [name for name in trials.table if name not in (label, *settings.stimulus)]
    for name in sorted(names, key=lambda name: not columns.is_named_for_order(name)):
        if (order := _order_by(trials, name, values := _numbers(trials, name))) is None:
            continue
        steps = np.diff(np.unique(values[~np.isnan(values)]))
        timed = columns.is_named_for_order(name) or trials.column(name).dtype.kind not in "iuf"
        regular = _are_regular(steps)
        if np.array_equal(order, rows) and (timed or regular):
            break
        # A stimulus may also come in even steps, but then the label is a stretch of them.
        counts = regular and (np.median(steps) == 1 or not splits.is_sorted(codes[order]))
        if (columns.is_named_for_order(name) and regular) or (
            (timed or counts) and likeness(order) > max(SURE, likeness(rows))
        ):
            return order, name
    first, second = links.graph.nonzero()
    if links.overlapping and np.median(np.abs(first - second)) > np.diff(links.graph.indptr).max():
        return reverse_cuthill_mckee(links.graph, symmetric_mode=True).astype(np.intp), None
    return rows, None


def _numbers(trials: Trials, name: str) -> Array:
    """Also of times, and of numbered names such as "trial_17"; NaN where there is none."""
    column = trials.column(name)
    if column.dtype.kind not in "biufmM" and column.nunique() >= _FEWEST_TIMED:
        text = column.astype("string")
        if text.str.contains(r"\d:\d\d").mean() > 0.9:
            column = pd.to_datetime(text, format="mixed", errors="coerce", utc=True)
        elif text.str.replace(r"\d+", "", n=1, regex=True).nunique() == 1:
            column = pd.to_numeric(text.str.extract(r"(\d+)")[0])
    if column.dtype.kind in "mM":
        column = (column - column.min()).dt.total_seconds()
    if column.dtype.kind not in "iuf":
        return np.full(len(column), np.nan)
    return column.to_numpy(float, na_value=np.nan)


def _order_by(trials: Trials, name: str, values: Array) -> Array | None:
    """A count or a clock may start again in each session. A few trials without one come last."""
    if np.isnan(values).mean() > 0.1:
        return None
    sessions, known = np.zeros(len(values), int), values[~np.isnan(values)]
    if len(np.unique(known)) < len(known) or (known % 1).any():
        sources = (each for each in columns.source_columns(trials) if each != name)
        sessions = splits.renumbered(sessions, *(trials.classes(each)[0] + 1 for each in sources))
    order = np.lexsort([values, splits.first_rows(sessions)[sessions]])
    tied = (np.diff(values[order]) == 0) & (np.diff(sessions[order]) == 0)
    return None if tied.any() or sessions.max() + 1 > len(values) / 4 else order


def _are_regular(steps: Array) -> bool:
    """Trials keep their distance, while measurements such as reaction times crowd by chance."""
    return len(steps) >= _FEWEST_TIMED // 2 and np.quantile(steps, 0.1) > 0.5 * np.median(steps)


def course_of(
    signs: Array, codes: Array, is_quantity: bool, groups: Array, wanders: bool
) -> Course:
    """How the label runs within each of the consecutive ``groups``.

    A faint dependence on its own past counts only if the activity ``wanders`` too.
    """
    if is_quantity:
        if splits.is_sorted(codes, groups):
            return "blocks"
    elif _comes_in_blocks(codes, groups):
        return "blocks"
    return (
        "slow" if dependence(signs, groups, groups) > (POSSIBLE if wanders else SURE) else "random"
    )


def _comes_in_blocks(codes: Array, groups: Array) -> bool:
    """Runs that are few, or next to none of which is a single trial."""
    lengths = np.bincount(splits.runs_of(codes, groups))
    cells = splits.renumbered(groups, codes)
    sizes = np.bincount(groups)
    shuffled = (sizes + 1 - np.bincount(groups, np.bincount(cells)[cells]) / sizes).sum()
    few = len(lengths) <= min(2 * (cells.max() + 1), shuffled / 2)
    return (
        few
        or (len(lengths) < 0.8 * shuffled and (lengths == 1).mean() < 0.1)
        or bool(len(lengths) >= 10 and lengths.min() > 1)
    )
