"""The tags and fields of the current format. ``python -m`` this module to keep them."""

import inspect
import json

from neuroweft.project.migrations import FORMAT_VERSION
from neuroweft.project.records import RECORDS
from neuroweft.project.saving import Run
from tests.core.project.make_kept_project import KEPT


def signatures():
    """A recipe's settings are not among them: the kept projects hold every one."""
    kinds = {**RECORDS, "run": Run}
    return {tag: inspect.signature(kind) for tag, kind in kinds.items() if tag != "recipe"}


if __name__ == "__main__":
    lines = (f'  "{tag}": {json.dumps([*each.parameters])}' for tag, each in signatures().items())
    text = "{\n" + ",\n".join(lines) + "\n}\n"
    (KEPT / f"format-{FORMAT_VERSION}.fields.json").write_text(text, encoding="utf-8")
