"""What comparisons and studies keep of each run, and how runs are brought onto shared axes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np

from neuroweft.analyses.comparing.lineup import resampled
from neuroweft.analyses.comparing.whose import caveats_by_name
from neuroweft.analyses.shared.balance import DIVISORS
from neuroweft.analyses.shared.measures import has_own_channels
from neuroweft.arrays import Array
from neuroweft.data.trials import Trials
from neuroweft.export.methods import account
from neuroweft.export.sheets import plain
from neuroweft.figures.axes import channel_axis, time_axis
from neuroweft.figures.spec import Axis, Figure
from neuroweft.findings import Caveat, Findings, Frames, Measure, Page, Tab, headline
from neuroweft.models.matching import unit_length
from neuroweft.stats.structure.wording import CONFOUNDING
from neuroweft.wording import capitalised

KINDS = ("spatial", "temporal", "spatiotemporal")


@dataclass(frozen=True)
class Member:
    """A run without its trials, so that hundreds fit in memory.

    activations : (module, time), the trials' mean, if its modules are spatial with free courses
    own_channels : whether other recordings have different channels, whatever their names
    tab : where its result is shown
    """

    name: str
    summary: Mapping[str, Any]
    modules: Mapping[str, Array]
    activations: Array | None
    measures: tuple[Measure, ...]
    own_channels: bool
    tab: Tab
    channel_axis: Axis
    time_axis: Axis
    times: Array
    methods: str
    references: tuple[str, ...]
    caveats: tuple[Caveat, ...]
    import_notes: tuple[str, ...]

    @property
    def confounds(self) -> list[Caveat]:
        """Those caveats with which a score may lie above chance though nothing is there."""
        return [each for each in self.caveats if each.topic in CONFOUNDING]


@dataclass(frozen=True)
class Aligned:
    """One kind of modules from several members, at unit length on the axes that all share."""

    kind: str
    members: tuple[Member, ...]
    modules: tuple[Array, ...]
    channel_axis: Axis
    time_axis: Axis
    times: Array

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(member.name for member in self.members)


def member_of(name: str, trials: Trials, findings: Findings) -> Member:
    arrays = findings.arrays
    modules = {kind: arrays.get(f"{kind}_modules", np.empty(0)) for kind in KINDS}
    if DIVISORS in arrays:  # runs may have weighed the channels differently, so undo that
        modules |= {
            kind: np.einsum("mc...,c->mc...", found, arrays[DIVISORS])
            for kind, found in modules.items()
            if kind != "temporal" and len(found)
        }
    return Member(
        name=name,
        summary={"trials": len(trials), "channels": len(trials.channels)} | plain(findings.summary),
        modules={kind: found for kind, found in modules.items() if len(found)},
        activations=_mean_activations(arrays, len(trials.times)),
        measures=tuple(replace(each, evidence=None) for each in findings.measures),
        own_channels=has_own_channels(trials),
        tab=findings.pages[-1].tab if findings.pages else "Decoding",
        channel_axis=channel_axis(trials),
        time_axis=time_axis(trials),
        times=trials.times,
        methods=account(trials, findings),
        references=findings.references,
        caveats=findings.caveats,
        import_notes=trials.notes,
    )


def caveats_of(members: Sequence[Member], noun: str) -> tuple[Caveat, ...]:
    return caveats_by_name({member.name: member.caveats for member in members}, noun)


def _mean_activations(arrays: Mapping[str, Array], n_bins: int) -> Array | None:
    kinds = [kind for kind in KINDS if len(arrays.get(f"{kind}_modules", ()))]
    if kinds != ["spatial"] or "coefficients" not in arrays:
        return None
    return np.nan_to_num(arrays["coefficients"]).mean(axis=0).reshape(-1, n_bins)


def aligned(members: Sequence[Member], kind: str) -> Aligned | str:
    """Channels are matched by name, and time courses interpolated. A string says why they can't."""
    members = [member for member in members if kind in member.modules]
    if len(members) < 2:
        return ""
    first, modules = members[0], [member.modules[kind].astype(float) for member in members]
    channels, times = first.channel_axis.names, first.times
    if kind != "temporal":
        shared = reduce(set.intersection, (set(each.channel_axis.names) for each in members))
        channels = tuple(name for name in channels if name in shared)
        if len(channels) < 2:
            return f"The {kind} modules were not matched: fewer than two channels share a name."
        modules = [
            found[:, [member.channel_axis.names.index(name) for name in channels]]
            for member, found in zip(members, modules, strict=True)
        ]
    if kind != "spatial":
        courses = [m.times[: found.shape[-1]] for m, found in zip(members, modules, strict=True)]
        start, end = max(each[0] for each in courses), min(each[-1] for each in courses)
        times = times[(times >= start - 1e-9) & (times <= end + 1e-9)]
        if (
            len(times) < 2
            or len({(m.time_axis.label, len(m.time_axis.phases)) for m in members}) > 1
        ):
            return f"The {kind} modules were not matched: they share no stretch of time."
        modules = [resampled(*pair, times) for pair in zip(modules, courses, strict=True)]
    return Aligned(
        kind,
        tuple(members),
        tuple(map(unit_length, modules)),
        replace(first.channel_axis, names=channels),
        _mean_time_axis(members),
        times,
    )


def _mean_time_axis(members: Sequence[Member]) -> Axis:
    """Each phase of a cycle starts where it does on average."""
    axis = members[0].time_axis
    alike = (m.time_axis.phases for m in members if len(m.time_axis.phases) == len(axis.phases))
    starts = np.mean([[start for _, start in phases] for phases in alike], axis=0).tolist()
    return replace(axis, phases=tuple(zip((name for name, _ in axis.phases), starts, strict=True)))


def modules_page(
    overviews: tuple[Figure, ...], noun: str, frames: Mapping[str, tuple[Figure, ...]]
) -> Page:
    each = Frames(noun, tuple(frames), tuple(frames.values()), together=True)
    return Page("Modules", overviews, each)


def combined(parts: Sequence[Findings]) -> Findings:
    """One finding from several: sentences become clauses, and pages of one tab are joined."""
    pages: dict[str, Page] = {}
    for page in (page for part in parts for page in part.pages):
        earlier = pages.get(page.tab, Page(page.tab))
        pages[page.tab] = Page(
            page.tab, earlier.figures + page.figures, earlier.frames or page.frames
        )
    return Findings(
        sentence="; ".join(part.sentence for part in parts if part.sentence),
        pages=tuple(pages.values()),
        notes=tuple(note for part in parts for note in part.notes),
        summary={key: value for part in parts for key, value in part.summary.items()},
        tables={key: value for part in parts for key, value in part.tables.items() if value},
        arrays={key: value for part in parts for key, value in part.arrays.items()},
        methods=" ".join(part.methods for part in parts if part.methods),
        references=tuple(work for part in parts for work in part.references),
        caveats=tuple(dict.fromkeys(caveat for part in parts for caveat in part.caveats)),
        measures=tuple(measure for part in parts for measure in part.measures),
    )


def finished(findings: Findings) -> Findings:
    """With its clauses made a sentence."""
    sentence = headline(f"{capitalised(findings.sentence)}.", findings.caveats)
    return replace(findings, sentence=sentence)
