"""The same figures of several runs next to each other, each on the time axis of its own event."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from neuroweft.analyses.comparing.whose import by_whom, caveats_by_name
from neuroweft.arrays import Array
from neuroweft.figures.spec import Axis, Band, Figure, Line, Rule, Span
from neuroweft.files import distinct
from neuroweft.findings import Caveat, Findings, Frames, Page, Result
from neuroweft.io.alignment import alignment_of
from neuroweft.project.saving import Run

_TIMES_IN_TRIAL = {
    "Time": "Time from",
    "Training time": "Training time from",
    "Test time": "Test time from",
    "End of the window": "End of the window, from",
}
_UNTESTED = Caveat(
    "no_test", "comparisons", "The runs are only shown side by side. No difference was tested."
)


@dataclass(frozen=True)
class SideBySide(Result):
    runs: tuple[Run, ...]

    def findings(self) -> Findings:
        named = dict(zip(self._names(), self.runs, strict=True))
        caveats = caveats_by_name({n: run.findings.caveats for n, run in named.items()}, "run")
        methods = by_whom({name: [run.findings.methods] for name, run in named.items()}, "run")
        frames, first = _frames(named), self.runs[0].findings.pages[-1:]
        tab = "Modules" if not first or first[0].tab == "Overview" else first[0].tab
        return Findings(
            " ".join(f"{name}: {_gist(run.findings)}" for name, run in named.items()),
            (Page(tab, frames=frames),) if frames.figures else (),
            tuple(f"{name}: {run.findings.sentence}" for name, run in named.items()),
            tables={
                "runs": {
                    "run": np.array([run.name for run in self.runs]),
                    "aligned to": np.array([alignment_of(run.recipe.data) for run in self.runs]),
                    "result": np.array([run.findings.sentence for run in self.runs]),
                }
            },
            methods=" ".join(f"{who}: {text}" for text, who in methods.items() if text),
            references=tuple(dict.fromkeys(x for r in self.runs for x in r.findings.references)),
            caveats=(*caveats, _UNTESTED),
        )

    def _names(self) -> list[str]:
        """Their events, where those tell them apart."""
        events = [alignment_of(run.recipe.data) for run in self.runs]
        if all(events) and len(set(events)) == len(events):
            return [f"From {event}" for event in events]
        return list(distinct(run.name for run in self.runs))


def _gist(findings: Findings) -> str:
    """The first sentence, and what it would mislead without."""
    first = findings.sentence.partition(". ")[0].removesuffix(".") + "."
    return " ".join([first, *dict.fromkeys(c.headline for c in findings.caveats if c.headline)])


def _frames(runs: dict[str, Run]) -> Frames:
    """One for each figure that several runs show, those over time first."""
    alike: dict[str, list[tuple[str, Run, Figure]]] = {}
    for name, run in runs.items():
        for figure in _own_figures(run.findings):
            alike.setdefault(figure.id, []).append((name, run, figure))
    groups = [group for group in alike.values() if len(group) > 1] or list(alike.values())
    groups.sort(key=lambda group: _named(group[0][2].x, "event") is group[0][2].x)
    figures = (
        _on_one_scale([_placed(*each, number) for number, each in enumerate(group, 1)])
        for group in groups
    )
    labels = distinct(group[0][2].title for group in groups)
    return Frames("Figure", tuple(labels), tuple(figures), together=True)


def _own_figures(findings: Findings) -> Iterator[Figure]:
    """The answer first. Single modules are left out: two runs number theirs independently."""
    for page in sorted(findings.pages, key=lambda page: page is not findings.main_page):
        yield from page.figures if page.frames and page.frames.together else page.shown


def _placed(name: str, run: Run, figure: Figure, number: int) -> Figure:
    event = alignment_of(run.recipe.data)
    return replace(
        figure,
        title=f"{name}: {figure.title}",
        id=f"{figure.id.replace('/', '_')}_{number}",
        x=_named(figure.x, event),
        y=_named(figure.y, event),
        place="",
    )


def _named(axis: Axis, event: str) -> Axis:
    words = _TIMES_IN_TRIAL.get(axis.label.removesuffix(" (s)"))
    return replace(axis, label=f"{words} {event} (s)") if words and event else axis


def _on_one_scale(figures: Sequence[Figure]) -> tuple[Figure, ...]:
    """Heights are compared by eye, so like axes get the same ends."""
    ends = [figure.y.limits or _ends(figure) for figure in figures]
    known = [each for each in ends if each is not None]
    if len(known) < len(ends) or len({each.y.label for each in figures}) > 1:
        return tuple(figures)
    limits = min(low for low, _ in known), max(high for _, high in known)
    return tuple(replace(each, y=replace(each.y, limits=limits)) for each in figures)


def _ends(figure: Figure) -> tuple[float, float] | None:
    """Of a figure of curves, with a margin."""
    heights: list[Array] = [np.empty(0)]
    for layer in figure.layers:
        if isinstance(layer, Line):
            heights.append(layer.y)
        elif isinstance(layer, Band):
            heights += [layer.low, layer.high]
        elif isinstance(layer, Rule):
            heights.append(np.array([layer.value] * (layer.axis == "y")))
        elif not isinstance(layer, Span):
            return None
    values = np.concatenate(heights)
    values = values[np.isfinite(values)]
    if figure.y.log or figure.y.names or not len(values) or not (margin := np.ptp(values) / 20):
        return None
    return float(values.min() - margin), float(values.max() + margin)
