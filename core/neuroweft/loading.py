"""Trials from recordings, or from a project that holds some."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeAlias

from neuroweft.data.trials import Trials
from neuroweft.errors import InputError
from neuroweft.io.choices import Choices
from neuroweft.io.importing import Imported, trials_task
from neuroweft.io.mapping.recordings import Cache
from neuroweft.io.settings import ImportSettings
from neuroweft.project.saving import SUFFIX, open_task
from neuroweft.tasks import Task, finish

PathLike: TypeAlias = str | os.PathLike[str]


def load(files: PathLike | Sequence[PathLike], **choices: Any) -> Trials:
    """Read a file, a folder or several files as trials.

    Nothing is filtered, scaled or dropped unless asked for. ``choices`` are the fields of
    ``ImportSettings``, such as ``sampling_rate``, ``time_unit``, ``window``, ``bin_width``,
    ``events`` and ``preset``. What was guessed or found is in the result's ``notes``.
    """
    return finish(load_task(ImportSettings.checked({"files": files, **choices}))).trials


def load_task(settings: ImportSettings) -> Task[Imported]:
    return import_task(Choices(settings.located_from(Path.cwd())), {})


def import_task(choices: Choices, cache: Cache) -> Task[Imported]:
    files = choices.settings.files
    if len(files) == 1 and files[0].lower().endswith(SUFFIX):
        return _from_project(choices.settings)
    return trials_task(choices, cache)


def _from_project(settings: ImportSettings) -> Task[Imported]:
    path = Path(settings.files[0])
    trials = (yield from open_task(path)).trials
    if trials is None:
        raise InputError(f"{path.name} was saved without its data. Import the recording instead.")
    return Imported(trials, settings)
