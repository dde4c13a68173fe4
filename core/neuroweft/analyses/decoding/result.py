"""The result of decoding whole trials."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from neuroweft.analyses.decoding import result_plots
from neuroweft.analyses.decoding.exploration import exploration_figure, exploration_table
from neuroweft.analyses.shared import reporting
from neuroweft.analyses.shared.measures import WITHOUT_MODULES, by_class, scored
from neuroweft.analyses.shared.methods import PERMUTATION_TEST, permutation_methods
from neuroweft.analyses.shared.reporting import score_key, score_words
from neuroweft.arrays import Array
from neuroweft.decoding.candidates import Sizes
from neuroweft.findings import FRACTION, Findings, Measure, Page, headline
from neuroweft.models.base import Model
from neuroweft.stats import scores
from neuroweft.stats.design import Design
from neuroweft.stats.scores import Outcome
from neuroweft.stats.significance import p_value
from neuroweft.wording import capitalised, p_words


@dataclass(frozen=True)
class Choice:
    """What the search favours over all folds, and the end of a sentence that says so."""

    sizes: Sizes
    words: str
    favoured: str
    summary: dict[str, Any]

    def note(self, who: str) -> str:
        return self.favoured and f"Over all folds, {who} favoured {self.favoured}"


@dataclass(frozen=True)
class Exploration:
    grid: tuple[Sizes, ...]
    accuracy: Array


@dataclass(frozen=True)
class Decoding(reporting.Scored):
    """Scores are fractions. For a quantity, every accuracy is an R².

    outcome : held-out predictions, (trial, 1), for the rows ``design.tested``
    model, modules : a fit to all trials, for display, and its description
    null : the score of each permutation
    """

    outputs: Array
    choice: Choice
    exploration: Exploration | None = None
    baseline: Outcome | None = None
    model: Model | None = None
    modules: Findings = field(default_factory=Findings)
    null: Array | None = None

    @property
    def accuracy(self) -> float:
        return float(self.outcome.score[0])

    @property
    def r2(self) -> float | None:
        return None if self.design.classes else self.accuracy

    @property
    def interval(self) -> tuple[float, float] | None:
        """``None`` with fewer than five groups: see `group_accuracy`."""
        ends = self.outcome.interval()
        return None if ends is None else (float(ends[0][0]), float(ends[1][0]))

    @property
    def group_accuracy(self) -> dict[str, float]:
        if not self.design.groups:
            return {}
        names = reporting.group_names(self.design, self.outcome)
        return dict(zip(names, self.outcome.by_unit()[:, 0].tolist(), strict=True))

    @property
    def p_value(self) -> float | None:
        """``None`` without permutations, or where the design allows no test."""
        return None if self.null is None else p_value(self.accuracy, self.null)

    @property
    def accuracy_without_modules(self) -> float:
        return float((self.baseline or self.outcome).score[0])

    @cached_property
    def confusion(self) -> Array:
        """Counts of trials, (actual class, predicted class)."""
        if not (count := len(self.design.classes)):
            return np.zeros((0, 0), int)
        return scores.confusion(self.outcome.actual, self.outcome.predicted[:, 0], count)

    @property
    def recall(self) -> Array:
        return self.confusion.diagonal() / self.confusion.sum(axis=1)

    @cached_property
    def auc(self) -> float | None:
        if not self.design.classes:
            return None
        return float(scores.auc(self.outcome.actual, self.outputs, self.design.fold_numbers))

    @cached_property
    def information(self) -> float | None:
        """In bits, corrected for bias."""
        return scores.information(self.confusion) if self.design.classes else None

    @property
    def sentence(self) -> str:
        return headline(self._statement(), self.design.caveats)

    def _statement(self) -> str:
        design = self.design
        details = [reporting.spread_words(design, self.outcome), reporting.chance_words(design)]
        if self.null is not None and np.quantile(self.null, 0.1) > self.chance:
            details.append(f"{score_words(design, self.null.mean())} by the design alone")
        if self.p_value is not None:
            details.append(p_words(self.p_value))
        sentence = (
            f"{capitalised(design.label)} decoded at {score_words(design, self.accuracy)} "
            f"({('; ' if self.interval is None else ', ').join(details)}) from {self.choice.words}"
        )
        if self.baseline is not None:
            sentence += f"; {score_words(design, self.accuracy_without_modules)} without modules"
        return f"{sentence}."

    def findings(self) -> Findings:
        design, modules = self.design, self.modules
        figures = result_plots.result_figures(
            design, self.outcome, self.baseline, self.null, design.tested
        )
        methods, references = [self.choice.note("the search")], modules.references
        if self.null is not None:
            methods.append(permutation_methods(self.design, len(self.null)))
            references = (PERMUTATION_TEST, *references)
        if self.model is not None:
            methods += [self._shown_words(), modules.methods]
        pages = with_exploration(modules, design, self.exploration, self._marked()).pages
        arrays = {"confusion": self.confusion} if design.classes else {}
        if self.null is not None:
            arrays[f"null_{score_key(design)}"] = self.null
            arrays[reporting.BY_DESIGN] = self.null.mean(keepdims=True)
        found = Findings(
            sentence=self._statement(),
            pages=(*pages, Page("Decoding", figures)),
            notes=tuple(filter(None, (*self._notes(), *modules.notes))),
            summary=self._summary(modules),
            tables={**self._tables(), **modules.tables},
            arrays={**modules.arrays, **arrays},
            methods=" ".join(filter(None, methods)),
            references=references,
            caveats=modules.caveats,
            measures=self._measures(),
        )
        return reporting.with_design(design, self.account.before(found))

    def _measures(self) -> tuple[Measure, ...]:
        design = self.design
        score = replace(
            scored(design, self.outcome),
            by_design=None if self.null is None else self.null.mean(),
            baselines={WITHOUT_MODULES: self.accuracy_without_modules},
        )
        if not design.classes:
            return (score,)
        classes = by_class("class", design.label, design.classes)
        return score, Measure("recall", "Recall", self.recall, (classes,), FRACTION)

    def _marked(self) -> dict[str, Sizes]:
        chosen = self.choice.sizes
        if self.model is None or self.model.sizes_ == dict(chosen):
            return {"Chosen": chosen}
        return {"Chosen": chosen, "Shown above": tuple(self.model.sizes_.items())}

    def _notes(self) -> list[str]:
        notes = [self.choice.note("Auto"), self._shown_words()]
        if self.auc is not None:
            notes.append(f"AUC {self.auc:.2f}; information {self.information:.2f} bits.")
        return notes

    def _shown_words(self) -> str:
        if self.model is None:
            return ""
        words = "The modules shown come from a last fit to all trials"
        if self.model.sizes_ == dict(self.choice.sizes):
            return f"{words}."
        return (
            f"{words}. They are a compact set: among those with spatial modules, the smallest "
            "within a standard error of the best."
        )

    def _summary(self, modules: Findings) -> dict[str, Any]:
        key, (low, high) = score_key(self.design), self.interval or (None, None)
        summary = {
            key: self.accuracy,
            "interval_low": low,
            "interval_high": high,
            "p_value": self.p_value,
            f"{key}_without_modules": self.accuracy_without_modules,
            "auc": self.auc,
            "information_bits": self.information,
        }
        summary |= reporting.design_summary(self.design) | self.choice.summary
        # The fit has an R² of its own, which must not pass for that of the decoder.
        shown = {
            "fit_r2" if name == "r2" else name: value for name, value in modules.summary.items()
        }
        return summary | {name: value for name, value in shown.items() if name not in summary}

    def _tables(self) -> dict[str, dict[str, Array]]:
        design, key = self.design, score_key(self.design)

        def named(values: Array) -> Array:
            return np.array(design.classes)[values] if design.classes else values

        predictions = {
            "trial": design.tested + 1,
            "fold": design.fold_numbers + 1,
            "held_out_unit": self.outcome.units + 1,
            "actual": named(self.outcome.actual),
            "predicted": named(self.outcome.predicted[:, 0]),
        }
        if self.baseline is not None:
            predictions["predicted_without_modules"] = named(self.baseline.predicted[:, 0])
        order = np.argsort(design.tested)
        tables = {"predictions": {name: column[order] for name, column in predictions.items()}}
        if design.classes:
            tables["classes"] = {
                "class": np.array(design.classes),
                "trials": self.confusion.sum(axis=1),
                "recall": self.recall,
            }
        if groups := self.group_accuracy:
            tables["groups"] = {"group": np.array([*groups]), key: np.array([*groups.values()])}
        if (explored := self.exploration) is not None:
            tables["exploration"] = exploration_table(explored.grid, explored.accuracy, key)
        return tables


def with_exploration(
    modules: Findings, design: Design, exploration: Exploration | None, marked: Mapping[str, Sizes]
) -> Findings:
    """The findings on modules, with accuracy against their numbers as a last figure."""
    if exploration is None:
        return modules
    figure = exploration_figure(design, exploration.grid, exploration.accuracy, marked)
    first, *others = modules.pages or [Page("Modules")]
    return replace(modules, pages=(replace(first, figures=(*first.figures, figure)), *others))
