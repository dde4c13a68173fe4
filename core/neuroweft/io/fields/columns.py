"""How a table is laid out, and what its times mean."""

from typing import Annotated, Literal, TypedDict

from pydantic import PositiveFloat

from neuroweft.io.fields.common import TIME_UNITS
from neuroweft.settings import Auto, Settings, Shown

_LAYOUTS = {
    "continuous": "A column per channel",
    "stacked": "A column per channel, trial after trial",
    "long": "Long: a row per value",
    "wide": "Wide: a column per time bin",
    "transposed": "A row per channel",
    "sweeps": "A column per trial",
    "spikes": "Spike times",
}
_TIME_UNITS = TIME_UNITS | {"us": "Microseconds", "min": "Minutes"}
_UNEVEN = {"resample": "Resample evenly", "keep": "Keep the rows as even samples"}


class ColumnFields(Settings):
    layout: Annotated[
        Literal["auto", "continuous", "stacked", "long", "wide", "transposed", "sweeps", "spikes"],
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
    time_unit: Annotated[
        Literal["auto", "s", "ms", "us", "min", "samples"],
        Shown("Times are in", "The unit of the times in the file.", labels=_TIME_UNITS),
    ] = "auto"
    sampling_rate: Annotated[
        PositiveFloat | Auto, Shown("Sampling rate", "Samples or bins per second.", "Hz")
    ] = "auto"
    uneven_times: Annotated[
        Literal["auto", "resample", "keep"],
        Shown(
            "Uneven times",
            "Resample if the times say when each sample was taken, and not when it arrived.",
            labels=_UNEVEN,
        ),
    ] = "auto"
    drop_repeats: Annotated[
        bool | Auto, Shown("Drop repeated rows", "Keep one of each set of identical rows.")
    ] = "auto"


class ColumnKeywords(TypedDict, total=False):
    layout: Literal[
        "auto", "continuous", "stacked", "long", "wide", "transposed", "sweeps", "spikes"
    ]
    trial_column: str | None
    channel_column: str | None
    time_column: str | None
    value_column: str
    marker_column: str | None
    uneven_times: Literal["auto", "resample", "keep"]
    drop_repeats: bool | Auto
