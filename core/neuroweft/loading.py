"""Trials from recordings, or from a project that holds some."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Unpack, cast

from neuroweft.data.trials import Trials
from neuroweft.errors import InputError
from neuroweft.io.choices import Choices
from neuroweft.io.fields.common import GivenNames, Pair, PathLike
from neuroweft.io.importing import Imported, trials_task
from neuroweft.io.mapping.cache import Cache
from neuroweft.io.settings import FurtherChoices, ImportSettings
from neuroweft.project.saving import SUFFIX, open_task
from neuroweft.recipe import Recipe
from neuroweft.settings import Auto
from neuroweft.tasks import Task, finish

if TYPE_CHECKING:
    from mne import BaseEpochs


def load(
    files: "PathLike | Iterable[PathLike] | BaseEpochs",
    *,
    mapping: PathLike | None = None,
    variable: str = "auto",
    labels: GivenNames = "auto",
    sampling_rate: float | Auto = "auto",
    time_unit: Literal["auto", "s", "ms", "us", "min", "samples"] = "auto",
    events: str = "auto",
    window: Pair | Auto | None = "auto",
    bin_width: float | Auto | None = "auto",
    preset: Literal["auto", "spikes", "emg", "eeg", "calcium"] | None = "auto",
    **choices: Unpack[FurtherChoices],
) -> Trials:
    """Read a file, a folder, several files, a project or MNE epochs as trials.

    Nothing is filtered, scaled or dropped unless asked for. What was guessed or found is in the
    result's ``notes``. Projects and epochs hold finished trials, and take no choices.

    Parameters
    ----------
    mapping : a saved mapping or recipe, whose choices hold unless they are given here
    variable : the variable, sheet or series with the recording
    labels : variables or columns with one value per trial
    sampling_rate : in Hz
    time_unit : of the times in the file
    events : the times that become each trial's zero
    window : the stretch of each trial to keep, in seconds
    bin_width : in seconds
    preset : apply the usual preparation of this kind of recording
    choices : the other fields of ``ImportSettings``

    Examples
    --------
    >>> import numpy as np
    >>> import neuroweft as nw
    >>> np.savez("day1.npz", data=np.random.default_rng(0).random((20, 4, 50)), side=[0, 1] * 10)
    >>> nw.load("day1.npz", sampling_rate=100, bin_width=0.05).data.shape
    (20, 4, 10)
    """
    settings = ImportSettings.checked(
        {"variable": variable, "labels": labels, "sampling_rate": sampling_rate}
        | {"time_unit": time_unit, "events": events, "window": window, "bin_width": bin_width}
        | {"preset": preset, **choices}
    )
    if mapping is not None:
        given = settings.model_dump(exclude_defaults=True)
        saved = Recipe.read(Path(mapping)).data
        settings = saved.changed(**given | {"roles": saved.roles | settings.roles})
    if hasattr(files, "get_data"):  # MNE is slow to import
        _refuse_choices(settings, "MNE epochs. Prepare them in MNE")
        return Trials(cast("BaseEpochs", files))
    settings = settings.changed(files=files)
    if _is_project(settings):
        _refuse_choices(settings, "the trials of a project. Import the recording instead")
    return finish(load_task(settings)).trials


def _refuse_choices(settings: ImportSettings, source: str) -> None:
    for name in settings.model_dump(exclude_defaults=True, exclude={"files"}):
        raise InputError(f"The setting “{name}” does not apply to {source}, or remove it.")


def _is_project(settings: ImportSettings) -> bool:
    return len(settings.files) == 1 and settings.files[0].lower().endswith(SUFFIX)


def load_task(settings: ImportSettings) -> Task[Imported]:
    return import_task(Choices(settings.located_from(Path.cwd())), {})


def import_task(choices: Choices, cache: Cache) -> Task[Imported]:
    if _is_project(choices.settings):
        return _from_project(choices.settings)
    return trials_task(choices, cache)


def _from_project(settings: ImportSettings) -> Task[Imported]:
    path = Path(settings.files[0])
    trials = (yield from open_task(path)).trials
    if trials is None:
        raise InputError(f"{path.name} was saved without its data. Import the recording instead.")
    return Imported(trials, settings)
