"""The types that the import's settings share."""

import os
from collections.abc import Iterable
from typing import Annotated, Any, TypeAlias

from pydantic import BeforeValidator

Pair = tuple[float, float]
PathLike: TypeAlias = str | os.PathLike[str]
GivenNames: TypeAlias = str | int | Iterable[str | int]
TIME_UNITS = {"s": "Seconds", "ms": "Milliseconds", "samples": "Samples"}


def as_text(value: Any) -> Any:
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _as_names(value: Any) -> Any:
    """One name may stand for a list of one, and a path or a number for its text."""
    if isinstance(value, str | os.PathLike | int):
        return value if value == "auto" else (str(value),)
    return tuple(map(str, value)) if isinstance(value, Iterable) else value


Names = Annotated[tuple[str, ...], BeforeValidator(_as_names)]
