"""What the user has pointed at, which every plot and table shows."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Picked:
    """``trials`` and ``channels`` are indices into all that were imported.

    group : a class, as its column and its name
    """

    trials: tuple[int, ...] = ()
    channels: tuple[int, ...] = ()
    group: tuple[str, str] | None = None
