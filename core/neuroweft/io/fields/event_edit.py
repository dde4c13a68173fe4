"""One change to a recording's events, as plain data."""

from typing import Annotated, Any, Self

from pydantic import (
    BeforeValidator,
    SerializerFunctionWrapHandler,
    model_serializer,
    model_validator,
)

from neuroweft.io.fields.common import as_text
from neuroweft.settings import Settings

ONSET = "movement onset"
"""The name of the events that are detected in the signals."""


class EventEdit(Settings):
    """The event ``at`` a time goes ``to`` another; without ``at`` it is new, without ``to`` gone.

    Times are in seconds on the recording's clock, or in samples if it has no rate.
    ``entry`` tells the recording from others in its file.
    """

    file: Annotated[str, BeforeValidator(as_text)]
    entry: str = ""
    event: str
    kind: str = ""
    at: float | None = None
    to: float | None = None

    @model_validator(mode="after")
    def _says_when(self) -> Self:
        if self.at is None and self.to is None:
            raise ValueError("An edit of an event needs “at”, “to” or both.")
        return self

    @model_serializer(mode="wrap")
    def _without_blanks(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return {name: value for name, value in dump(self).items() if value not in (None, "")}

    def in_words(self, unit: str = "s") -> str:
        name = f"“{self.event}”" + f" ({self.kind})" * bool(self.kind)
        if self.at is None:
            return f"{name} was added at {self.to:.15g} {unit}"
        change = "deleted" if self.to is None else f"moved to {self.to:.15g} {unit}"
        return f"{name} at {self.at:.15g} {unit} was {change}"
