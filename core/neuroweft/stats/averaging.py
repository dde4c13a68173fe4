"""Means of a few trials of a class, and the design that goes with them.

The design is read from the single trials first. A mean then takes only trials that it treats
alike in every way, and each trial enters one mean at most. So no mean spans two folds or groups,
and the means are as independent and exchangeable as their trials were.
"""

from dataclasses import replace
from functools import partial
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from neuroweft.arrays import Array
from neuroweft.chunks import by_rows
from neuroweft.data.trials import Trials
from neuroweft.errors import InputError
from neuroweft.findings import Caveat
from neuroweft.settings import Settings, Shown
from neuroweft.stats.design import Design
from neuroweft.stats.folds import Fold
from neuroweft.stats.shuffling import Rotation, Shuffling
from neuroweft.stats.significance import LEVEL
from neuroweft.stats.splits import renumbered
from neuroweft.tasks import Task
from neuroweft.wording import counted, listed

_FEWEST_TO_TRAIN = 2


class AveragingOptions(Settings):
    average: Annotated[
        int,
        Field(ge=1, le=1000),
        Shown(
            "Average",
            "Decode means of this many trials of a class, which are less noisy. Trials are "
            "averaged only within a fold and a held-out group. 1 is single trials.",
            unit="trials",
            advanced=True,
        ),
    ] = 1

    def to_plain(self) -> dict[str, Any]:
        """Single trials go unsaid, so that a recipe still suits the other analyses."""
        plain = super().to_plain()
        return {name: value for name, value in plain.items() if (name, value) != ("average", 1)}


def averaged(trials: Trials, design: Design, count: int) -> Task[tuple[Trials, Design]]:
    if count == 1:
        return trials, design
    if not design.classes:
        raise InputError(
            f"“{design.label}” is a quantity, so it has no classes within which to average trials. "
            "Set Average to 1, or split it into classes."
        )
    sets = _sets(design, count)
    design = _of_means(design, sets)
    data = yield from by_rows(partial(_means, trials.data), sets, effort=trials.data[0].size)
    table = trials.table.iloc[sets[:, 0]].reset_index(drop=True)
    for name, column in trials.table.items():
        if np.ptp(column.astype(str).factorize()[0][sets], axis=1).any():
            del table[name]
    return trials.replace(data=data, table=table), design


def _means(data: Array, sets: Array) -> Array:
    """Each skips missing values."""
    members = data[sets]
    known = (~np.isnan(members)).sum(axis=1)
    return np.asarray(np.nansum(members, axis=1) / np.where(known, known, np.nan), data.dtype)


def _sets(design: Design, count: int) -> Array:
    """(mean, member) rows, at random within each kind of trial; in the order of their recording."""
    used, rng = design.used, np.random.default_rng([design.random_state, 18])
    keys = [design.values[used]]
    keys += [np.isin(used, fold.train) + 2 * np.isin(used, fold.test) for fold in design.folds]
    shufflings = design.shuffling, *design.nulls
    keys += [each.strata for each in shufflings]
    wholes = design.units[used], *(each.units for each in shufflings)
    keys += [units for units in wholes if len(np.unique(units)) < len(used)]
    kinds, sets = np.unique(keys, axis=1, return_inverse=True)[1].ravel(), []
    for kind in range(kinds.max() + 1):
        members = rng.permutation(np.flatnonzero(kinds == kind))
        sets.append(members[: len(members) // count * count].reshape(-1, count))
    places = np.sort(np.concatenate(sets), axis=1)
    return np.asarray(used[places[np.argsort(places[:, 0])]])


def _of_means(design: Design, sets: Array) -> Design:
    firsts, count = sets[:, 0], sets.shape[1]
    values, place = design.values[firsts], np.zeros(len(design.values), int)
    place[design.used] = np.arange(len(design.used))

    def fold_of(fold: Fold) -> Fold:
        train, test = (np.flatnonzero(np.isin(firsts, rows)) for rows in (fold.train, fold.test))
        if fold.inner is None:
            return Fold(train, test)
        inner = np.zeros(len(design.values), int)
        inner[fold.train] = fold.inner
        return Fold(train, test, inner[firsts[train]])

    folds = tuple(fold for fold in map(fold_of, design.folds) if len(fold.test))
    _check_enough(design, values, folds, count)

    def shuffling_of(own: Shuffling) -> Shuffling:
        units, strata = own.units[place[firsts]], own.strata[place[firsts]]
        return replace(own, units=renumbered(units), strata=renumbered(strata))

    nulls, caveats = tuple(map(shuffling_of, design.nulls)), _caveats(design, sets)
    if reason := _why_no_test(nulls, values):
        nulls, caveats = (), (*caveats, Caveat("no_test", "averaging", reason, "No p-value."))
    return replace(
        design,
        values=values,
        folds=folds,
        units=design.units[firsts],
        used=np.arange(len(sets)),
        shuffling=shuffling_of(design.shuffling),
        nulls=nulls,
        confounds=None if design.confounds is None else design.confounds[sets].mean(axis=1),
        caveats=(*caveats, *design.caveats),
        gaps=None,
        rescales=False,
    )


def _check_enough(design: Design, values: Array, folds: tuple[Fold, ...], count: int) -> None:
    def sizes(rows: Array) -> Array:
        return np.bincount(values[rows], minlength=len(design.classes))

    lacking = sum((sizes(fold.test) for fold in folds), np.zeros(len(design.classes))) == 0
    for fold in folds:
        lacking |= sizes(fold.train) < _FEWEST_TO_TRAIN
    if lacking.any():
        raise InputError(
            f"Class {listed(np.array(design.classes)[lacking], most=4)} has too few trials within "
            f"each fold or group for means of {count}. Average fewer trials, or use fewer folds."
        )


def _why_no_test(nulls: tuple[Shuffling, ...], values: Array) -> str:
    if any(isinstance(null, Rotation) for null in nulls):
        return (
            "The label follows the order of the trials, which averaging breaks up, so the means "
            "cannot be tested. Decode single trials for a test."
        )
    few = any(null.smallest_p(values) >= LEVEL for null in nulls)
    return "The means are too few for a test. Average fewer trials." * few


def _caveats(design: Design, sets: Array) -> tuple[Caveat, ...]:
    count, over = sets.shape[1], len(design.used) - sets.size
    text = (
        f"What was decoded, and is counted and numbered as trials, were {len(sets):,} means of "
        f"{count} trials each. These were drawn at random, without reuse, from one class within "
        "one fold and held-out group."
    )
    text += f" That left {counted(over, 'trial')} over." * bool(over)
    return (Caveat("limit", "averaging", text, f"Means of {count} trials were decoded."),)
