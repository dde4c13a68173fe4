"""The number of modules of each person, day or other group of trials."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from neuroweft.analyses.decomposition.choice import Choice
from neuroweft.analyses.decomposition.choice_settings import RULES
from neuroweft.analyses.shared.describe import model_caveats
from neuroweft.analyses.shared.factors import ModelView
from neuroweft.analyses.shared.measures import by_class, fit_r2
from neuroweft.arrays import Array
from neuroweft.figures.axes import class_axis
from neuroweft.figures.palette import ACCENT, MUTED
from neuroweft.figures.spec import Axis, Bars, Figure, Line, Points
from neuroweft.findings import Caveat, Findings, Frames, Measure, Page, Result
from neuroweft.wording import capitalised, listed


@dataclass(frozen=True)
class GroupChoices(Result):
    """``choices`` has a `Choice` for each value of ``column``."""

    column: str
    choices: Mapping[str, Choice]
    caveats: tuple[Caveat, ...] = ()

    @property
    def n_modules(self) -> dict[str, int]:
        return {name: choice.n_modules for name, choice in self.choices.items()}

    def findings(self) -> Findings:
        choices, numbers = list(self.choices.values()), list(self.n_modules.values())
        first, r2 = choices[0], np.array([choice.model.r2_ for choice in choices])
        span = "–".join(map(str, sorted({min(numbers), max(numbers)})))
        most = max(sum(choice.models[-1].sizes_.values()) for choice in choices)
        chosen = {self.column: np.array(list(self.choices))}
        chosen |= {name: np.array([each.sizes[name] for each in choices]) for name in first.sizes}
        chosen["r2"] = r2
        chosen["shuffled_p"] = np.array([choice.shuffled_p for choice in choices], float)
        groups = by_class("group", self.column, list(self.choices))
        better = [choice.better_than_shuffled for choice in choices]
        return Findings(
            f"{span} modules by {RULES[first.rule].lower()} (median {np.median(numbers):g}) for "
            f"the {len(choices)} values of “{self.column}” ({first.model.title}, "
            f"R² {r2.min():.3f} to {r2.max():.3f}, tried up to {most}).{self._verdict()}",
            (self._page(r2),),
            caveats=(*self.caveats, *self._caveats_of_each()),
            summary={
                "model": first.model.title,
                "rule": first.rule,
                "median_modules": float(np.median(numbers)),
                "mean_r2": float(r2.mean()),
                "better_than_shuffled": None if None in better else all(better),
                "n_better_than_shuffled": better.count(True),
            },
            tables={"chosen_numbers": chosen, "number_of_modules": self._curves()},
            arrays={
                f"{kind}_modules_of_{name}": modules
                for name, choice in self.choices.items()
                for kind, modules in choice.model.modules_.items()
            },
            methods=f"{first.model.method.format(modules='modules')} This was done separately for "
            f"each value of “{self.column}”. {first.methods()}",
            references=(first.model.reference,),
            measures=(
                Measure("median_modules", "Median number of modules", float(np.median(numbers))),
                replace(fit_r2(float(r2.mean())), name="mean_r2"),
                Measure("n_modules", "Number of modules", np.array(numbers), (groups,)),
            ),
        )

    def _verdict(self) -> str:
        verdicts = {name: choice.better_than_shuffled for name, choice in self.choices.items()}
        if failed := [name for name, better in verdicts.items() if better is False]:
            who = "all of them" if len(failed) == len(verdicts) else listed(failed, most=4)
            return f" For {who}, that is no better than for shuffled channels."
        return " Each is better than for shuffled channels." * all(verdicts.values())

    def _caveats_of_each(self) -> list[Caveat]:
        """Each is given once, with the values that it holds for."""
        names: dict[Caveat, list[str]] = {}
        for name, choice in self.choices.items():
            for caveat in (*choice.caveats(), *model_caveats(choice.model, choice.trials)):
                names.setdefault(replace(caveat, headline="", column=self.column), []).append(name)
        return [
            replace(caveat, text=f"For {self.column} {listed(each)}: {caveat.text}")
            for caveat, each in names.items()
        ]

    def _curves(self) -> dict[str, Array]:
        tables = [
            {self.column: np.full(len(choice.rungs), name), **choice.table()}
            for name, choice in self.choices.items()
        ]
        shared = [name for name in tables[0] if all(name in table for table in tables)]
        return {name: np.concatenate([table[name] for table in tables]) for name in shared}

    def _page(self, r2: Array) -> Page:
        names, numbers = tuple(self.choices), np.array(list(self.n_modules.values()))
        x, frames, figures, curves = np.arange(len(names)), tuple(range(len(names))), [], []
        for choice in self.choices.values():
            totals = np.array([sum(model.sizes_.values()) for model in choice.models])
            curves.append(Line(totals, choice.r2, f"Each {self.column}", MUTED))
            figures.append(
                ModelView(choice.model, choice.trials, choice.model.coefficients_).overview()
            )
        bars = (Bars(x, numbers, colour=ACCENT), Points(x, numbers, frames=frames))
        chosen = Points(numbers, r2, "Chosen", ACCENT, frames=frames)
        overview = (
            Figure(
                "Chosen number", class_axis(self.column, names), Axis("Modules"), bars, id="chosen"
            ),
            Figure(
                "Variance explained",
                Axis("Modules"),
                Axis("R² (about the mean)"),
                (*curves, chosen),
                id="explained",
            ),
        )
        return Page(
            "Number of modules", overview, Frames(capitalised(self.column), names, tuple(figures))
        )
