"""Which modules matter? Accuracy with each one alone, and without it."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from neuroweft.analyses.decoding import sweep
from neuroweft.analyses.registry import Analysis
from neuroweft.analyses.shared import plots
from neuroweft.analyses.shared.describe import describe_model
from neuroweft.analyses.shared.measures import by_module, score_by, scored
from neuroweft.analyses.shared.reliable import Chooser
from neuroweft.analyses.shared.reporting import Account, chance_words
from neuroweft.arrays import Array
from neuroweft.data.trials import Trials
from neuroweft.decoding.plan import obstacle, plan_for
from neuroweft.decoding.trained import decode_features, plan_features
from neuroweft.figures import palette
from neuroweft.figures.spec import Axis, Figure, Layer, Rule
from neuroweft.findings import Findings
from neuroweft.models.base import Model
from neuroweft.models.matching import best_pairs, cosines
from neuroweft.parallel import gather
from neuroweft.recipe import Recipe
from neuroweft.settings import Settings
from neuroweft.stats.folds import Fold
from neuroweft.tasks import Task, portion
from neuroweft.wording import capitalised


@dataclass(frozen=True)
class ModuleRoles(sweep.Sweep):
    """The conditions are all modules, each of ``modules`` alone, and all but each.

    modules : the kind and index of each, as in ``model``, which was fitted to all trials
    """

    model: Model
    modules: tuple[tuple[str, int], ...]
    description: Findings

    @property
    def alone(self) -> Array:
        return self.accuracy[1 : 1 + len(self.modules)]

    @property
    def without(self) -> Array:
        return self.accuracy[1 + len(self.modules) :]

    def findings(self) -> Findings:
        count, names = len(self.modules), [f"{kind} module {i + 1}" for kind, i in self.modules]
        best, needed = int(self.alone.argmax()), int(self.without.argmin())
        sentence = (
            f"{capitalised(self.design.label)} decoded at {self._words(0)} from the coefficients "
            f"of {self.model.counted(self.model.sizes_)} ({chance_words(self.design)}); "
            f"{names[best]} is best alone ({self._words(1 + best)}), and accuracy is lowest "
            f"without {names[needed]} ({self._words(1 + count + needed)})."
        )
        methods = (
            f"Modules ({self.model.title}) were fitted to each fold's training trials, in numbers "
            "that owed nothing to its test trials, and named by matching them to a fit to all "
            "trials (Hungarian method on cosines). The decoder read the coefficients of all "
            "modules, of each alone, and of all but each."
        )
        columns = {
            "module": np.array(["all", *names, *names]),
            "used": np.repeat(["together", "alone", "left out"], [1, count, count]),
        }
        figures = [self._figure(kind) for kind in dict(self.modules)]
        design, modules = self.design, by_module(names)
        measures = (
            scored(design, self.outcome),
            replace(score_by(design, self.alone, modules, "alone"), title="Score alone"),
            replace(score_by(design, self.without, modules, "without"), title="Score of the rest"),
        )
        found = self._findings(sentence, methods, figures, ("module_roles", columns), *measures)
        shown = self.description
        return replace(
            found,
            pages=shown.pages + found.pages,
            notes=found.notes + shown.notes,
            caveats=found.caveats + shown.caveats,
            arrays=shown.arrays,
            methods=f"{found.methods} {shown.methods}",
            references=found.references + shown.references,
        )

    def _figure(self, kind: str) -> Figure:
        rows = np.flatnonzero([each == kind for each, _ in self.modules])
        layers: list[Layer] = []
        for name, colour, start, shift in (
            ("Alone", palette.ACCENT, 1, -0.2),
            ("Without it", palette.CONTRAST, 1 + len(self.modules), 0.2),
        ):
            outcome = replace(self.outcome, predicted=self.outcome.predicted[:, start + rows])
            layers += plots.score_bars(self.design, outcome, name, colour, shift)
        layers.append(
            Rule(
                float(plots.drawn(self.design, self.accuracy[0])), "All modules", colour=palette.INK
            )
        )
        axis = Axis(f"{kind.capitalize()} module", tuple(str(n + 1) for n in range(len(rows))))
        return plots.score_figure(
            f"Which {kind} modules matter", axis, self.design, layers, id=f"{kind}_roles"
        )


def module_roles_task(trials: Trials, recipe: Recipe, _: Settings) -> Task[ModuleRoles]:
    plan = yield from plan_for(trials, recipe)
    assert plan.model is not None
    chooser, label = (
        Chooser.of(plan.trials, plan.model, recipe, plan.design),
        plan.design.class_label,
    )
    shown = yield from portion(chooser.choose(partial(describe_model, label=label)), 0, 0.2)
    named = shown.model
    description = shown.findings(label, (yield from portion(shown.coefficients_task(), 0.2, 0.2)))
    modules = tuple((kind, i) for kind, each in named.modules_.items() for i in range(len(each)))

    def predict(fold: Fold) -> Task[Array]:
        chosen = yield from portion(chooser.choose_from(fold.train), 0, 0.4)
        model, coefficients = (
            chosen.model,
            (yield from portion(chosen.coefficients_task(), 0.4, 0.5)),
        )
        members = _members(model, named)
        tasks = [
            decode_features(
                plan, coefficients[:, used] if used.any() else coefficients[:, :1] * 0, fold
            )
            for used in (np.ones_like(members[0]), *members, *~members)
        ]
        predicted = yield from portion(gather(tasks, "Module", parallel=False), 0.5, 1)
        return np.column_stack(predicted)

    account = Account.of((yield from plan_features(plan, named.coefficients_)))
    build = partial(ModuleRoles, account, model=named, modules=modules, description=description)
    return (yield from portion(sweep.run_sweep(plan, [predict], build), 0.2, 1))


def _members(model: Model, named: Model) -> Array:
    """(module of ``named``, feature of ``model``): whether the feature belongs to that module.

    Modules are paired one to one, and any that ``model`` has to spare go to their nearest.
    """
    members, features = [], model.feature_indices()
    for kind, modules in named.modules_.items():
        if not len(modules):
            continue
        similarity = cosines(model.modules_[kind], modules)
        names = np.append(similarity.argmax(axis=1), -1)
        own, partners, _ = best_pairs(similarity)
        names[own] = partners
        members.append(names[features[kind]] == np.arange(len(modules))[:, None])
    return np.vstack(members)


def _obstacle(trials: Trials, recipe: Recipe) -> str | None:
    if recipe.model.kind is None:
        return "Without a model there are no modules to compare. Choose a model."
    return obstacle(trials, recipe)


ANALYSIS = Analysis(
    title="Which modules matter",
    question="How well does each module decode alone, and what is lost without it?",
    tab="Decoding",
    run=module_roles_task,
    uses=sweep.uses("smoothing"),
    obstacle=_obstacle,
)
