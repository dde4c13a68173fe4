"""Save a project that another window or program may have saved meanwhile."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias
from zipfile import BadZipFile, ZipFile

from neuroweft.data.trials import Trials
from neuroweft.errors import InputError
from neuroweft.project.fingerprint import fingerprint_task
from neuroweft.project.saving import Project, Run, open_task, save_task
from neuroweft.tasks import Task

Revision: TypeAlias = tuple[int, ...]
"""What a project's file held at one moment. It is empty where there was no file."""


class SavedElsewhereError(InputError):
    """The file is no longer the revision that a save was to replace."""


def revision_of(path: Path) -> Revision:
    """The archive's own checksums: quick at any size, and blind to a mere change of date."""
    try:
        with ZipFile(path) as archive:
            return tuple(member.CRC for member in archive.infolist())
    except (OSError, BadZipFile, ValueError, NotImplementedError):
        return (path.stat().st_size, path.stat().st_mtime_ns) if path.is_file() else ()


def revise_task(project: Project, path: Path, known: Revision) -> Task[Revision]:
    """Save in place of the ``known`` revision, and of no other."""

    def check() -> None:
        if revision_of(path) not in (known, ()):
            raise SavedElsewhereError(
                f"Another window or program has just saved {path}, so it was left as it is. "
                "Try again."
            )

    check()
    yield from save_task(project, path, last_check=check)
    return revision_of(path)


def added_runs_task(path: Path, project: Project, seen: Sequence[Run]) -> Task[tuple[Run, ...]]:
    """The file's runs that are neither the project's nor ``seen`` before and since deleted."""
    known = [*project.runs, *seen]
    added = [
        run
        for run in (yield from open_task(path)).runs
        if not any(run.finished == each.finished and is_repeat(run, each) for each in known)
    ]
    # Equal trials become one object, or the project would hold them twice.
    first: dict[str, Trials] = {}
    shared: dict[Trials | None, Trials | None] = {None: None}
    for trials in (project.trials, *(run.trials for run in (*project.runs, *added))):
        if trials is not None and trials not in shared:
            shared[trials] = first.setdefault((yield from fingerprint_task(trials)), trials)
    return tuple(replace(run, trials=shared[run.trials]) for run in added)


def is_repeat(run: Run, other: Run) -> bool:
    same_result = run.findings.sentence == other.findings.sentence
    return same_result and (run.name, run.recipe) == (other.name, other.recipe)
