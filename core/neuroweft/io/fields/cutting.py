"""Where events come from, and how they cut a recording into trials."""

from typing import Annotated, Literal, TypedDict

from pydantic import BeforeValidator, Field, PositiveFloat, PositiveInt

from neuroweft.io.fields.common import TIME_UNITS, GivenNames, Names, Pair, PathLike, as_text
from neuroweft.settings import Auto, Settings, Shown

_CUTS = {
    "events": "Around events",
    "runs": "By runs of the label",
    "between": "From one event to another",
    "cycles": "Into cycles, phase by phase",
    "onsets": "Around movement onsets",
    "pieces": "Into equal pieces",
    "whole": "Leave whole",
}


class CuttingFields(Settings):
    start_time: Annotated[
        float, Shown("First sample at", "Negative if trials start before their event.", "s", True)
    ] = 0.0
    table_file: Annotated[
        str | None,
        BeforeValidator(as_text),
        Shown("Labels or events", "A second file. {name} stands for each recording's name."),
    ] = None
    cut: Annotated[
        Literal["auto", "events", "runs", "between", "cycles", "onsets", "pieces", "whole"],
        Shown("Cut", "How the recording becomes trials.", labels=_CUTS),
    ] = "auto"
    events: Annotated[str, Shown("Event", "The times that become each trial's zero.")] = "auto"
    phases: Annotated[
        Names | Auto, Shown("Events", "The events that bound a trial and its phases.")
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
    piece_length: Annotated[
        PositiveFloat, Shown("Length of a piece", "The length of each trial.", "s")
    ] = 1.0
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
    cut: Literal["auto", "events", "runs", "between", "cycles", "onsets", "pieces", "whole"]
    phases: GivenNames
    event_unit: Literal["auto", "s", "ms", "samples", "samples from 1"]
    onset_threshold: float
    piece_length: float
    unequal: Literal["auto", "crop", "pad", "resample"]
    points: int
    equal_time: bool | Auto
