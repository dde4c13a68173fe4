"""Where events come from, and how they cut a recording into trials."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal, TypedDict

from pydantic import BeforeValidator, Field, FiniteFloat, PositiveFloat, PositiveInt

from neuroweft.io.fields.common import TIME_UNITS, GivenNames, Names, Pair, PathLike, as_text
from neuroweft.io.fields.event_edit import EventEdit
from neuroweft.settings import Auto, Settings, Shown

NAME, FOLDER = "{name}", "{folder}"
Cut = Literal[
    "auto", "events", "runs", "between", "cycles", "threshold", "onsets", "pieces", "whole"
]
_CUTS = {
    "events": "Around events",
    "runs": "By runs of the label",
    "between": "From one event to another",
    "cycles": "Into cycles, phase by phase",
    "threshold": "Where a signal crosses a level",
    "onsets": "Around movement onsets",
    "pieces": "Into equal pieces",
    "whole": "Leave whole",
}


def is_pattern(second_file: str) -> bool:
    """Whether this stands for a file beside each recording."""
    return NAME in second_file or FOLDER in second_file


class CuttingFields(Settings):
    start_time: Annotated[
        FiniteFloat,
        Shown("First sample at", "Negative if before the event. 0 keeps the file's.", "s", True),
    ] = 0.0
    table_file: Annotated[
        str | None,
        BeforeValidator(as_text),
        Shown("Labels or events", "A second file. {name} stands for each recording's name."),
    ] = None
    join_by: Annotated[
        Names | Auto,
        Shown(
            "Match rows by",
            "The second file's columns that tell which trials a row is for.",
            labels={None: "Their order"},
        ),
    ] = "auto"
    cut: Annotated[
        Cut,
        Shown("Cut", "How the recording becomes trials.", labels=_CUTS),
    ] = "auto"
    threshold_signal: Annotated[
        str | None, Shown("Threshold on", "The signal whose crossings are the events.")
    ] = "auto"
    crossing: Annotated[
        Literal["rising", "falling"],
        Shown(
            "When it",
            "Which way the signal crosses the level.",
            labels={"rising": "Rises above", "falling": "Falls below"},
        ),
    ] = "rising"
    threshold: Annotated[FiniteFloat | Auto, Shown("Level", "In the signal's own unit.")] = "auto"
    shortest_pause: Annotated[
        FiniteFloat,
        Field(ge=0),
        Shown("Shortest pause", "A crossing after a shorter pause is no new event.", "s"),
    ] = 0.0
    events: Annotated[str, Shown("Event", "The times that become each trial's zero.")] = "auto"
    phases: Annotated[
        Names | Auto, Shown("Events", "The events that bound a trial and its phases.")
    ] = "auto"
    kind_column: Annotated[
        str, Shown("Kinds are in", "The column that tells the kinds of events apart.")
    ] = "auto"
    event_kinds: Annotated[
        Names | Auto, Shown("Trials start at", "The codes or kinds of event that start a trial.")
    ] = "auto"
    event_unit: Annotated[
        Literal["auto", "s", "ms", "samples", "samples from 1"],
        Shown(
            "Events are in",
            "The unit of the events' times.",
            labels=TIME_UNITS | {"samples": "Samples, from 0", "samples from 1": "Samples, from 1"},
        ),
    ] = "auto"
    onset_threshold: Annotated[
        float,
        Field(gt=0, lt=1),
        Shown("Onset threshold", "The share of the way from rest to peak activity."),
    ] = 0.15
    event_edits: tuple[EventEdit, ...] = ()
    piece_unit: Annotated[
        Literal["s", "samples"],
        Shown(
            "Pieces are in",
            "The unit of their length and of what is skipped.",
            labels={"s": "Seconds", "samples": "Frames or samples"},
        ),
    ] = "s"
    piece_length: Annotated[
        PositiveFloat, Shown("Length of a piece", "From the start of one trial to the next.")
    ] = 1.0
    piece_offset: Annotated[
        FiniteFloat, Field(ge=0), Shown("First piece after", "How much to skip at the start.")
    ] = 0.0
    label_order: Annotated[
        Literal["auto", "in turn", "in blocks"],
        Shown(
            "Labels repeat",
            "How a short list of labels covers all trials.",
            labels={"in turn": "In turn: A B A B", "in blocks": "In blocks: A A B B"},
        ),
    ] = "auto"
    time_zero: Annotated[
        FiniteFloat,
        Shown("Move zero to", "The time in each trial that becomes its zero.", "s", True),
    ] = 0.0
    window: Annotated[
        Pair | Auto | None, Shown("Window", "The stretch of each trial to keep.", "s")
    ] = "auto"
    bin_width: Annotated[
        PositiveFloat | Auto | None,
        Shown("Bin width", "Spikes are counted in bins, and signals averaged.", "s"),
    ] = "auto"
    unequal: Annotated[
        Literal["auto", "crop", "pad", "resample"],
        Shown(
            "Unequal lengths",
            "What to do with trials that differ in length.",
            labels={
                "crop": "Crop to the shortest",
                "pad": "Pad as missing",
                "resample": "Resample to equal length",
            },
        ),
    ] = "auto"
    points: Annotated[
        PositiveInt, Shown("Points per phase", "How many points each phase is resampled to.")
    ] = 100
    equal_time: Annotated[
        bool | Auto,
        Shown(
            "Measure equal time",
            "Measure each point for as long as in the shortest trial, so that its noise does not"
            " tell the length of a phase.",
        ),
    ] = "auto"


class CuttingKeywords(TypedDict, total=False):
    start_time: float
    table_file: PathLike | None
    cut: Cut
    join_by: GivenNames
    threshold_signal: str | None
    crossing: Literal["rising", "falling"]
    threshold: float | Auto
    shortest_pause: float
    phases: GivenNames
    kind_column: str
    event_kinds: GivenNames
    event_unit: Literal["auto", "s", "ms", "samples", "samples from 1"]
    onset_threshold: float
    event_edits: Iterable[EventEdit | Mapping[str, Any]]
    piece_unit: Literal["s", "samples"]
    piece_length: float
    piece_offset: float
    label_order: Literal["auto", "in turn", "in blocks"]
    time_zero: float
    unequal: Literal["auto", "crop", "pad", "resample"]
    points: int
    equal_time: bool | Auto
