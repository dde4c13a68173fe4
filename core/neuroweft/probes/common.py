"""What the probes that decode have in common."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
from scipy.special import stdtrit

from neuroweft.arrays import Array
from neuroweft.decoding import reporting
from neuroweft.decoding.chunks import by_rows
from neuroweft.decoding.design import Design, Fold, make_design
from neuroweft.decoding.features import hurried, without_confounds
from neuroweft.decoding.plan import Plan, make_plan, obstacle, plan_for
from neuroweft.decoding.reporting import Account
from neuroweft.decoding.scaling import Scaler
from neuroweft.decoding.scores import Outcome
from neuroweft.decoding.splits import dealt, renumbered
from neuroweft.decoding.sweep import predict
from neuroweft.decoding.trained import Trained
from neuroweft.decoding.wording import capitalised
from neuroweft.errors import InputError
from neuroweft.figures.axes import channel_axis, time_axis, value_label
from neuroweft.figures.spec import Figure, Image
from neuroweft.findings import Findings
from neuroweft.models.base import Model
from neuroweft.models.table import build_model
from neuroweft.parallel import gather
from neuroweft.recipe import Recipe
from neuroweft.tasks import Task
from neuroweft.trials import Trials

T = TypeVar("T")
P = TypeVar("P", bound="Probe")
_NO_MODEL = "This works on the coefficients of modules. Choose a model."


class Answer:
    """The result of any probe."""

    def findings(self) -> Findings:
        raise NotImplementedError

    def __repr__(self) -> str:
        return f"<{self.findings().sentence}>"


@dataclass(frozen=True, repr=False)
class Probe(Answer):
    """``outcome`` has the unaltered decoder's held-out predictions, (trial, 1)."""

    account: Account
    outcome: Outcome

    @property
    def design(self) -> Design:
        return self.account.design

    @property
    def chance(self) -> float:
        return self.design.chance

    @property
    def decodable(self) -> bool:
        """Whether the interval lies above chance; with few groups, whether each group does too."""
        outcome = self.outcome
        if (interval := outcome.interval()) is None:
            if (outcome.by_unit() <= self.chance).any():
                return False
            interval = replace(outcome, units=np.arange(len(outcome.units))).interval()
        return interval is not None and bool(interval[0][0] > self.chance)

    def findings(self) -> Findings:
        own = self._own_findings()
        return replace(
            own,
            notes=(*own.notes, *reporting.design_notes(self.design)),
            summary={**reporting.design_summary(self.design), **own.summary},
            methods=f"{self.account.methods} {own.methods}",
        )

    def _own_findings(self) -> Findings:
        raise NotImplementedError

    def _words(self, score: Array | float) -> str:
        return reporting.score_words(self.design, score)

    @property
    def _score_words(self) -> str:
        spread = reporting.spread_words(self.design, self.outcome)
        chance = reporting.chance_words(self.design)
        return f"{self._words(self.outcome.score[0])} ({spread}, {chance})"

    def _undecodable(self, consequence: str) -> str:
        return (
            f"{capitalised(self.design.label)} is not decoded clearly above chance, at "
            f"{self._score_words}, so {consequence}."
        )


def probe_plan(trials: Trials, recipe: Recipe) -> Task[Plan]:
    """No probe permutes the labels, so none should warn of too few permutations."""
    return plan_for(trials, recipe.changed(decoding=recipe.decoding.changed(permutations=0)))


def by_fold(
    plan: Plan, work: Callable[[Fold], Task[T]], build: Callable[[Sequence[Fold], Sequence[T]], P]
) -> Task[P]:
    """``build`` makes the result from some folds and their work, and so the snapshots too."""
    folds = plan.design.folds
    parts = yield from gather(
        [work(fold) for fold in folds],
        "Fold",
        parallel=plan.parallel,
        describe=lambda done: build([folds[i] for i in done], list(done.values())).findings(),
    )
    return build(folds, parts)


def scaled_values(trained: Trained) -> Task[tuple[Array, Trained]]:
    """All trials as (trial, 1, part, channel), and the rest of the decoder, which is linear.

    They are smoothed, scaled and free of confounds, and no channels have been mixed yet.
    """
    plan, steps = trained.plan, trained.steps
    values = plan.values[trained.candidate.smoothing]
    if steps and isinstance(steps[0], Scaler):
        values, steps = (yield from by_rows(steps[0], values)), steps[1:]
    if (confounds := plan.design.confounds) is not None:
        rows = np.concatenate([trained.train, np.arange(len(values))])
        count = len(trained.train)
        values = (yield from without_confounds(values[rows], confounds[rows], count))[count:]
    return values, replace(trained, steps=steps)


def predict_with_added(plan: Plan, fold: Fold, added: Array, sources: Array) -> Task[Array]:
    """Predict a fold's test trials after training on made-up ones too, or on those alone.

    ``sources`` has the row that lends each its label. Without real training trials in ``fold``,
    the made-up ones stand alone.
    """
    design, count = plan.design, len(plan.trials)
    rows = np.concatenate([np.arange(count), sources])
    trials = plan.trials.replace(data=np.concatenate([plan.trials.data, added]), table=None)
    train, inner = np.concatenate([fold.train, np.arange(count, len(rows))]), None
    if len(fold.train):  # a copy must not be judged by a decoder that has seen its source
        numbers = np.zeros(count, int)
        numbers[fold.train] = trial_folds(len(fold.train), 0) if fold.inner is None else fold.inner
        inner = numbers[rows[train]]
    confounds = None if design.confounds is None else design.confounds[rows]
    design = replace(design, values=design.values[rows], confounds=confounds)
    larger = yield from make_plan(trials, design, plan.settings, plan.model)
    return (yield from predict(larger, Fold(train, fold.test, inner)))


def trial_folds(count: int, seed: int) -> Array:
    """A fold number for each trial, for the probes that use no labels."""
    return dealt(np.arange(count), np.zeros(count, int), 5, np.random.default_rng(seed))


def mean_with_interval(values: Array, units: Array) -> Array:
    """The mean and its 95% interval, by Student's t over units; NaN for what cannot be known."""
    if not len(values):
        return np.full(3, np.nan)
    units, mean = renumbered(units), values.mean()
    sums = np.bincount(units, values - mean)
    if (count := len(sums)) < 2:
        return np.array([mean, np.nan, np.nan])
    error = np.sqrt(sums @ sums * count / (count - 1)) / len(values)
    return mean + np.array([0, -1, 1]) * stdtrit(count - 1, 0.975) * error


def classes_obstacle(trials: Trials, recipe: Recipe) -> str | None:
    if reason := obstacle(trials, recipe):
        return reason
    design = make_design(trials, recipe.decoding, recipe.random_state)
    if not design.classes:
        return f"This needs classes, but “{design.label}” is a quantity. Choose another label."
    return None


def modules_obstacle(trials: Trials, recipe: Recipe) -> str | None:
    if (model := build_model(recipe.model)) is None:
        return _NO_MODEL
    try:
        model.checked_sizes(trials.data.shape)
    except InputError as error:
        return str(error)
    return None


def channel_noun(trials: Trials) -> str:
    return channel_axis(trials).label.lower()


def without_modules(recipe: Recipe) -> Recipe:
    return recipe.changed(model={"kind": None})


def feature_values(linear: Trained, values: Array) -> Array:
    """(trial, feature), for values and a decoder from `scaled_values`."""
    for step in linear.steps:
        values = step(values)
    return values.reshape(len(values), -1)


def fit_modules(model: Model | None, data: Array, *, hurry: bool = False) -> Task[Model]:
    """A fitted copy. ``hurry`` is for the fits within folds."""
    if model is None:
        raise InputError(_NO_MODEL)
    limits = model.size_limits(data.shape)
    fewer = {name: size and min(size, limits[name]) for name, size in model.sizes.items()}
    return (hurried(model) if hurry else model).resized(fewer).fit_task(data)


def as_arrays(trials: Trials, name: str) -> dict[str, Array]:
    """For ``Findings.arrays``, such that their export opens as these trials."""
    arrays = {
        head: column.to_numpy()
        if column.to_numpy().dtype.kind in "biuf"
        else np.where(column.isna(), "", column.to_numpy().astype(str))
        for head, column in trials.table.items()
    }
    arrays |= {name: trials.data, "channels": np.array(trials.channels)}
    return arrays | {"times": trials.times} if trials.time_unit == "s" else arrays


def across_obstacle(recipe: Recipe) -> str | None:
    if recipe.decoding.across:
        return "This makes its own comparison. Switch “Generalize across” off."
    return None


def same_scale(trials: Trials, pictures: Mapping[str, Array]) -> list[Figure]:
    """A figure for each (channel, time) array, by title, all with the same colours."""
    values = np.stack(list(pictures.values()))
    limits = float(np.fmin.reduce(values, None)), float(np.fmax.reduce(values, None))
    rows, scale = np.arange(len(trials.channels)), value_label(trials)
    axes = time_axis(trials), channel_axis(trials)
    return [
        Figure(title, *axes, (Image(trials.times, rows, each, scale, limits=limits),))
        for title, each in pictures.items()
    ]
