"""What the columns of a trial table are good for: as labels, as groups, as confounds."""

import re
from typing import Any

import numpy as np

from neuroweft.arrays import Array
from neuroweft.decoding.settings import DECODER_NAMES, DecodingSettings
from neuroweft.errors import InputError
from neuroweft.trials import Trials

_SUBJECTS = {"subject", "subj", "sub", "participant", "patient", "person", "volunteer", "animal"}
_SUBJECTS |= {"mouse", "mice", "rat", "monkey", "fish", "bird"}
_DAYS = {"day", "date", "session", "sess", "ses", "visit"}
_FOLDERS = {"folder"}
_FILES = {"file", "filename", "recording", "run", "block"}
_LABELS = {"label", "condition", "class", "stimulus", "stim", "category", "direction", "marker"}
_LABELS |= {"orientation", "object", "gesture", "target", "event", "choice", "type"}
MADE_UP = {"synthetic", "repaired"}
"""Columns that mark trials made from others, which would carry those across a split."""
_FILLERS = {"id", "no", "nr", "num", "number", "name", "index", "idx", "code", "recording"}


def suggest_label(trials: Trials) -> str | None:
    """The column most likely to hold the conditions, if any has classes to tell apart."""
    usable = [
        name
        for name in trials.table
        if not (name in MADE_UP or label_obstacle(trials, name) or is_quantity(trials, name))
    ]
    return min(
        usable,
        key=lambda name: (
            _is_a(name, _SUBJECTS | _DAYS | _FOLDERS | _FILES),
            not _words(name) & _LABELS,
        ),
        default=None,
    )


def group_candidates(trials: Trials, label: str) -> list[str]:
    """Columns that mark related trials, the widest relation first.

    Subjects, days and folders always count. A file or run does if its label never changes,
    because it could then be recognised in place of the label.
    """
    names = [name for name in trials.table if name != label and trials.column(name).nunique() > 1]
    found = [name for kind in (_SUBJECTS, _DAYS, _FOLDERS) for name in names if _is_a(name, kind)]
    values = trials.classes(label)[0]
    files = [
        name
        for name in names
        if _is_a(name, _FILES) and is_constant_within(values, trials.classes(name)[0])
    ]
    found += sorted(files, key=lambda name: trials.column(name).nunique())
    return [name for name in found if trials.column(name).nunique() < len(trials)]


def source_column(trials: Trials) -> str | None:
    """The widest column that says whose trials they are, or from which day; whatever the label."""
    names = [name for name in trials.table if 1 < trials.column(name).nunique() < len(trials)]
    kinds = _SUBJECTS, _DAYS, _FOLDERS, _FILES
    return next((name for kind in kinds for name in names if _is_a(name, kind)), None)


def is_constant_within(values: Array, groups: Array) -> bool:
    known = (values >= 0) & (groups >= 0)
    pairs = groups[known].astype(np.int64) * (values.max() + 1) + values[known]
    return len(np.unique(pairs)) == len(np.unique(groups[known]))


def is_quantity(trials: Trials, name: str) -> bool:
    """Whether a column has many different numbers, a good share of which occur only once."""
    column = trials.column(name)
    if column.dtype.kind not in "iuf":
        return False
    counts = column.value_counts()
    return len(counts) > np.clip(counts.sum() / 3, 5, 20) and (counts == 1).mean() > 0.1


def label_obstacle(trials: Trials, name: str) -> str | None:
    """Why nothing can be decoded from this column, if so."""
    counts = trials.column(name).value_counts()
    counts = counts[counts > 0]
    if len(counts) < 2:
        found = "only one class" if len(counts) else "no values"
        return f"“{name}” has {found}, so there is nothing to tell apart. Choose another label."
    if (counts > 1).sum() < 2 and not is_quantity(trials, name):
        return (
            f"“{name}” has too few trials per class: at least two classes need two trials or "
            "more. Choose another label."
        )
    return None


def confound_matrix(trials: Trials, names: tuple[str, ...]) -> Array | None:
    """(trial, regressor): numbers as they are, text as one regressor per value; NaN if missing."""
    parts = []
    for name in names:
        column = trials.column(name)
        if column.dtype.kind in "biuf":
            values = column.to_numpy(float, na_value=np.nan)
            parts.append(np.where(np.isfinite(values), values, np.nan)[:, None])
        else:
            codes, levels = trials.classes(name)
            if len(levels) > len(trials) / 3:
                raise InputError(
                    f"“{name}” cannot be regressed out: it is text that hardly repeats. "
                    "Choose a column of numbers or of a few categories."
                )
            parts.append(np.where(codes[:, None] < 0, np.nan, np.eye(len(levels) + 1)[codes]))
    return np.hstack(parts) if parts else None


def ruled_out(trials: Trials, settings: DecodingSettings) -> dict[str, dict[Any, str]]:
    """For the form: the values of each setting that cannot work on these trials, and why."""
    labels = {name: why for name in trials.table if (why := label_obstacle(trials, name))}
    groups = {
        name: f"“{name}” has only one value, so nothing would be left to train on."
        for name in trials.table
        if trials.column(name).nunique() < 2
    }
    decoders = {
        name: why for name in DECODER_NAMES if (why := decoder_obstacle(trials, settings, name))
    }
    is_label = {settings.label: "This column is the label."} if settings.label else {}
    others = {**groups, **is_label}
    return {"label": labels, "decoder": decoders} | dict.fromkeys(
        ("group", "across", "confounds"), others
    )


def decoder_obstacle(trials: Trials, settings: DecodingSettings, decoder: str) -> str | None:
    if decoder == "poisson" and (settings.confounds or trials.signed):
        cause = "regressing out gives" if settings.confounds else "the data has"
        return f"Poisson naive Bayes is for counts, but {cause} negative values. Choose LDA."
    if (label := settings.label) not in trials.table or label is None or decoder == "auto":
        return None
    if decoder == "ridge" and trials.column(label).dtype.kind not in "iuf":
        return f"Ridge regression is for numbers, but “{label}” has text. Choose LDA."
    repeats = (trials.column(label).value_counts() > 1).mean() >= 0.5
    if decoder != "ridge" and is_quantity(trials, label) and not repeats:
        return f"“{label}” is a quantity whose values hardly repeat. Choose ridge regression."
    return None


def _words(name: str) -> set[str]:
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)}


def _is_a(name: str, kinds: set[str]) -> bool:
    """ "Subject ID" is a subject, but "subject response" and "run speed" are not."""
    words = {word.removesuffix("id") or word for word in _words(name)}
    words = {word[:-1] if word[:-1] in kinds and word[-1] == "s" else word for word in words}
    return bool(words & kinds) and words <= kinds | _FILLERS
