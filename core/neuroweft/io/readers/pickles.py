"""Search a pickled .npy file for numbers. It is read as a list of words, and never run."""

import pickletools
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

import numpy as np

_NUMERIC_TYPE = re.compile(r"[iuf][248]")
_MOST_WORDS = 30
"""As many as NumPy needs to spell an array out."""


def numbers_under(key: str, count: int, path: Path) -> Iterator[list[float]]:
    """The first ``count`` numbers of each entry with this key, as far as the file can be read."""
    with suppress(OSError, ValueError, LookupError), path.open("rb") as file:
        file.readline()  # NumPy's header
        words = _words(file)
        for word in words:
            if word == key and len(found := _numbers(words, count)) == count:
                yield found


def _words(file: IO[bytes]) -> Iterator[Any]:
    """Its texts, numbers and bytes. A mention of an earlier object gives that one's last word."""
    memory: dict[Any, Any] = {}
    last = None
    for code, value, _ in pickletools.genops(file):
        if "PUT" in code.name or code.name == "MEMOIZE":
            memory[len(memory) if value is None else value] = last
        elif value is not None and code.name != "FRAME":
            last = memory[value] if "GET" in code.name else value
            yield last


def _numbers(words: Iterator[Any], count: int) -> list[float]:
    """Python's numbers stand for themselves; NumPy's are a type and then bytes."""
    first = next(words, None)
    if not isinstance(first, str):
        plain = chain([first], islice(words, count - 1))
        return [float(word) for word in plain if isinstance(word, int | float)]
    found: list[float] = []
    kind = None
    is_numpy = first.startswith("numpy") or first in ("scalar", "_reconstruct")
    for word in islice(words, _MOST_WORDS * is_numpy):
        if isinstance(word, str) and _NUMERIC_TYPE.fullmatch(word):
            kind = f"<{word}"
        elif isinstance(word, bytes) and kind and len(word) > 1:
            found += np.frombuffer(word, kind).astype(float).tolist()
            if len(found) >= count:
                break
    return found[:count]
