"""A study's summary: a row for each file, recurring modules, and each measure's mean."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from neuroweft.analyses.comparing.whose import by_whom, summary_rows
from neuroweft.findings import Caveat, Findings, Result
from neuroweft.study.clusters import LEAST_COSINE, cluster_modules
from neuroweft.study.means import describe_means
from neuroweft.study.members import (
    KINDS,
    Aligned,
    Member,
    aligned,
    caveats_of,
    combined,
    finished,
    modules_page,
)
from neuroweft.wording import counted, joined

_CLUSTERING = (
    "Modules were scaled to unit length on the channels and times that all files share, and "
    "clustered by average linkage of their cosine similarity. A cluster took at most one module "
    f"from a file, and clusters were merged while their mean cosine was at least {LEAST_COSINE}."
)


@dataclass(frozen=True)
class Study(Result):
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
        parts = [self._files(), _modules(members), describe_means(members)]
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
    cells = any(member.own_channels for member in members)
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
        pages=(modules_page(overviews, "Cluster", frames),) if frames else (),
        notes=tuple(notes),
        summary={f"n_{kind}_clusters": len(clusters.means) for kind, clusters in found.items()},
        tables={f"{kind}_clusters": clusters.table() for kind, clusters in found.items()},
        arrays={f"{kind}_cluster_means": clusters.means for kind, clusters in found.items()}
        | {name: array for clusters in found.values() for name, array in clusters.rulers().items()},
        methods=_CLUSTERING if found else "",
    )
