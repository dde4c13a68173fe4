"""Every choice on the way from files to trials. What is left on "auto" is guessed or asked."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from neuroweft.settings import Auto, Settings, Shown

Role = Literal["trial", "channel", "time", "condition"]
Pair = tuple[float, float]


def _as_text(value: Any) -> Any:
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _as_names(value: Any) -> Any:
    """One name may stand for a list of one, and a path or a number for its text."""
    if isinstance(value, str | os.PathLike | int):
        return value if value == "auto" else (str(value),)
    return tuple(map(str, value)) if isinstance(value, Iterable) else value


Names = Annotated[tuple[str, ...], BeforeValidator(_as_names)]

_LAYOUTS = {
    "continuous": "A column per channel",
    "stacked": "A column per channel, trial after trial",
    "long": "Long: a row per value",
    "wide": "Wide: a column per time bin",
    "spikes": "A row per spike",
}
_CUTS = {
    "events": "Around events",
    "runs": "By runs of the label",
    "between": "From one event to another",
    "cycles": "Into cycles, phase by phase",
    "onsets": "Around movement onsets",
    "pieces": "Into equal pieces",
    "whole": "Leave whole",
}
_KINDS = {"spikes": "Spikes", "emg": "EMG", "eeg": "EEG", "calcium": "Calcium"}
_UNITS = {"s": "Seconds", "ms": "Milliseconds", "samples": "Samples"}


class ImportSettings(Settings):
    files: Names = ()

    variable: Annotated[
        str, Shown("Data", "The variable, sheet or series with the recording. * stands for digits.")
    ] = "auto"
    axes: Annotated[tuple[Role, ...] | Auto, Shown("Axes", "What each axis runs over.")] = "auto"
    layout: Annotated[
        Literal["auto", "continuous", "stacked", "long", "wide", "spikes"],
        Shown("Layout", "How the table is arranged.", labels=_LAYOUTS),
    ] = "auto"
    trial_column: Annotated[
        str | None, Shown("Trial column", "The column that tells trials apart.")
    ] = "auto"
    channel_column: Annotated[
        str | None, Shown("Channel column", "The column that names the channel or unit.")
    ] = "auto"
    time_column: Annotated[str | None, Shown("Time column", "The column of times.")] = "auto"
    value_column: Annotated[str, Shown("Value column", "The column of measurements.")] = "auto"
    marker_column: Annotated[
        str | None, Shown("Marker column", "A label for each sample; 0 or empty means none.")
    ] = "auto"
    labels: Annotated[
        Names | Auto, Shown("Labels", "Variables or columns with one value per trial.")
    ] = "auto"
    time_unit: Annotated[
        Literal["auto", "s", "ms", "samples"],
        Shown("Times are in", "The unit of the times in the file.", labels=_UNITS),
    ] = "auto"
    sampling_rate: Annotated[
        PositiveFloat | Auto, Shown("Sampling rate", "Samples or bins per second.", "Hz")
    ] = "auto"
    start_time: Annotated[
        float, Shown("First sample at", "Negative if trials start before their event.", "s", True)
    ] = 0.0
    table_file: Annotated[
        str | None,
        BeforeValidator(_as_text),
        Shown("Labels or events", "A second file. {name} stands for each recording's name."),
    ] = None
    combine: Annotated[
        Literal["auto", "trials", "channels"],
        Shown(
            "Each file adds",
            "Separately recorded neurons are joined into pseudo-trials, each trial used once.",
            labels={"trials": "Trials", "channels": "Channels (pseudo-trials)"},
        ),
    ] = "auto"
    match_by: Annotated[
        Names | Auto, Shown("Match trials by", "The labels that a pseudo-trial's parts share.")
    ] = "auto"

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
            labels=_UNITS | {"samples": "Samples, from 0", "samples from 1": "Samples, from 1"},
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

    preset: Annotated[
        Literal["auto", "spikes", "emg", "eeg", "calcium"] | None,
        Shown(
            "Prepare as",
            "The usual preparation of this kind of recording. Each step can be changed.",
            labels={None: "Leave as it is", **_KINDS},
        ),
    ] = "auto"
    kind: Annotated[
        Literal["auto", "spikes", "emg", "eeg", "calcium", "other"],
        Shown("Recording of", "What was recorded.", "", True, labels=_KINDS | {"other": "Other"}),
    ] = "auto"
    quality: Annotated[
        Names | Auto, Shown("Quality", "Keep the units or regions that were sorted as these.")
    ] = "auto"
    neuropil: Annotated[
        NonNegativeFloat | Auto | None,
        Shown("Neuropil factor", "The share of the surrounding fluorescence to subtract."),
    ] = "auto"
    delta_f: Annotated[
        bool | Auto, Shown("ΔF/F", "Change relative to each cell's 20th percentile.")
    ] = "auto"
    notch: Annotated[
        PositiveFloat | None, Shown("Mains notch", "Removes 50 or 60 Hz and its harmonics.", "Hz")
    ] = None
    high_pass: Annotated[
        PositiveFloat | Auto | None, Shown("High-pass", "Removes what is slower.", "Hz")
    ] = "auto"
    rectify: Annotated[
        bool | Auto, Shown("Rectify", "Take the size of the signal about its mean.")
    ] = "auto"
    low_pass: Annotated[
        PositiveFloat | Auto | None,
        Shown("Low-pass", "Removes what is faster, after any rectifying.", "Hz"),
    ] = "auto"
    baseline: Annotated[
        Pair | Auto | None, Shown("Baseline", "Subtract each trial's mean over this stretch.", "s")
    ] = "auto"
    reject: Annotated[
        PositiveFloat | Auto | None,
        Shown("Reject above", "Drop trials whose peak-to-peak range is more.", "data units"),
    ] = "auto"
    amplitude: Annotated[
        Literal["auto", "peak", "mvc"] | None,
        Shown(
            "Scale channels",
            "Divide each channel by its largest value, in the trials or in a maximal contraction.",
            labels={None: "No", "peak": "To their peak", "mvc": "To a maximal contraction"},
        ),
    ] = "auto"
    scale_within: Annotated[
        str | None,
        Shown("Peak within each", "A person or a day. Never a column that follows the label."),
    ] = "auto"
    mvc_files: Annotated[
        Names, Shown("Maximal contractions", "Recordings of the same muscles at full effort.")
    ] = ()

    channels: Annotated[Names, Shown("Channels", "The channels to keep; all if none is.")] = ()
    trials: Annotated[
        str, Shown("Trials", "The trials to keep, counted from 1, such as 1-40, 45. Empty for all.")
    ] = ""
    keep_column: Annotated[
        str | None, Shown("Keep trials by", "The column whose classes to choose among.")
    ] = None
    keep_values: Annotated[Names, Shown("Classes", "The classes to keep; all if none is.")] = ()

    @model_validator(mode="after")
    def _stretches_run_forwards(self) -> Self:
        for name, stretch in ("window", self.window), ("baseline", self.baseline):
            if isinstance(stretch, tuple) and stretch[0] >= stretch[1]:
                raise ValueError(f"The {name} must end after it starts.")
        return self

    def located_from(self, folder: Path) -> Self:
        """The same choices, with relative paths taken to start at ``folder``."""

        def located(file: str) -> str:
            return str((folder / Path(file).expanduser()).resolve())

        return self.changed(
            files=tuple(map(located, self.files)),
            mvc_files=tuple(map(located, self.mvc_files)),
            table_file=self.table_file and located(self.table_file),
        )


def dependents(name: str) -> list[str]:
    """The choices that lose their meaning when this one changes."""
    fields = list(ImportSettings.model_fields)
    columns = [field for field in fields[: fields.index("labels")] if field.endswith("_column")]
    cutting = ["cut", "events", "phases", "event_unit"]
    naming = ["labels", "match_by", "quality", "scale_within", "channels", "keep_column"]
    shape = [*columns, *cutting, *naming, "keep_values", "time_unit"]
    return {
        "files": fields[1:],
        "variable": ["axes", "layout", *shape, "trials"],
        "layout": shape,
        "axes": ["labels", "channels", "keep_column", "keep_values", "trials"],
        "marker_column": [*cutting, "keep_column", "keep_values"],
        "table_file": [*cutting, "keep_column", "keep_values"],
        "cut": ["events", "phases", "window", "unequal", "equal_time", "trials"],
        "preset": ["bin_width", *fields[fields.index("kind") : fields.index("channels")]],
        "amplitude": ["mvc_files"],
        "keep_column": ["keep_values"],
    }.get(name, [])
