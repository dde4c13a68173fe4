"""The trials that can take part in a test, with a note on every one that cannot."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from neuroweft.arrays import Array
from neuroweft.decoding import columns
from neuroweft.decoding.settings import DecodingSettings
from neuroweft.decoding.splits import renumbered
from neuroweft.errors import InputError
from neuroweft.trials import Trials
from neuroweft.wording import counted, listed


@dataclass(frozen=True)
class Sample:
    """Arrays have an entry for each of ``rows``.

    codes : the number of each trial's label among all of the column's values
    quantity : the label as a number, if it is not a class
    groups : the number of each trial's value of ``group``
    trains, tests : whether a trial may be trained on, and tested
    sides : which trials are trained on and which are tested, in words, if not all are both
    """

    rows: Array
    codes: Array
    quantity: Array | None
    group: str | None
    groups: Array
    trains: Array
    tests: Array
    sides: str
    notes: tuple[str, ...] = ()

    @property
    def side(self) -> Array:
        return renumbered(self.trains, self.tests)

    def keeping(self, kept: Array, note: str = "") -> Sample:
        arrays = {name: v[kept] for name, v in vars(self).items() if isinstance(v, np.ndarray)}
        return replace(self, notes=(*self.notes, note) if note else self.notes, **arrays)  # type: ignore[arg-type]


def take_sample(
    trials: Trials, settings: DecodingSettings, label: str, group: str | None
) -> Sample:
    is_quantity = settings.decoder == "ridge" or (
        settings.decoder == "auto" and columns.is_quantity(trials, label)
    )
    quantity = trials.column(label).to_numpy(float, na_value=np.nan) if is_quantity else None
    groups = trials.classes(group)[0] if group else np.zeros(len(trials), int)
    codes = trials.classes(label)[0]
    rows = np.arange(len(trials))
    sample = Sample(rows, codes, quantity, group, groups, *_sides(trials, settings))
    sample = sample.keeping(sample.trains | sample.tests)

    lacking = {f"value of “{name}”": _is_missing(trials, name) for name in settings.confounds}
    lacking[f"value of “{label}”"] = _is_missing(trials, label)
    lacking[f"value of “{group}”"] = groups < 0
    lacking["data"] = _is_blank(trials.data)
    for name in sorted(columns.MADE_UP.intersection(trials.table)):
        lacking[f"recording of their own (“{name}”)"] = trials.column(name).isin([1]).to_numpy()
    for what, lacks in lacking.items():
        if (lost := lacks[sample.rows]).all():
            raise InputError(f"None of the trials to decode has any {what}. Check the trial table.")
        if lost.any():
            sample = sample.keeping(
                ~lost, f"We left out {counted(lost.sum(), 'trial')} with no {what}."
            )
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
