"""What to decode, and how to test it."""

from typing import Annotated

from neuroweft.settings import Auto, Settings, Shown


class DecodingSettings(Settings):
    label: Annotated[
        str | None, Shown("Label", "The condition to read out of each trial.", choices="columns")
    ] = None
    group: Annotated[
        Auto | str | None,
        Shown(
            "Hold out",
            "Trials that share a value, such as a subject or a day, are tested together.",
            choices="columns",
        ),
    ] = "auto"
