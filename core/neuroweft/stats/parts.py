"""Which parts of the trials or channels an analysis is repeated for."""

from dataclasses import dataclass
from typing import Annotated, Any, Final, Literal

from pydantic import Field, model_validator

from neuroweft.data.trials import Trials
from neuroweft.settings import Auto, Settings, Shown

SEARCHLIGHT: Final = "searchlight"
MOST_PARTS = 200


@dataclass(frozen=True)
class _AnyColumn:
    def __contains__(self, value: object) -> bool:
        return value not in (None, SEARCHLIGHT)


_BY_COLUMN = {"column": _AnyColumn()}


class ForEach(Settings):
    """A string alone stands for the ``column``."""

    column: Annotated[
        str | None,
        Shown(
            "For each",
            "Repeat the analysis for each value of a column of the trials or the channels, such "
            "as each subject or area, and compare the results. A searchlight repeats it around "
            "each electrode.",
            choices="groupings",
            labels={None: "All together"},
        ),
    ] = None
    channels: Annotated[
        Annotated[int, Field(ge=1)] | Literal["auto", "all"],
        Shown(
            "Channels from each",
            "More channels decode better, so equally many are drawn from each, and those with "
            "fewer are left out. Auto is as many as the smallest has, of those with 20 or more.",
            advanced=True,
            labels={"all": "All that it has"},
            when=_BY_COLUMN,
        ),
    ] = "auto"
    draws: Annotated[
        Annotated[int, Field(ge=1, le=1000)] | Auto,
        Shown(
            "Draws",
            "How often the channels are drawn anew. The results are averaged. Auto is 3 to 10, "
            "enough to use each channel twice.",
            advanced=True,
            when=_BY_COLUMN,
        ),
    ] = "auto"
    neighbours: Annotated[
        Annotated[int, Field(ge=0)] | Auto,
        Shown(
            "Neighbours",
            "How many of the nearest electrodes join each one. Auto is 4.",
            advanced=True,
            when={"column": (SEARCHLIGHT,)},
        ),
    ] = "auto"

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, values: Any) -> Any:
        return {"column": values} if values is None or isinstance(values, str) else values

    def to_plain(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)

    def applicable(self, trials: Trials) -> tuple[str, ...]:
        """The fields that act on these trials."""
        if self.column == SEARCHLIGHT:
            return "column", "neighbours"
        return ("column", "channels", "draws") if self.splits_channels(trials) else ("column",)

    def splits_channels(self, trials: Trials) -> bool:
        """A name that both tables have stands for the trials' column."""
        return self.column in trials.channel_table and self.column not in trials.table


def groupings(trials: Trials) -> list[str]:
    """The columns of either table whose values recur, and so make parts; and the searchlight."""
    found = [
        name
        for table in (trials.channel_table, trials.table)
        for name, column in table.items()
        if column.head(10 * MOST_PARTS).nunique() <= MOST_PARTS  # spares counting long columns
        and 1 < column.nunique() <= min(MOST_PARTS, column.count() / 2)
    ]
    return list(dict.fromkeys(found + [SEARCHLIGHT] * (trials.kind == "eeg")))
