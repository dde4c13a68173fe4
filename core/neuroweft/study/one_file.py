"""One file of a study: its analysis, and the stamp by which a later start knows that it is done."""

import json
import logging
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import neuroweft
from neuroweft.analysis import analysis_task
from neuroweft.errors import InputError
from neuroweft.output.files import explained, write_file
from neuroweft.output.folder import SUMMARY, folder_task
from neuroweft.output.project import Run, record_run
from neuroweft.recipe import Recipe
from neuroweft.tasks import Task, portion

_STAMP = "source.json"


@dataclass(frozen=True)
class Destination:
    """A folder for results, and what identifies the settings and files that are to make them."""

    folder: Path
    stamp: Any

    def is_ours(self) -> bool:
        with suppress(OSError, ValueError):
            return json.loads((self.folder / _STAMP).read_bytes()) == self.stamp
        return False

    def is_done(self) -> bool:
        return self.is_ours() and (self.folder / SUMMARY).exists()

    def write_task(self, run: Run) -> Task[None]:
        with explained(self.folder / _STAMP):
            self.folder.mkdir(parents=True, exist_ok=True)
            (self.folder / SUMMARY).unlink(missing_ok=True)  # it must not pass for the new stamp's
        write_file(self.folder / _STAMP, json.dumps(self.stamp, indent=2))
        yield from folder_task(run, self.folder)


def stamp_of(recipe: Recipe, source: Path | None = None) -> Any:
    """Without a source it is the whole study's, to which files may be added."""
    data, inputs = recipe.data, []
    if source is not None:
        table = [data.table_file.replace("{name}", source.stem)] if data.table_file else []
        for path in [source, *map(Path, [*table, *data.mvc_files])]:
            inputs += sorted(path.rglob("[!.]*")) if path.is_dir() else [path]
    return {
        "version": neuroweft.__version__,
        "recipe": recipe.changed(data=data.changed(files=())).to_plain(),
        "files": [
            [path.name, path.stat().st_size, int(path.stat().st_mtime)]
            for path in inputs
            if path.is_file()
        ],
    }


def file_task(name: str, recipe: Recipe, destination: Destination) -> Task[str]:
    """Analyse the recipe's file. Returns what went wrong, if anything: the study must go on."""
    from neuroweft.importing.load import load_task

    try:
        imported = yield from portion(load_task(recipe.data), 0.0, 0.1)
        recipe = recipe.changed(data=imported.settings)
        result = yield from portion(analysis_task(imported.trials, recipe), 0.1, 0.9)
        run = record_run(name, recipe, result.findings(), imported.trials)
        yield from portion(destination.write_task(run), 0.9, 1.0)
    except InputError as error:
        return str(error)
    except Exception as error:
        logging.getLogger(__name__).info("%s failed", name, exc_info=True)
        return f"The analysis failed unexpectedly ({type(error).__name__}: {error})."
    return ""
