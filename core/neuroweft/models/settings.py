"""Which model to fit, and how."""

from typing import Annotated, Literal

from pydantic import PositiveInt

from neuroweft.settings import Auto, Settings, Shown


class ModelSettings(Settings):
    kind: Annotated[
        Literal["space_by_time"] | None,
        Shown(
            "Model",
            "How a trial is built from modules.",
            labels={"space_by_time": "Space-by-time", None: "No modules"},
        ),
    ] = "space_by_time"
    n_spatial: Annotated[
        PositiveInt | Auto,
        Shown(
            "Spatial modules",
            "How many groups of channels that are active together.",
            when={"kind": ("space_by_time",)},
        ),
    ] = "auto"
    n_temporal: Annotated[
        PositiveInt | Auto,
        Shown("Temporal modules", "How many time courses.", when={"kind": ("space_by_time",)}),
    ] = "auto"
