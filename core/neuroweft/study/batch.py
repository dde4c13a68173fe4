"""One recipe over many files. A bad file is reported, and an interrupted study resumes."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from neuroweft.errors import InputError
from neuroweft.output.files import distinct, file_name
from neuroweft.output.folder import PROJECT, check_free, earlier_results
from neuroweft.output.numbers import csv_task
from neuroweft.output.project import open_task, record_run
from neuroweft.output.provenance import spelled_out
from neuroweft.recipe import Recipe
from neuroweft.study.members import Member, member_of
from neuroweft.study.one_file import Destination, file_task, stamp_of
from neuroweft.study.remote import remote_task
from neuroweft.study.summary import Study
from neuroweft.tasks import Progress, Task, finish, portion

TABLE = "summary.csv"


def run_study(
    recipe: Recipe,
    files: Sequence[str | Path],
    folder: str | Path,
    *,
    scheduler: str | None = None,
    overwrite: bool = False,
) -> Study:
    """Analyse each file on its own into a subfolder of ``folder``, and summarise them all there.

    Files that are already done with this recipe are kept. Results of another recipe, or of a file
    that has changed since, are replaced only with ``overwrite``. ``scheduler`` is the address of
    a dask.distributed cluster.
    """
    return finish(batch_task(recipe, files, folder, scheduler=scheduler, overwrite=overwrite))


def batch_task(
    recipe: Recipe,
    files: Sequence[str | Path],
    folder: str | Path,
    *,
    scheduler: str | None = None,
    overwrite: bool = False,
) -> Task[Study]:
    recipe = spelled_out(recipe.changed(data=recipe.data.changed(files=tuple(map(str, files)))))
    whole = Destination(Path(folder).resolve(), stamp_of(recipe))
    jobs = _jobs(recipe, whole.folder)
    recordings = set(map(Path, recipe.data.files))
    for destination in (whole, *(destination for _, destination in jobs.values())):
        if not (overwrite or destination.is_ours()) and earlier_results(destination.folder):
            raise InputError(
                f"{destination.folder} holds results of other settings, another release or a file "
                "that has since changed. Choose another folder, or replace them (--overwrite)."
            )
        if sources := {destination.folder, *destination.folder.parents} & recordings:
            raise InputError(
                f"The results would land among the recordings in {sources.pop()}. "
                "Choose another folder for them."
            )
    check_free(whole.folder, overwrite=True)
    outcomes = yield from portion(_outcomes_task(jobs, scheduler), 0.0, 0.95)
    study = Study(outcomes)
    if not study.members:
        name, problem = next(iter(outcomes.items()))
        raise InputError(f"No file could be analysed. {name}: {problem}")
    findings = study.findings()
    yield from portion(csv_task(findings.tables["files"], whole.folder / TABLE), 0.95, 0.95)
    run = record_run(f"Study of {len(jobs)} files", recipe, findings, None, "study")
    yield from portion(whole.write_task(run), 0.95, 1.0)
    return study


def _jobs(recipe: Recipe, folder: Path) -> dict[str, tuple[Recipe, Destination]]:
    """Each file goes by its own name; where names repeat, by as much of its path as differs."""
    paths = list(dict.fromkeys(map(Path, recipe.data.files)))
    if not paths:
        raise InputError("A study needs files. Name one for each subject or session.")
    names = [path.name for path in paths]
    if len(set(names)) < len(names):
        levels = zip(*(path.parts for path in paths), strict=False)
        shared = [*(len(set(level)) == 1 for level in levels), False].index(False)
        names = ["/".join(path.parts[min(shared, len(path.parts) - 1) :]) for path in paths]
    places = distinct(file_name(name) for name in names)
    return {
        name: (
            recipe.changed(data=recipe.data.changed(files=(str(path),))),
            Destination(folder / place, stamp_of(recipe, path)),
        )
        for name, path, place in zip(names, paths, places, strict=True)
    }


def _outcomes_task(
    jobs: Mapping[str, tuple[Recipe, Destination]], scheduler: str | None
) -> Task[dict[str, Member | str]]:
    """Every result is read back from its folder, so resuming cannot change a number."""
    outcomes: dict[str, Member | str] = {}
    for name, (_, destination) in jobs.items():
        if destination.is_done():
            outcome = yield from portion(_member_task(name, destination), 0.0, 0.0, "Resuming")
            if isinstance(outcome, Member):  # a damaged one is made again
                outcomes[name] = outcome
    waiting = {name: job for name, job in jobs.items() if name not in outcomes}
    problems = (yield from remote_task(waiting, scheduler)) if scheduler and waiting else {}
    for number, (name, job) in enumerate(waiting.items()):
        start, end = (
            (1.0, 1.0) if scheduler else (number / len(waiting), (number + 1) / len(waiting))
        )
        message = f"File {len(outcomes) + 1}/{len(jobs)}: {name}"
        if name not in problems:
            problems[name] = yield from portion(
                file_task(name, *job), start, end, message, live=False
            )
        outcomes[name] = problems[name] or (
            yield from portion(_member_task(name, job[1]), end, end, message)
        )
        yield Progress(end, message, Study(dict(outcomes)).findings)
    return {name: outcomes[name] for name in jobs}


def _member_task(name: str, destination: Destination) -> Task[Member | str]:
    try:
        project = yield from open_task(destination.folder / PROJECT)
    except InputError as error:
        return str(error)
    if not project.runs or (trials := project.runs[0].trials) is None:
        return f"Its run is no longer in {PROJECT}."
    return member_of(name, trials, project.runs[0].findings)
