"""The way from each format of project to the next, one record at a time.

A field that is added with a default needs no migration. Anything else that changes a tag, a field
or a recipe's setting needs a step here, which raises the format's version.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

Fields: TypeAlias = dict[str, Any]
Migration: TypeAlias = Callable[[str, Fields], tuple[str, Fields]]
"""From a record's tag and fields to the next format's. Records within it are already current.

A "recipe" has its sections as dictionaries, and a "run" has the fields of ``Run``.
"""


def _from_class_names(tag: str, fields: Fields) -> tuple[str, Fields]:
    return tag.lower(), dict(fields["dict"]) if tag == "Recipe" else fields


MIGRATIONS: list[Migration] = [_from_class_names]
FORMAT_VERSION = len(MIGRATIONS) + 1


def migrated(tag: str, fields: Fields, version: int) -> tuple[str, Fields]:
    for step in MIGRATIONS[version - 1 :]:
        tag, fields = step(tag, fields)
    return tag, fields
