"""Whatever a user may hand to an export, as a run."""

from typing import TypeAlias

from neuroweft.errors import InputError
from neuroweft.figures.spec import Figure
from neuroweft.findings import Findings, Result
from neuroweft.project.saving import Run, record_run

Exportable: TypeAlias = Result | Findings | Run


def as_run(source: Exportable) -> Run:
    if isinstance(source, Run):
        return source
    if isinstance(source, Findings):
        return record_run("Result", None, source, None)
    if not isinstance(source, Result):
        raise InputError(f"Export a result, its findings or a run, not a {type(source).__name__}.")
    return record_run("Result", source.recipe, source.findings(), source.given)


def shown_figures(source: Exportable) -> list[Figure]:
    return list(as_run(source).findings.shown)
