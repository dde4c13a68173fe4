"""Name the data in the files that the import did not use."""

from collections.abc import Container
from dataclasses import replace

from neuroweft.io.choices import Choices
from neuroweft.io.roles import EVENTS, LABEL, MARKER
from neuroweft.wording import listed


def note_unused(choices: Choices, columns: Container[str]) -> None:
    """Call this once the recordings are cut, since cutting takes what it needs of the rest.

    ``columns`` are those of the trials.
    """
    cutting = "events", "phases", "marker_column"
    offers = [choices.offers[name].value for name in cutting if name in choices.offers]
    used = [
        name for value in offers for name in ([value] if isinstance(value, str) else value or ())
    ]
    tables = {
        table
        for item, table in choices.spare.items()
        if any(_names(item, name.partition(":")[0]) for name in used)
        or item.rpartition("/")[2] in columns
    }
    unused: dict[str, None] = {}
    for item, table in choices.spare.items():
        if item.rpartition("/")[2] == "vectors" and not table[1]:
            continue  # which only stands for other items
        if table not in tables:
            numbered = item.rpartition("/")[2].isdigit()  # a column of a matrix
            unused[table[0] if numbered else item] = None
        else:
            role = EVENTS if any(_names(item, name) for name in used) else LABEL
            role = MARKER if _names(item, str(choices.settings.marker_column)) else role
            choices.roles[item] = replace(choices.roles[item], value=role)
    if unused:
        choices.notes.add(f"The file also holds {listed(unused, most=6)}, not used here.")


def _names(item: str, event: str) -> bool:
    return item in (event, event.rpartition("/")[0]) or item.endswith(f"/{event}")
