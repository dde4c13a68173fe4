"""The words, numbers and tables that all decoding results have in common."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from neuroweft.arrays import Array
from neuroweft.decoding.candidates import Candidate
from neuroweft.decoding.design import Design
from neuroweft.decoding.plan import Plan
from neuroweft.decoding.scaling import SCALINGS
from neuroweft.decoding.scores import Outcome
from neuroweft.decoding.wording import counted, joined, percent
from neuroweft.models.base import Model
from neuroweft.trials import Trials

CLUSTER_REFERENCE = (
    "Maris E, Oostenveld R (2007). Nonparametric statistical testing of EEG- and MEG-data. "
    "Journal of Neuroscience Methods 164, 177–190."
)


def score_key(design: Design) -> str:
    return "accuracy" if design.classes else "r2"


def score_words(design: Design, score: Array | float) -> str:
    return f"{percent(float(score))}%" if design.classes else f"R² = {float(score):.2f}"


def spread_words(design: Design, outcome: Outcome, at: Any = 0) -> str:
    """The interval of one window or condition, or each group's score in its place."""
    number = percent if design.classes else "{:.2f}".format
    if (interval := outcome.interval()) is not None:
        low, high = (number(float(end[at])) for end in interval)
        return f"95% interval {low}{'–' if design.classes else ' to '}{high}"
    each = ", ".join(number(float(scores[at])) for scores in outcome.by_unit())
    return f"by {design.group or 'run'} {each}"


def chance_words(design: Design) -> str:
    return f"chance {percent(design.chance)}%" if design.classes else "chance 0"


def duration(bins: float, trials: Trials) -> str:
    length, unit = bins * trials.bin_width, trials.time_unit
    if unit == "s" and length < 1:
        length, unit = 1000 * length, "ms"
    return f"{length:.2g} {unit}" if length < 99.5 else f"{length:.0f} {unit}"


def design_notes(design: Design) -> tuple[str, ...]:
    return (design.split, *design.notes)


def design_summary(design: Design) -> dict[str, Any]:
    return {
        "label": design.label,
        "chance": design.chance,
        "n_trials": len(design.tested),
        "n_classes": len(design.classes),
        "n_folds": len(design.folds),
        "held_out": design.group,
    }


def score_columns(design: Design, outcome: Outcome, prefix: str = "") -> dict[str, Array]:
    columns = {prefix + score_key(design): outcome.score}
    if (interval := outcome.interval()) is not None:
        columns |= {f"{prefix}interval_low": interval[0], f"{prefix}interval_high": interval[1]}
    return columns


def feature_words(plan_model: Model | None, candidate: Candidate) -> str:
    """Such as "3 temporal and 8 spatial modules"."""
    sizes = dict(reversed(candidate.sizes)) if len(candidate.fits) > 1 else dict(candidate.sizes)
    if plan_model is None or not sizes:
        return "every channel without modules"
    counted_modules = plan_model.counted(sizes)
    whole = len(sizes) == len(plan_model.sizes) or "n_temporal" not in sizes
    return counted_modules if whole else f"{counted_modules} of every channel"


@dataclass(frozen=True)
class Account:
    """What a plan did, in words. It outlives the plan, which holds large arrays."""

    design: Design
    methods: str

    @classmethod
    def of(cls, plan: Plan) -> "Account":
        design = plan.design
        sentences = [_task(plan), design.split, *_features(plan), *_search(plan), _score(design)]
        return cls(design, " ".join([*sentences, *design.notes]))

    def test(self, count: int) -> str:
        return (
            f"The p-value is (1 + null scores at least as high) / (1 + permutations), from "
            f"{counted(count, 'permutation')} of the labels {self.design.shuffling.words}, within "
            "folds, each put through every step that uses labels."
        )


def _task(plan: Plan) -> str:
    design = plan.design
    classes = f" ({len(design.classes)} classes, equal priors)" if design.classes else ""
    decoder = plan.decoder.words
    if plan.settings.shrinkage != "auto" and plan.decoder.shrinks:
        decoder += f" (shrinkage {plan.settings.shrinkage:g})"
    elif plan.settings.decoder in ("auto", "lda") and design.classes:
        decoder += ", with class means shrunk towards each other by empirical Bayes"
    return f"“{design.label}”{classes} was decoded from {len(design.used):,} trials by {decoder}."


def _features(plan: Plan) -> Iterable[str]:
    smoothings = sorted({candidate.smoothing.bins for candidate in plan.candidates})
    if any(smoothings):
        widths = joined([duration(bins, plan.trials) for bins in smoothings], "or")
        kernel = "a Gaussian" if plan.windows is None else "a half-Gaussian that looks backwards"
        yield f"Trials were smoothed with {kernel} (SD {widths})."
    scalings = dict.fromkeys(candidate.scaling for candidate in plan.candidates)
    if names := [SCALINGS[scaling].words for scaling in scalings if scaling]:
        yield f"Values were scaled by {joined(names, 'or')}."
    if plan.model is not None and any(candidate.sizes for candidate in plan.candidates):
        fits = {fit for candidate in plan.candidates for fit in candidate.fits}
        source = "fits of growing size" if len(fits) > 1 else "a fit"
        which = "modules" if plan.windows is None else "spatial modules"
        yield (
            f"Features were the projections onto {plan.model.title} {which}, from {source} to "
            "each fold's training trials."
        )
    if plan.settings.confounds:
        names = [f"“{name}”" for name in plan.settings.confounds]
        yield f"The linear effect of {joined(names)} was estimated in training and subtracted."


def _search(plan: Plan) -> Iterable[str]:
    if plan.searches:
        choices = []
        for name in dict.fromkeys(name for each in plan.candidates for name, _ in each.sizes):
            sizes = sorted({dict(each.sizes).get(name, np.inf) for each in plan.candidates})
            if len(sizes) > 1:
                words = [str(size).replace("inf", "every channel on its own") for size in sizes]
                kind = name.removeprefix("n_").removesuffix("modules")
                choices.append(f"the number of {f'{kind} modules'.strip()} ({', '.join(words)})")
        for name in ("smoothing", "scaling"):
            if len({getattr(each, name) for each in plan.candidates}) > 1:
                choices.append(f"the {name}")
        if len(plan.shrinkages) > 1 and plan.decoder.shrinks:
            choices.append(f"the shrinkage ({', '.join(map(str, plan.shrinkages))})")
        related = any(fold.inner is not None for fold in plan.design.folds)
        inner = "inner folds split in the same way" if related else "leave-one-out validation"
        yield (
            f"Within each training set{' and window' * (plan.windows is not None)}, {inner} chose "
            f"{joined(choices)}: the fewest features whose ridge predictions correlated with the "
            "labels within half a standard error of the best."
        )
    yield "Nothing was learned from test trials."


def _score(design: Design) -> str:
    score = "balanced accuracy (the mean recall of the classes)" if design.classes else "R²"
    count = len(np.unique(design.units[design.tested]))
    if count == len(design.tested):
        units = "trials"
    else:
        units = f"values of “{design.group}”" if design.group else "runs of trials"
    if count < min(5, len(design.tested)):
        return f"The score is the {score} of all held-out predictions."
    return (
        f"The score is the {score} of all held-out predictions, with an approximate 95% interval "
        f"from resampling the held-out {units}."
    )


def choice_words(plan: Plan, candidate: int, shrinkage: int) -> str:
    chosen = plan.candidates[candidate]
    parts = [feature_words(plan.model, chosen)]
    if chosen.smoothing.bins:
        parts.append(f"smoothing of {duration(chosen.smoothing.bins, plan.trials)}")
    if chosen.scaling:
        parts.append(f"scaling by {SCALINGS[chosen.scaling].words}")
    if plan.decoder.shrinks:
        parts.append(f"shrinkage {plan.shrinkages[shrinkage]:g}")
    return joined(parts)
