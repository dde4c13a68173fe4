"""Columns whose effect is regressed out, and within which the labels are then permuted."""

import numpy as np

from neuroweft.arrays import Array
from neuroweft.data.trials import Trials
from neuroweft.errors import InputError
from neuroweft.findings import Caveat
from neuroweft.stats import splits
from neuroweft.stats.columns import is_constant_within
from neuroweft.wording import listed

_MOST_LEVELS = 20
_TRIALS_PER_STRATUM = 20


def has_levels(trials: Trials, name: str, rows: Array, units: Array) -> bool:
    """A few numbers are categories, since nothing says that their effect is a straight line."""
    column, count = trials.column(name), _independent(trials, name, rows, units)
    return column.dtype.kind not in "iuf" or column.nunique() <= min(_MOST_LEVELS, count / 5)


def _independent(trials: Trials, name: str, rows: Array, units: Array) -> int:
    """How often it was measured: once per subject, as age is, or in every trial."""
    whole = is_constant_within(trials.classes(name)[0][rows], units)
    return int(units.max()) + 1 if whole else len(rows)


def regressors(trials: Trials, names: tuple[str, ...], rows: Array, units: Array) -> Array | None:
    """(trial, regressor): one for a quantity, and one for each category; NaN if missing.

    ``units`` are what is permuted whole, for each of the ``rows`` that take part.
    """
    parts = []
    for name in names:
        if not has_levels(trials, name, rows, units):
            values = trials.column(name).to_numpy(float, na_value=np.nan)
            parts.append(np.where(np.isfinite(values), values, np.nan)[:, None])
            continue
        codes, levels = trials.classes(name)
        if len(levels) > len(trials) / 3:
            raise InputError(
                f"“{name}” cannot be regressed out: it is text that hardly repeats. "
                "Choose a column of numbers or of a few categories."
            )
        parts.append(np.where(codes[:, None] < 0, np.nan, np.eye(len(levels) + 1)[codes]))
    return np.hstack(parts) if parts else None


def strata(trials: Trials, names: tuple[str, ...], rows: Array, units: Array) -> dict[str, Array]:
    """The categories; and ranges of each quantity, as narrow as the trials allow."""
    found = {name: trials.classes(name)[0][rows] for name in names}
    graded = [name for name in names if not has_levels(trials, name, rows, units)]
    cells = splits.renumbered(rows * 0, *(found[name] for name in names if name not in graded))
    for name in graded:
        count = _independent(trials, name, rows, units)
        room = count / min(_TRIALS_PER_STRATUM, 1.5 * np.sqrt(count)) / (cells.max() + 1)
        found[name] = splits.ranges(found[name], max(1, int(room ** (1 / len(graded)))))
    return found


def caveats(names: tuple[str, ...]) -> tuple[Caveat, ...]:
    text = (
        f"The test allows for {listed(names)} as measured. What was measured with noise is never "
        "wholly removed."
    )
    return (Caveat("limit", "confounds", text),) if names else ()
