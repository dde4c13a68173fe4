"""What in the files is the recording, and what its parts are."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, Literal, TypedDict

from pydantic import BeforeValidator, Field

from neuroweft.io.fields.common import GivenNames, Names
from neuroweft.settings import Auto, Settings, Shown

Role = Literal["trial", "channel", "time", "condition"]


def _as_roles(value: Any) -> Any:
    """The command line gives each as "item=role"."""
    if isinstance(value, Mapping):
        return {str(item): role for item, role in value.items()}
    pairs = [str(text).partition("=") for text in ([value] if isinstance(value, str) else value)]
    if not all(sign for _, sign, _ in pairs):
        raise ValueError("Write each role as ITEM=ROLE, such as “axis 1=channel”.")
    return {item.strip(): role.strip() for item, _, role in pairs}


class SourceFields(Settings):
    files: Names = ()

    variable: Annotated[
        str, Shown("Data", "The variable, sheet or series with the recording. * stands for digits.")
    ] = "auto"
    axes: Annotated[tuple[Role, ...] | Auto, Shown("Axes", "What each axis runs over.")] = "auto"
    roles: Annotated[
        dict[str, str],
        BeforeValidator(_as_roles),
        Shown("Roles", "What an axis, an item or a part of a name is, such as: axis 1=channel."),
    ] = Field(default_factory=dict)
    labels: Annotated[
        Names | Auto, Shown("Labels", "Variables or columns with one value per trial.")
    ] = "auto"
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


class SourceKeywords(TypedDict, total=False):
    axes: Sequence[Role] | Auto
    roles: Mapping[str, str] | Iterable[str]
    combine: Literal["auto", "trials", "channels"]
    match_by: GivenNames
