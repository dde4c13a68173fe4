"""One recipe over many files. A bad file is reported, and an interrupted study resumes."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from neuroweft.errors import InputError
from neuroweft.export.folder import PROJECT, check_free, own_run
from neuroweft.export.numbers import csv_task
from neuroweft.files import SET_ASIDE, distinct, file_name
from neuroweft.project.provenance import spelled_out
from neuroweft.project.saving import open_task, record_run
from neuroweft.recipe import Recipe
from neuroweft.study.destination import Destination
from neuroweft.study.members import Member, member_of
from neuroweft.study.one_file import file_task, recheck_task
from neuroweft.study.remote import remote_task
from neuroweft.study.summary import Study
from neuroweft.tasks import Progress, Task, finish, portion

TABLE = "summary.csv"
_CURE = "Choose another folder, or replace them (--overwrite)."


def run_study(
    recipe: Recipe,
    files: Sequence[str | Path],
    folder: str | Path,
    *,
    scheduler: str | None = None,
    overwrite: bool = False,
) -> Study:
    """Analyse each file on its own into a subfolder of ``folder``, and summarise them all there.

    Files that are already done with this recipe are kept. Results of another recipe or of a file
    that has changed since, and files that the study did not write, give way only with
    ``overwrite``. Runs that were saved into its projects stay. ``scheduler`` is the address of a
    dask.distributed cluster.

    >>> import neuroweft as nw
    >>> from neuroweft.simulate import simulate
    >>> trials = simulate("emg", shape=(60, 8, 10)).trials
    >>> recipe = nw.Recipe(analysis="fit", model={"kind": "pca", "n_modules": 2})
    >>> import numpy as np
    >>> np.save("ann.npy", trials.data[:30])
    >>> np.save("bob.npy", trials.data[30:])
    >>> study = nw.run_study(recipe, ["ann.npy", "bob.npy"], "study")
    >>> study.findings().summary["n_files"], study.problems
    (2, {})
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
    whole = Destination(Path(folder).resolve(), recipe, (TABLE,))
    jobs = _jobs(recipe, whole.folder)
    if len(jobs) > 1 and recipe.selection != recipe.selection.for_other_trials():
        raise InputError(
            "Trials were rejected or edited by hand, which holds for one recording only. Remove "
            "those steps from the selection, or use a filter, which applies to every file."
        )
    recordings = set(map(Path, recipe.data.files))
    for destination in (whole, *jobs.values()):
        if sources := {destination.folder, *destination.folder.parents} & recordings:
            raise InputError(
                f"The results would land among the recordings in {sources.pop()}. "
                "Choose another folder for them."
            )
    check_free(whole.folder, overwrite=True)
    done = {name: job for name, job in jobs.items() if job.is_done()}
    if not overwrite:
        _check_unclaimed([whole, *(job for name, job in jobs.items() if name not in done)])
    kept = yield from portion(_kept_task(done, scheduler, overwrite=overwrite), 0.0, 0.0)
    outcomes = yield from portion(_outcomes_task(jobs, kept, scheduler), 0.0, 0.95)
    study = Study(outcomes)
    if not study.members:
        name, problem = next(iter(outcomes.items()))
        raise InputError(f"No file could be analysed. {name}: {problem}")
    findings = study.findings()
    table = yield from portion(csv_task(findings.tables["files"]), 0.95, 0.95)
    run = record_run(f"Study of {len(jobs)} files", recipe, findings, None, "study")
    yield from portion(whole.write_task(run, "", {TABLE: table}), 0.95, 1.0)
    return study


def _jobs(recipe: Recipe, folder: Path) -> dict[str, Destination]:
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
        name: Destination(
            folder / place, recipe.changed(data=recipe.data.changed(files=(str(path),)))
        )
        for name, path, place in zip(names, paths, places, strict=True)
    }


def _check_unclaimed(destinations: Sequence[Destination]) -> None:
    for destination in destinations:
        if objection := destination.objection():
            raise InputError(
                f"{destination.folder} holds {objection}. {_CURE} Files that may be yours are then "
                f"moved to the folder “{SET_ASIDE}”, and your runs are kept."
            )


def _kept_task(
    done: Mapping[str, Destination], scheduler: str | None, *, overwrite: bool
) -> Task[dict[str, Member]]:
    """The earlier results that still hold. A damaged one is made again."""
    changes = (yield from remote_task(recheck_task, done, scheduler)) if scheduler and done else {}
    kept = {}
    for name, job in done.items():
        message = f"Checking {name}"
        if name not in changes:
            changes[name] = yield from portion(recheck_task(name, job), 0.0, 0.0, message)
        if not changes[name]:
            outcome = yield from portion(_member_task(name, job), 0.0, 0.0, message)
            if isinstance(outcome, Member):
                kept[name] = outcome
            elif not overwrite:
                _check_unclaimed([job])
        elif not overwrite:
            raise InputError(
                f"{job.folder} holds results of a file that has since changed. "
                f"{changes[name]} {_CURE}"
            )
    return kept


def _outcomes_task(
    jobs: Mapping[str, Destination], kept: Mapping[str, Member], scheduler: str | None
) -> Task[dict[str, Member | str]]:
    """Every result is read back from its folder, so resuming cannot change a number."""
    outcomes: dict[str, Member | str] = dict(kept)
    waiting = {name: job for name, job in jobs.items() if name not in kept}
    problems = (
        (yield from remote_task(file_task, waiting, scheduler)) if scheduler and waiting else {}
    )
    for number, (name, job) in enumerate(waiting.items()):
        start, end = (
            (1.0, 1.0) if scheduler else (number / len(waiting), (number + 1) / len(waiting))
        )
        message = f"File {len(outcomes) + 1}/{len(jobs)}: {name}"
        if name not in problems:
            problems[name] = yield from portion(
                file_task(name, job), start, end, message, live=False
            )
        outcomes[name] = problems[name] or (
            yield from portion(_member_task(name, job), end, end, message)
        )
        yield Progress(end, message, Study(dict(outcomes)).findings)
    return {name: outcomes[name] for name in jobs}


def _member_task(name: str, destination: Destination) -> Task[Member | str]:
    try:
        project = yield from open_task(destination.folder / PROJECT)
    except InputError as error:
        return str(error)
    if (run := own_run(project, destination.folder)) is None or not (trials := run.analysed):
        return f"Its run is no longer in {PROJECT}."
    return member_of(name, trials, run.findings)
