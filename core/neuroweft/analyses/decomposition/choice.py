"""The chosen number of modules, and the evidence for it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from neuroweft.analyses.decomposition import rules
from neuroweft.analyses.decomposition.chance import CHANCE_METHODS
from neuroweft.analyses.decomposition.choice_settings import RULES, ChoiceSettings, Rule
from neuroweft.analyses.decomposition.decodability import Decodability
from neuroweft.analyses.decomposition.growing_fits import Rung
from neuroweft.analyses.decomposition.quality import HELD_OUT_METHODS, MEASURES, held_out_figure
from neuroweft.analyses.shared.factors import ModelView
from neuroweft.analyses.shared.measures import fit_r2
from neuroweft.analyses.shared.plots import drawn, score_curve, score_figure
from neuroweft.analyses.shared.reporting import score_columns
from neuroweft.arrays import Array
from neuroweft.data.trials import Trials
from neuroweft.figures.layers import marked_line
from neuroweft.figures.palette import ACCENT, CONTRAST, INK, MUTED
from neuroweft.figures.spec import Axis, Figure, Layer, Line, Points
from neuroweft.findings import Caveat, Dimension, Findings, Frames, Measure, Page, Result, headline
from neuroweft.models.base import Model
from neuroweft.stats.significance import LEVEL
from neuroweft.wording import p_words


@dataclass(frozen=True)
class Choice(Result):
    """Every array has one value for each of ``models``, which go from few modules to many.

    shuffled_p : how often shuffled channels have as much in common; ``None`` for a single channel
    """

    trials: Trials
    options: ChoiceSettings
    rungs: tuple[Rung, ...]
    shuffled_p: float | None
    decoding: Decodability | None = None
    of_design: tuple[Caveat, ...] = ()
    described: Findings | None = None

    @property
    def rule(self) -> Rule:
        return self.options.rule_for(self.trials)

    @property
    def models(self) -> list[Model]:
        return [rung.model for rung in self.rungs]

    @property
    def r2(self) -> Array:
        return np.array([model.r2_ for model in self.models])

    @property
    def vaf(self) -> Array:
        return np.array([model.vaf_ for model in self.models])

    @property
    def held_out_error(self) -> Array:
        """1 − R² of hidden entries."""
        errors = (rung.hidden_errors for rung in self.rungs)
        return np.array([np.nan if each is None else each.sum() for each in errors])

    @property
    def stability(self) -> Array:
        return self._column("stability")

    @cached_property
    def picks(self) -> dict[Rule, int | None]:
        """Each rule's index into ``models``; ``None`` for a threshold that is never reached."""
        options, picks = self.options, dict[Rule, int | None]()
        if errors := [r.hidden_errors for r in self.rungs if r.hidden_errors is not None]:
            picks["held_out"] = rules.first_within_one_error(errors)
        picks["knee"] = rules.knee(self.r2)
        reached = getattr(self, options.measure) >= options.threshold
        if options.channel_threshold is not None:
            reached &= self._column("worst_channel") >= options.channel_threshold
        picks["threshold"] = rules.first_reaching(reached)
        if self.decoding is not None:
            picks["decoding"] = self.decoding.chosen
        return picks

    @property
    def index(self) -> int:
        """Of the chosen model; the largest if the threshold is never reached."""
        pick = self.picks.get(self.rule)
        return len(self.rungs) - 1 if pick is None else pick

    @property
    def model(self) -> Model:
        return self.models[self.index]

    @property
    def sizes(self) -> dict[str, int]:
        """The chosen numbers, by the name of the model's parameter."""
        return self.model.sizes_

    @property
    def n_modules(self) -> int:
        """The chosen number; of all kinds together, for a model with several."""
        return sum(self.sizes.values())

    @property
    def better_than_shuffled(self) -> bool | None:
        return None if self.shuffled_p is None else self.shuffled_p <= LEVEL

    def findings(self) -> Findings:
        if self.described is None:
            return Findings(f"Fitted {self._counted(-1)} so far…", (self._page(False),))
        picks = {
            f"modules_by_{rule}": None if index is None else sum(self.models[index].sizes_.values())
            for rule, index in self.picks.items()
        }
        verdict = {"better_than_shuffled": self.better_than_shuffled, "shuffled_p": self.shuffled_p}
        totals = Dimension(
            "modules", "Modules", np.array([sum(m.sizes_.values()) for m in self.models])
        )
        return replace(
            self.described,
            measures=(
                Measure("n_modules", "Number of modules", self.n_modules),
                *self.described.measures,
                replace(fit_r2(0), name="r2_by_modules", values=self.r2, axes=(totals,)),
            ),
            sentence=self._sentence(),
            pages=(*self.described.pages, self._page(True)),
            caveats=(*self.caveats(), *self.of_design, *self.described.caveats),
            summary={**self.described.summary, "rule": self.rule, **verdict, **picks},
            tables={"number_of_modules": self.table(), **self.described.tables},
            methods=f"{self.described.methods} {self.methods()}",
        )

    def table(self) -> dict[str, Array]:
        columns = {name: np.array([m.sizes_[name] for m in self.models]) for name in self.sizes}
        columns |= {"r2": self.r2, "vaf": self.vaf, "held_out_error": self.held_out_error}
        for name in ("worst_channel", "stability", "chance_r2", "chance_similarity"):
            columns[name] = self._column(name)
        if self.decoding is not None:
            scores = score_columns(self.decoding.design, self.decoding.each)
            columns |= {f"decoding_{name}": values for name, values in scores.items()}
        return {name: values for name, values in columns.items() if not np.isnan(values).all()}

    def methods(self) -> str:
        rule = {
            "held_out": f"whose held-out error was within one standard error of the lowest. "
            f"{HELD_OUT_METHODS}",
            "knee": "from which a straight line through R² (about the grand mean) against the "
            f"number of modules had a mean squared error of at most {rules.KNEE_ERROR:g}.",
            "threshold": f"that reached {self._threshold_words()}.",
            "decoding": "that decoded within one standard error of the best on inner folds.",
        }[self.rule]
        steps = " Each step added the kind of module that improved the fit most."
        return (
            f"Of models with up to {self._counted(-1)}, the smallest was chosen {rule}"
            + steps * (len(self.sizes) > 1)
            + f" {CHANCE_METHODS}" * (self.shuffled_p is not None)
        )

    def caveats(self) -> tuple[Caveat, ...]:
        caveats = []
        if (p_value := self.shuffled_p) is not None and not self.better_than_shuffled:
            headline = f"That is no better than for shuffled channels ({p_words(p_value)})."
            text = (
                f"The channels vary together no more than shuffled ones ({p_words(p_value)}), so "
                "the number of modules is no evidence that they share any."
            )
            caveats.append(Caveat("limit", "chance", text, headline))
        if self.picks[self.rule] is None:
            text = "The threshold was never reached, so the largest model is shown."
            caveats.append(Caveat("limit", "range", text))
        elif self.index >= len(self.rungs) - 1 - (self.rule == "knee"):
            headline = "" if caveats else "More may be needed."
            text = "The choice is at the end of the range that was tried, so more may be needed."
            caveats.append(Caveat("limit", "range", text, headline))
        return tuple(caveats)

    def _column(self, name: str) -> Array:
        return np.array([getattr(rung, name) for rung in self.rungs])

    def _counted(self, index: int) -> str:
        return self.models[index].counted(self.models[index].sizes_)

    def _threshold_words(self) -> str:
        options = self.options
        words = f"{MEASURES[options.measure]} of {options.threshold:g}"
        if options.channel_threshold is not None:
            words += f" overall and {options.channel_threshold:g} in every channel"
        return words

    def _sentence(self) -> str:
        names = {rule: RULES[rule].lower() for rule in self.picks}
        names["threshold"] = f"threshold ({self._threshold_words()})"
        others = "; ".join(
            f"{names[rule]}: {'not reached' if index is None else self._counted(index)}"
            for rule, index in self.picks.items()
            if rule != self.rule
        )
        verdict = f"{self._counted(self.index)} by {names[self.rule]}"
        if self.picks[self.rule] is None:
            verdict = f"No model reached the {names[self.rule]}"
        sentence = (
            f"{verdict} ({self.model.title}, R² = {self.model.r2_:.3f}, tried up to "
            f"{self._counted(-1)})"
            + ", better than for shuffled channels"
            * bool(self.better_than_shuffled)
        )
        warnings = (*self.caveats(), *self.of_design * (self.rule == "decoding"))
        return f"{headline(f'{sentence}.', warnings)} By {others}."

    def _page(self, finished: bool) -> Page:
        x, frames = np.arange(len(self.rungs)), tuple(range(len(self.rungs)))
        kinds = [name.removeprefix("n_") for name in reversed(self.sizes)]
        names = tuple(",".join(map(str, reversed(m.sizes_.values()))) for m in self.models)
        axis = Axis(f"Modules ({', '.join(kinds)})" if len(kinds) > 1 else "Modules", names)

        def curve(y: Array, name: str = "", colour: str = ACCENT) -> tuple[Layer, ...]:
            return marked_line(x, y, name, colour, frames)

        def chance(column: str, name: str) -> Line:
            return Line(x, self._column(column), name, MUTED, dashed=True)

        def mark(rule: Rule, y: Array, colour: str = INK) -> list[Layer]:
            if not finished or (at := self.picks.get(rule)) is None:
                return []
            return [Points(x[[at]], y[[at]], f"By {RULES[rule].lower()}", colour, frames=(at,))]

        explained = (
            *curve(self.r2, "R² (about the mean)"),
            *curve(self.vaf, "VAF (about zero)", CONTRAST),
            chance("chance_r2", "R², shuffled"),
            *mark("knee", self.r2),
            *mark("threshold", getattr(self, self.options.measure), "#cc79a7"),
        )
        figures = [
            Figure("Variance explained", axis, Axis("Share explained"), explained, id="explained")
        ]
        if "held_out" in self.picks:
            layers = (*curve(self.held_out_error), *mark("held_out", self.held_out_error))
            figures.append(held_out_figure(axis, self.held_out_error, layers))
        if not np.isnan(self.stability).any():
            layers = (
                *curve(self.stability, "Other starts"),
                chance("chance_similarity", "Shuffled"),
            )
            figures.append(
                Figure(
                    "Stability", axis, Axis("Cosine with the best start"), layers, id="stability"
                )
            )
        if self.decoding is not None:
            design, each = self.decoding.design, self.decoding.each
            y = drawn(design, each.score)
            layers = (*score_curve(design, x, each), *curve(y), *mark("decoding", y))
            figures.append(
                score_figure("Decoding (exploration)", axis, design, layers, id="decoding")
            )
        views = (ModelView(model, self.trials, model.coefficients_) for model in self.models)
        models = Frames(
            "Model",
            tuple(map(self._counted, frames)),
            tuple(view.module_figures() for view in views),
            self.index if finished else frames[-1],
        )
        return Page("Number of modules", tuple(figures), models)
