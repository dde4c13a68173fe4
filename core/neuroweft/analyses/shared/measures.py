"""The measures, and their axes, that several analyses declare."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from neuroweft.arrays import Array
from neuroweft.data.trials import Trials
from neuroweft.figures.axes import channel_axis
from neuroweft.figures.spec import Subject
from neuroweft.findings import Dimension, Evidence, Match, Measure
from neuroweft.stats.design import Design
from neuroweft.stats.scores import Outcome
from neuroweft.wording import capitalised

WITHOUT_MODULES = "Without modules"


def scored(
    design: Design, outcome: Outcome, *axes: Dimension, null: Array | None = None
) -> Measure:
    """The scores of ``outcome`` with their intervals; with no axes, those of its first column.

    null : (permutation, …), the same scores under permuted labels
    """
    at, ends = (... if axes else 0), outcome.interval()
    measure = replace(
        Measure.score(len(design.classes), outcome.score[at], *axes),
        interval=None if ends is None else np.array(ends)[:, at],
        by_design=None if null is None else null.mean(axis=0),
    )
    whole = np.array_equal(outcome.actual, design.values[design.tested])
    if not whole or len(axes) > 1 or any(axis.match == "never" for axis in axes):
        return measure
    order = np.argsort(design.tested)
    earned, share = (each[order][:, at].astype(np.float32) for each in outcome.by_trial())
    held = design.tested[order], outcome.actual[order], outcome.units[order]
    return replace(measure, evidence=Evidence(*held, earned, share, null, design.shuffles))


def score_by(design: Design, scores: Outcome | Array, axis: Dimension, name: str = "") -> Measure:
    """Named such as "accuracy_by_control", so that it can stand beside the overall score."""
    if isinstance(scores, Outcome):
        measure = scored(design, scores, axis)
    else:
        measure = Measure.score(len(design.classes), scores, axis)
    return replace(measure, name=f"{measure.name}_{name or f'by_{axis.name}'}")


def fit_r2(value: float) -> Measure:
    return Measure("r2", "R² about the grand mean", value)


def window_ends(times: Array, unit: str) -> Dimension:
    return Dimension("time", "End of the window", times, unit)


def by_channel(trials: Trials) -> Dimension:
    axis = channel_axis(trials)
    match: Match = "never" if has_own_channels(trials) else "equal"
    return Dimension("channel", axis.label, np.array(axis.names), match=match, subject=axis.subject)


def has_own_channels(trials: Trials) -> bool:
    """Neuron 1 of one animal has nothing to do with neuron 1 of another."""
    return trials.kind in ("spikes", "calcium")


def by_class(name: str, column: str, classes: Sequence[str]) -> Dimension:
    subject = Subject("class", column=column)
    return Dimension(name, capitalised(column), np.array(classes), subject=subject)


def by_module(names: Sequence[str]) -> Dimension:
    """Each fit numbers its modules in its own way."""
    return Dimension("module", "Module", np.array(names), match="never", subject=Subject("module"))
