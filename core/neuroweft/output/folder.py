"""A run's output folder, as ``neuroweft run`` and each file of a study leave it."""

import json
import tempfile
from pathlib import Path

from neuroweft.errors import InputError
from neuroweft.output.files import explained, write_file
from neuroweft.output.project import Project, Run, save_task
from neuroweft.output.report import report_task
from neuroweft.output.sheets import plain
from neuroweft.tasks import Task, portion

SUMMARY, RECIPE, REPORT, PROJECT = "summary.json", "recipe.toml", "report.html", "project.neuroweft"


def earlier_results(folder: Path) -> list[str]:
    return [name for name in (SUMMARY, RECIPE, REPORT, PROJECT) if (folder / name).exists()]


def check_free(folder: str | Path, *, overwrite: bool = False) -> None:
    """Refuse, before any work, a folder that holds earlier results or cannot take new ones."""
    folder = Path(folder)
    with explained(folder / SUMMARY):
        if (earlier := earlier_results(folder)) and not overwrite:
            raise InputError(
                f"{folder} already holds {', '.join(earlier)}. "
                "Choose another folder, or add --overwrite to replace them."
            )
        nearest = next(each for each in (folder, *folder.resolve().parents) if each.exists())
        tempfile.TemporaryFile(dir=nearest).close()


def folder_task(run: Run, folder: str | Path) -> Task[None]:
    """Write the project first and the summary last, so that a summary means the rest is whole."""
    folder, recipe = Path(folder), run.recipe
    with explained(folder / SUMMARY):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / SUMMARY).unlink(missing_ok=True)
    yield from portion(save_task(Project(run.trials, recipe, (run,)), folder / PROJECT), 0.0, 0.2)
    if run.trials is not None and not recipe.data.files:
        recipe = recipe.changed(data={"files": [PROJECT]})
    write_file(folder / RECIPE, recipe.to_toml())
    yield from portion(report_task(run, folder / REPORT), 0.2, 1.0)
    findings = run.findings
    summary = {**findings.summary, "sentence": findings.sentence, "notes": findings.notes}
    summary |= {"finished": run.finished, "versions": run.versions}
    write_file(folder / SUMMARY, json.dumps(plain(summary), indent=2) + "\n")
