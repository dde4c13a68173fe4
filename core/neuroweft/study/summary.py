"""A study's summary: a row for each file, recurring modules, and decoding across the files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import stdtrit

from neuroweft.analyses.shared.methods import cited
from neuroweft.figures.palette import ACCENT, MUTED
from neuroweft.figures.spec import Band, Layer, Line, Span
from neuroweft.findings import Caveat, Findings, Frames, Page
from neuroweft.stats.significance import LEVEL, find_clusters, p_value
from neuroweft.study.clusters import LEAST_COSINE, cluster_modules
from neuroweft.study.members import (
    KINDS,
    Aligned,
    Member,
    aligned,
    by_whom,
    caveats_of,
    combined,
    finished,
    summary_rows,
)
from neuroweft.study.scores import Scores, curves_of, scores_of
from neuroweft.wording import counted, joined, p_words

_FLIPS = (
    "flipping the sign of each file's lead over chance, or over what its design alone gave "
    "(one-sided, {} flips)"
)
_CLUSTERING = (
    "Modules were scaled to unit length on the channels and times that all files share, and "
    "clustered by average linkage of their cosine similarity. A cluster took at most one module "
    f"from a file, and clusters were merged while their mean cosine was at least {LEAST_COSINE}."
)


@dataclass(frozen=True)
class Study:
    """By file, its result or a sentence on why it has none."""

    outcomes: Mapping[str, Member | str]

    @property
    def members(self) -> list[Member]:
        return [each for each in self.outcomes.values() if isinstance(each, Member)]

    @property
    def problems(self) -> dict[str, str]:
        return {name: each for name, each in self.outcomes.items() if isinstance(each, str)}

    def findings(self) -> Findings:
        members = self.members
        parts = [self._files(), _modules(members)]
        if (scores := scores_of(members)) is not None:
            parts.append(_scores(scores))
        if (curves := curves_of(members)) is not None:
            parts.append(_curves(curves))
        for first in members[:1]:
            example = f"The details follow for {first.name}. {first.methods}"
            parts.append(Findings(methods=example, references=first.references))
        return finished(combined(parts))

    def _files(self) -> Findings:
        members, problems = self.members, self.problems
        rows = {
            name: {"problem": each} if isinstance(each, str) else _row(each)
            for name, each in self.outcomes.items()
        }
        imports = by_whom({member.name: member.import_notes for member in members}, "file")
        left_out = [
            Caveat("left_out", "files", f"{name} was left out. {why}")
            for name, why in problems.items()
        ]
        failed = f" and left out {len(problems)}" if problems else ""
        return Findings(
            sentence=f"Analysed {counted(len(members), 'file')}{failed}",
            notes=tuple(f"{whose}: {note}" for note, whose in imports.items()),
            caveats=(*left_out, *caveats_of(members, "file")),
            summary={"n_files": len(members), "n_left_out": len(problems)},
            tables={"files": summary_rows("file", rows)},
            methods="Each recording was analysed on its own with the same settings.",
        )


def _row(member: Member) -> dict[str, Any]:
    words = {"caveats": [each.text for each in member.caveats], "import": member.import_notes}
    return {**member.summary, **{name: " ".join(texts) or None for name, texts in words.items()}}


def _modules(members: Sequence[Member]) -> Findings:
    # Neuron 1 of one animal has nothing to do with neuron 1 of another.
    cells = any(member.kind in ("spikes", "calcium") for member in members)
    sources = [aligned(members, kind) for kind in KINDS if kind == "temporal" or not cells]
    notes = [source for source in sources if isinstance(source, str) and source]
    if cells and any(member.modules.keys() - {"temporal"} for member in members):
        notes.append("Spatial modules were not clustered, since each file has its own cells.")
    found = {each.kind: cluster_modules(each) for each in sources if isinstance(each, Aligned)}
    frames = {
        f"{kind.capitalize()} {label + 1}": clusters.figures(label)
        for kind, clusters in found.items()
        for label in range(len(clusters.means))
    }
    overviews = tuple(figure for clusters in found.values() for figure in clusters.overview())
    counts = [counted(len(clusters.means), f"{kind} cluster") for kind, clusters in found.items()]
    return Findings(
        sentence=f"their modules form {joined(counts)}" if found else "",
        pages=(
            Page("Modules", overviews, Frames("Cluster", tuple(frames), tuple(frames.values()))),
        )
        if frames
        else (),
        notes=tuple(notes),
        summary={f"n_{kind}_clusters": len(clusters.means) for kind, clusters in found.items()},
        tables={f"{kind}_clusters": clusters.table() for kind, clusters in found.items()},
        arrays={f"{kind}_cluster_means": clusters.means for kind, clusters in found.items()}
        | {name: array for clusters in found.values() for name, array in clusters.rulers().items()},
        methods=_CLUSTERING if found else "",
    )


def _scores(scores: Scores) -> Findings:
    mean, words = float(scores.values.mean()), scores.words
    details = [f"range {words(scores.values.min())} to {words(scores.values.max())}"]
    doubts, methods = _doubts(scores), ""
    summary: dict[str, float | None] = {scores.key: mean}
    if scores.decoded:
        summary |= {"chance": float(scores.chance.mean()), "p_value": None}
        details.append(f"chance {words(scores.chance.mean())}")
    if _testable(doubts):
        lead, null = scores.against_chance()
        summary["p_value"] = p = p_value(float(lead), null)
        details.append(f"{p_words(p)} across files")
        methods = f"The mean score was tested across files by {_FLIPS.format(len(null))}."
    return Findings(
        sentence=f"mean {scores.measure} {words(mean)} ({', '.join(details)})",
        pages=(Page("Decoding" if scores.decoded else "Modules", (scores.figure("File"),)),),
        caveats=doubts,
        summary=summary,
        methods=methods,
    )


def _curves(curves: Scores) -> Findings:
    assert curves.times is not None
    times, values, count = curves.times, curves.values, len(curves.members)
    mean, unit = values.mean(axis=0), curves.members[0].time_unit
    peak = int(mean.argmax())
    sentence = f"the mean curve peaks at {curves.words(mean[peak])} at {times[peak]:.4g} {unit}"
    summary: dict[str, float | None] = {
        f"peak_{curves.key}": float(mean[peak]),
        "peak_time": float(times[peak]),
        "chance": float(curves.chance.mean()),
        "p_value": None,
    }
    table = {"time": times, f"mean_{curves.key}": mean}
    layers: list[Layer] = [Line(times, curves.factor * each, "Each file", MUTED) for each in values]
    tested, doubts = Findings(), _doubts(curves)
    if count > 1:
        margin = stdtrit(count - 1, 0.975) * values.std(axis=0, ddof=1) / np.sqrt(count)
        table |= {"interval_low": mean - margin, "interval_high": mean + margin}
        low, high = curves.factor * (mean - margin), curves.factor * (mean + margin)
        layers.append(Band(times, low, high, "95% interval", ACCENT))
    if _testable(doubts):
        lead, null = curves.against_chance()
        clusters = find_clusters(lead, null)
        table["cluster_p"], summary["p_value"] = clusters.p_of_points, clusters.smallest_p
        sentence += f" (cluster {p_words(clusters.smallest_p)} across files)"
        half = np.ptp(times) / max(1, len(times) - 1) / 2
        for number in np.unique(clusters.numbers[clusters.significant]):
            inside = times[clusters.numbers == number]
            layers.append(
                Span(
                    max(inside[0] - half, times[0]),
                    min(inside[-1] + half, times[-1]),
                    f"p ≤ {LEVEL}",
                )
            )
        methods = (
            f"The mean curve was tested across files by {_FLIPS.format(len(null))}, corrected over "
            "time by cluster mass (Maris and Oostenveld, 2007)."
        )
        tested = Findings(methods=methods, references=cited(methods))
    layers.append(Line(times, curves.factor * mean, "Mean", ACCENT))
    return replace(
        tested,
        sentence=sentence,
        pages=(
            Page("Decoding", (curves.curve_figure("Decoding over time, across files", layers),)),
        ),
        caveats=doubts,
        summary=summary,
        tables={"mean_curve": table},
        arrays={"curves": values},
    )


def _doubts(scores: Scores) -> tuple[Caveat, ...]:
    """Why the files' scores cannot be tested against chance, or what such a test shows."""
    if not scores.decoded:
        return ()
    if 0.5 ** len(scores.members) > LEVEL:
        text = f"With fewer than five files, a test across them cannot give a p below {LEVEL}."
        return (Caveat("no_test", "files", text, "No p-value across files: that takes five."),)
    if any(member.confounded for member in scores.members):
        text = "In some files the design alone could give the label away, so no test spans them."
        return (Caveat("no_test", "files", text, "No p-value across files."),)
    text = (
        "The test across files counts each as an independent subject. "
        "It shows that some carry information, not that all do."
    )
    return (Caveat("limit", "files", text),)


def _testable(doubts: tuple[Caveat, ...]) -> bool:
    return any(caveat.kind != "no_test" for caveat in doubts)
