"""What an analysis found, as plain data.

The window, the command line, projects, exports and reports know results in this form alone.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from neuroweft.arrays import Array
from neuroweft.figures.spec import Figure

Tab = Literal["Modules", "Decoding", "Number of modules", "Probes"]

CaveatKind = Literal["precaution", "left_out", "limit", "override", "no_test"]
_MOST_IN_HEADLINE = 3


@dataclass(frozen=True)
class Caveat:
    """Something that qualifies a result, and so goes wherever the result goes.

    kind : a "precaution" that was taken, what was "left_out", a "limit" to the claim, a precaution
        that the user chose to "override", or why there is "no_test"
    topic : a word on what it concerns, such as "groups", "order" or "gaps"
    text : whole sentences, fit for a methods paragraph
    headline : a short sentence for the headline, if the result would mislead without it
    column : the column of the trial table that it concerns
    """

    kind: CaveatKind
    topic: str
    text: str
    headline: str = ""
    column: str | None = None


def headline(sentence: str, caveats: Iterable[Caveat]) -> str:
    """The sentence, and what it would mislead without."""
    warnings = list(dict.fromkeys(caveat.headline for caveat in caveats if caveat.headline))
    if len(warnings) > _MOST_IN_HEADLINE:
        warnings[_MOST_IN_HEADLINE:] = ["The notes have more such caveats."]
    return " ".join([sentence, *warnings])


@dataclass(frozen=True)
class Frames:
    """Alternative sets of figures that the user steps through, such as one for each model."""

    name: str
    labels: tuple[str, ...]
    figures: tuple[tuple[Figure, ...], ...]
    shown: int = 0


@dataclass(frozen=True)
class Page:
    """The figures for one tab. Up to six fit on a small screen; the current frame's come last."""

    tab: Tab
    figures: tuple[Figure, ...] = ()
    frames: Frames | None = None


@dataclass(frozen=True)
class Findings:
    """The outcome of an analysis, or a snapshot of it on the way.

    sentence : the result in one sentence
    notes : what a reader must also know, which includes the text of each caveat
    summary : headline numbers and choices, of JSON's types
    tables : by name, each a mapping of equally long columns of numbers or text
    arrays : by name, such as modules and coefficients
    methods : sentences for a paper, true to what ran
    references : the works that ``methods`` cites
    caveats : what qualifies the result
    """

    sentence: str = ""
    pages: tuple[Page, ...] = ()
    notes: tuple[str, ...] = ()
    summary: Mapping[str, Any] = field(default_factory=dict)
    tables: Mapping[str, Mapping[str, Array]] = field(default_factory=dict)
    arrays: Mapping[str, Array] = field(default_factory=dict)
    methods: str = ""
    references: tuple[str, ...] = ()
    caveats: tuple[Caveat, ...] = ()

    def __post_init__(self) -> None:
        unsaid = dict.fromkeys(each.text for each in self.caveats if each.text not in self.notes)
        object.__setattr__(self, "notes", (*self.notes, *unsaid))

    @property
    def caveats_first(self) -> tuple[str, ...]:
        """The notes, for where only the first few may be read."""
        return tuple(dict.fromkeys([*(each.text for each in self.caveats), *self.notes]))


class Result(Protocol):
    """What an analysis returns: its own typed numbers, which it can describe."""

    def findings(self) -> Findings: ...
