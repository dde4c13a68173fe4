"""The trials that can take part in a test, with a note on every one that cannot."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from neuroweft.arrays import Array
from neuroweft.data.trials import Trials
from neuroweft.errors import InputError
from neuroweft.findings import Caveat
from neuroweft.stats import columns
from neuroweft.stats.evidence import label_signs
from neuroweft.stats.settings import DecodingSettings
from neuroweft.stats.splits import as_they_come, renumbered
from neuroweft.wording import counted, listed


@dataclass(frozen=True)
class Sample:
    """Arrays have an entry for each of ``rows``.

    codes : the number of each trial's label among all of the column's values
    quantity : the label as a number, if it is not a class
    conditions : numbers for the label together with whatever else the experiment varied
    groups : the number of each trial's value of the column that is held out
    trains, tests : whether a trial may be trained on, and tested
    sides : which trials are trained on and which are tested, in words, if not all are both
    interleaved : whether the user has said that the order of the rows means nothing
    """

    label: str
    rows: Array
    codes: Array
    quantity: Array | None
    conditions: Array
    groups: Array
    trains: Array
    tests: Array
    sides: str
    interleaved: bool
    caveats: tuple[Caveat, ...] = ()

    @property
    def side(self) -> Array:
        return renumbered(self.trains, self.tests)

    @property
    def values(self) -> Array:
        return self.codes if self.quantity is None else self.quantity

    @cached_property
    def signs(self) -> Array:
        """The label as (trial, feature)."""
        return label_signs(self.codes, self.quantity)

    def keeping(self, kept: Array, why_not_all: str = "") -> Sample:
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        arrays: Any = {name: v[kept] for name, v in values.items() if isinstance(v, np.ndarray)}
        caveats = [Caveat("left_out", "trials", why_not_all)] if why_not_all else []
        return replace(self, caveats=(*self.caveats, *caveats), **arrays)

    def without(self, lacks: Array, what: str) -> Sample:
        """``lacks`` has an entry for every trial."""
        if (lost := lacks[self.rows]).all():
            raise InputError(f"None of the trials to decode has any {what}. Check the trial table.")
        note = f"We left out {counted(lost.sum(), 'trial')} with no {what}."
        return self.keeping(~lost, note) if lost.any() else self

    def grouped_by(self, name: str, codes: Array) -> Sample:
        """Group after group, each in its recorded order."""
        sample = self.without(codes < 0, f"value of “{name}”")
        sample = replace(sample, groups=codes[sample.rows])
        return sample.keeping(np.argsort(as_they_come(sample.groups), kind="stable"))


def take_sample(trials: Trials, settings: DecodingSettings, order: Array) -> Sample:
    """The trials that can take part, in this ``order`` of all rows."""
    label = str(settings.label)
    regresses = settings.estimator.regresses if settings.estimator else settings.decoder == "ridge"
    is_quantity = regresses or (settings.decoder == "auto" and columns.is_quantity(trials, label))
    quantity = trials.column(label).to_numpy(float, na_value=np.nan) if is_quantity else None
    codes, rows = trials.classes(label)[0], np.arange(len(trials))
    sides = _sides(trials, settings)
    sample = Sample(label, rows, codes, quantity, codes, rows * 0, *sides, settings.order is None)
    sample = sample.keeping(order[(sample.trains | sample.tests)[order]])

    lacking = {f"value of “{name}”": _is_missing(trials, name) for name in settings.confounds}
    lacking[f"value of “{label}”"] = _is_missing(trials, label)
    lacking["data"] = _is_blank(trials.data)
    for name in sorted(columns.MADE_UP.intersection(trials.table)):
        lacking[f"recording of their own (“{name}”)"] = trials.column(name).isin([1]).to_numpy()
    for what, lacks in lacking.items():
        sample = sample.without(lacks, what)
    return sample


def _is_blank(data: Array) -> Array:
    """A glance at the first bin and channel clears nearly every trial."""
    blank = np.isnan(data[:, 0, 0])
    for row in np.flatnonzero(blank):
        blank[row] = np.isnan(data[row, :, 0]).all() and np.isnan(data[row]).all()
    return blank


def _is_missing(trials: Trials, name: str) -> Array:
    column = trials.column(name)
    return (column.isna() | column.isin([np.inf, -np.inf])).to_numpy()


def _sides(trials: Trials, settings: DecodingSettings) -> tuple[Array, Array, str]:
    column, train_on, test_on = settings.across, settings.train_on, settings.test_on
    if column is None:
        if train_on or test_on:
            raise InputError("Values to train or test on need a column to generalize across.")
        return np.ones(len(trials), bool), np.ones(len(trials), bool), ""
    codes, names = trials.classes(column)
    if unknown := [value for value in (*train_on, *test_on) if value not in names]:
        raise InputError(f"“{column}” has no value {listed(unknown)}. It has {listed(names)}.")
    train_on = train_on or tuple(name for name in names if name not in test_on)
    test_on = test_on or tuple(name for name in names if name not in train_on)
    if not (train_on and test_on):
        raise InputError(
            f"To generalize across “{column}”, choose some of its values to train on and leave "
            "others to test on."
        )
    trains, tests = (np.isin(codes, [names.index(v) for v in side]) for side in (train_on, test_on))
    words = f"Decoders were trained where “{column}” is {listed(train_on, 'or')}"
    return trains, tests, f"{words}, and tested where it is {listed(test_on, 'or')}."
