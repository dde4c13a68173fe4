"""Modules of several fits, paired one to one with those of the first."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from neuroweft.analyses.comparing.pictures import grouped
from neuroweft.arrays import Array
from neuroweft.export.sheets import Table
from neuroweft.figures.palette import colours
from neuroweft.figures.spec import Axis, Figure, Image, Line
from neuroweft.findings import Findings
from neuroweft.models.matching import best_pairs, cosines
from neuroweft.study.members import KINDS, Aligned, Member, aligned, modules_page
from neuroweft.wording import joined


@dataclass(frozen=True)
class Matching:
    """Both arrays are (later run, module of the first run); -1 and NaN where it has no partner."""

    source: Aligned
    partners: Array
    cosines: Array

    def table(self) -> Table:
        runs, modules = np.nonzero(self.partners >= 0)
        return {
            "module of the first run": modules + 1,
            "run": np.array(self.source.names)[runs + 1],
            "its module": self.partners[runs, modules] + 1,
            "cosine": self.cosines[runs, modules],
        }

    def overview(self) -> Figure:
        names, count = self.source.names, self.cosines.shape[1]
        axis = Axis(f"Module of “{names[0]}”", tuple(str(number + 1) for number in range(count)))
        bars = grouped(list(zip(names[1:], colours(len(names))[1:], self.cosines, strict=True)))
        title = f"Matched {self.source.kind} modules"
        return Figure(
            title,
            axis,
            Axis("Similarity (cosine)", limits=(0, 1)),
            bars,
            id=f"matched_{self.source.kind}_modules",
        )

    def figures(self, module: int) -> tuple[Figure, ...]:
        """One module of the first run with its partners."""
        source, title = self.source, f"{self.source.kind.capitalize()} module {module + 1}"
        series = [
            (f"{name}: module {index + 1}", colour, modules[index])
            for name, colour, modules, index in zip(
                source.names,
                colours(len(source.names)),
                source.modules,
                [module, *self.partners[:, module]],
                strict=True,
            )
            if index >= 0
        ]
        weight, id = Axis("Weight (a.u.)"), f"{source.kind}_module"
        if source.kind == "spatial":
            return (Figure(title, source.channel_axis, weight, grouped(series), id),)
        if source.kind == "temporal":
            lines = (Line(source.times, values, name, colour) for name, colour, values in series)
            return (Figure(title, source.time_axis, weight, tuple(lines), id),)
        rows = np.arange(len(source.channel_axis.names))
        return tuple(
            Figure(
                name,
                source.time_axis,
                source.channel_axis,
                (Image(source.times, rows, values, weight.label),),
                id=f"spatiotemporal_module_{run}",
            )
            for run, (name, _, values) in enumerate(series, 1)
        )


def matchings(members: Sequence[Member]) -> tuple[list[Matching], tuple[str, ...]]:
    """One for each kind of module, and notes on the kinds that cannot be matched."""
    sources = [aligned(members, kind) for kind in KINDS]
    found = [_match(source) for source in sources if isinstance(source, Aligned)]
    return found, tuple(source for source in sources if isinstance(source, str) and source)


def describe_matchings(found: Sequence[Matching]) -> Findings:
    if not found:
        return Findings()
    means = {each.source.kind: float(np.nanmean(each.cosines)) for each in found}
    frames = {
        f"{each.source.kind.capitalize()} {module + 1}": each.figures(module)
        for each in found
        for module in range(each.cosines.shape[1])
    }
    overviews = tuple(each.overview() for each in found)
    return Findings(
        sentence="matched modules have a mean cosine of "
        + joined([f"{mean:.2f} ({kind})" for kind, mean in means.items()]),
        pages=(modules_page(overviews, "Module", frames),),
        summary={f"{kind}_cosine": mean for kind, mean in means.items()},
        tables={f"matched_{each.source.kind}_modules": each.table() for each in found},
        methods=(
            "Modules were paired one to one for the highest total cosine similarity (the "
            "Hungarian method), on the channels and times that they share."
        ),
    )


def _match(source: Aligned) -> Matching:
    """Pair every later set of modules with the first. A signed module may come out negated."""
    first, *others = source.modules
    partners = np.full((len(others), len(first)), -1)
    similarity = np.full(partners.shape, np.nan)
    for run, modules in enumerate(others):
        signed = cosines(first, modules)
        rows, columns, best = best_pairs(abs(signed))
        partners[run, rows], similarity[run, rows] = columns, best
        modules[columns[signed[rows, columns] < 0]] *= -1
    return Matching(source, partners, similarity)
