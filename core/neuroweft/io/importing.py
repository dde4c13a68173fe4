"""The one path from files to trials."""

import math
import os
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from neuroweft.arrays import Array
from neuroweft.data.trials import Trials
from neuroweft.errors import InputError
from neuroweft.figures.spec import Figure
from neuroweft.io.choices import Choices, require
from neuroweft.io.comparison import before_and_after
from neuroweft.io.mapping.cache import Cache
from neuroweft.io.mapping.labels import with_own_labels
from neuroweft.io.mapping.recordings import Part, find_parts
from neuroweft.io.mapping.second_file import with_added_labels
from neuroweft.io.prepare import finishing
from neuroweft.io.prepare.exposure import shared_durations, whole_bins
from neuroweft.io.prepare.joining import join, uniform_table
from neuroweft.io.prepare.presets import choose_preset, chosen_channels, fluorescence
from neuroweft.io.prepare.shaping import SPIKE_BIN, shape
from neuroweft.io.prepare.steps import Shaped
from neuroweft.io.readers.formats import recordings_in
from neuroweft.io.readers.recording import Continuous, Epochs, Recording, Spikes
from neuroweft.io.settings import ImportSettings
from neuroweft.tasks import Progress, Task, portion
from neuroweft.wording import listed


@dataclass(frozen=True)
class Imported:
    """``settings`` has every guess filled in. ``comparison`` shows a trial before and after."""

    trials: Trials
    settings: ImportSettings
    comparison: tuple[Figure, ...] = ()


def trials_task(choices: Choices, cache: Cache) -> Task[Imported]:
    """Import with these choices, which afterwards tell what came up, also if it failed."""
    settings = choices.settings
    second = settings.table_file or ""
    paths = recordings_in(settings.files)
    helpers = {second.replace("{name}", path.stem) for path in paths} | set(settings.mvc_files)
    paths = [path for path in paths if str(path) not in helpers] or paths
    if not paths:
        raise InputError("Name a file or a folder to import.")
    epochs, part, first = yield from portion(_joined(paths, choices, cache), 0, 0.9)
    epochs, clean, peaks = yield from portion(_adjusted(epochs, choices, cache), 0.9, 0.95)
    kept = clean & finishing.selected(epochs.table, choices)
    if not kept.any():
        raise InputError("No trial is left. Choose more trials or classes.")
    comparison: tuple[Figure, ...] = ()
    if choices.suggesting and len(epochs.channels) > len(first.epochs.channels):
        own = first.epochs  # pseudo-trials come in an order of their own
        comparison = before_and_after(part.recording, first, own, np.ones(1, bool))
    elif choices.suggesting:
        comparison = before_and_after(part.recording, first, epochs, kept)
    if not kept.all():
        epochs = replace(epochs, values=epochs.values[kept], table=epochs.table[kept])
    yield from portion(finishing.report_faults(epochs, choices.notes), 0.95, 1, "Checking")
    trials = Trials(
        epochs.values,
        epochs.times,
        epochs.channels,
        epochs.table,
        channel_table=epochs.channel_table,
        behaviour={n: s[kept, : epochs.values.shape[2]] for n, s in epochs.behaviour.items()},
        origins=epochs.origins.reindex(np.flatnonzero(kept)),
        kind=epochs.kind,
        unit=epochs.unit,
        time_unit=epochs.time_unit,
        lookahead=first.lookahead,
        notes=tuple(choices.notes),
        name=_name(paths),
        peaks=peaks[kept] if peaks is not None and np.ptp(peaks[kept], axis=0).any() else None,
    )
    return Imported(trials, choices.resolved().changed(files=paths), comparison)


def _name(paths: Sequence[Path]) -> str:
    if len(paths) == 1:
        return paths[0].name
    return f"{Path(os.path.commonpath(paths)).name} ({len(paths)} files)"


def _joined(
    paths: Sequence[Path], choices: Choices, cache: Cache
) -> Task[tuple[Epochs, Part, Shaped]]:
    """All parts' trials; and the first part as it was read, with its own trials."""
    parts = yield from portion(find_parts(paths, choices, cache), 0, 0.7)
    parts = _narrowed(parts, choices)
    _choose_spike_window(parts, choices)
    found = yield from portion(_prepared(parts, choices), 0.7, 0.9)
    done = [(part, shaped) for part, shaped in zip(parts, found, strict=True) if shaped]
    barren = [part.path.name for part, shaped in zip(parts, found, strict=True) if not shaped]
    if not done:
        raise InputError(
            "No trials were found. Check the marker or the events, or choose another way to cut."
        )
    if barren:
        names = listed(dict.fromkeys(barren), most=4)
        choices.notes.add(f"Some files gave no trials ({len(barren):,} in all: {names}).")
    done = yield from portion(_regardless_of_length(done, choices), 0.9, 0.95)
    pieces = [shaped.epochs for _, shaped in done]
    epochs = yield from portion(join([part for part, _ in done], pieces, choices), 0.95, 1)
    part, first = done[0]
    first = replace(first, lookahead=max(shaped.lookahead for _, shaped in done))
    return replace(epochs, table=uniform_table(_labelled(epochs.table, done, choices))), part, first


def _prepared(
    parts: Sequence[Part], choices: Choices, durations: Array | None = None
) -> Task[list[Shaped | None]]:
    def prepare(part: Part) -> Task[Shaped | None]:
        if not isinstance(part.recording, Spikes):
            corrected = yield from fluorescence(part.recording, part.variable, choices)
            part = replace(part, recording=corrected)
        return (yield from shape(part, choices, durations))

    found = []
    for index, part in enumerate(parts):
        share = index / len(parts), (index + 1) / len(parts)
        yield Progress(share[0], "Preparing")
        found.append((yield from portion(prepare(part), *share)))
    return found


def _regardless_of_length(
    done: Sequence[tuple[Part, Shaped]], choices: Choices
) -> Task[list[tuple[Part, Shaped]]]:
    """The shortest trial may be in any file, so all are cut before any is measured by it."""
    parts, shaped = [part for part, _ in done], [shaped for _, shaped in done]
    labelled = all(each.labelled or not part.added for part, each in done)
    if (durations := shared_durations(shaped, choices, labelled=labelled)) is not None:
        again = yield from _prepared(parts, deepcopy(choices), durations)  # its notes are made
        shaped = [each for each in again if each]
    return list(zip(parts, whole_bins(shaped, choices.notes), strict=True))


def _labelled(
    table: pd.DataFrame, done: Sequence[tuple[Part, Shaped]], choices: Choices
) -> pd.DataFrame:
    """A second file that fits no single recording may have a row for each trial of them all."""
    (part, first), second = done[0], choices.settings.table_file or ""
    shared = len({each.path for each, _ in done}) > 1 and "{name}" not in second
    if shared and first.timed_by_second and choices.pick("combine") == "trials":
        raise InputError(
            "One file of events cannot time several recordings. Give each its own, and write"
            " {name} for the recording's name, as in {name}_events.csv."
        )
    if not part.added or all(shaped.labelled for _, shaped in done):
        return table
    if (labelled := with_added_labels(table, part.added, choices.notes)) is None:
        raise InputError(
            f"{Path(second).name} has {len(part.added[0].frame):,} rows, but there are"
            f" {len(table):,} trials. Give it one row per trial."
        )
    return labelled


def _narrowed(parts: Sequence[Part], choices: Choices) -> list[Part]:
    """Each part with its kind, its own labels and only the chosen channels."""
    kind = choose_preset(parts[0].recording, parts[0].variable, choices)
    offered = dict.fromkeys(name for part in parts for name in part.recording.channels)
    if len(offered) > 1 or choices.settings.channels:
        wanted = choices.pick("channels", options=offered)
        require("channel", wanted, offered)
        if 0 < len(wanted) < len(offered):
            choices.notes.add(
                f"Of {len(offered):,} channels, {len(wanted):,} were used: {listed(wanted)}."
            )
    narrowed = []
    for part in parts:
        recording: Any = replace(
            part.recording, kind=kind, channel_table=_described(part.recording)
        )
        if not isinstance(recording, Continuous) and len(recording.table):
            others = (
                recording.values.shape[1:]
                if isinstance(recording, Epochs)
                else [len(recording.trains)]
            )
            recording = replace(
                recording, table=with_own_labels(recording.table, part.tables, others, choices)
            )
        narrowed.append(replace(part, recording=chosen_channels(recording, choices)))
    return narrowed


def _described(recording: Recording) -> pd.DataFrame:
    """A row for each channel, with its quality and unit if the file gives those apart."""
    table = recording.channel_table.reindex(range(len(recording.channels)))
    known = {"quality": recording.quality, "unit": recording.unit}
    return table.assign(**{name: v for name, v in known.items() if v and name not in table})


def _choose_spike_window(parts: Sequence[Part], choices: Choices) -> None:
    """For spike times that come in trials: whole bins that hold every spike of every file."""
    spikes = [
        r for part in parts if isinstance(r := part.recording, Spikes) and r.owners is not None
    ]
    if not spikes:
        return
    ends = np.array([np.array(each.span()) * (each.seconds or 1) for each in spikes])
    width = choices.pick("bin_width", SPIKE_BIN) or SPIKE_BIN
    first = math.floor(min(0, ends.min()) / width + 1e-6)
    last = max(first + 1, math.ceil(ends.max() / width - 1e-6))
    window = choices.pick("window", (round(first * width, 9), round(last * width, 9)))
    if window is None:
        raise InputError("Give a window: from when to when to count each trial's spikes.")
    if window[0] > ends.max() or window[1] < ends.min():
        raise InputError(
            f"The window holds no spike: they lie from {ends.min():g} to {ends.max():g} s. Check"
            " the window, which is in seconds, and the unit of the times."
        )
    if window[0] > ends.min() + 1e-9 or window[1] < ends.max() - 1e-9:
        choices.notes.add(f"Only spikes from {window[0]:g} to {window[1]:g} s were counted.")


def _adjusted(
    epochs: Epochs, choices: Choices, cache: Cache
) -> Task[tuple[Epochs, Array, Array | None]]:
    """The trials after the steps that see them all, which are free of artefacts, and any peaks."""
    epochs = finishing.equal_lengths(epochs, choices)
    yield from finishing.subtract_baseline(epochs, choices)
    clean = yield from finishing.within_limit(epochs, choices)
    scaling, peaks = finishing.scaling_wanted(epochs, choices), None
    if scaling == "peak":
        epochs, peaks = yield from finishing.scale_to_peaks(epochs, clean, choices)
    elif scaling == "mvc":
        if not (files := choices.pick("mvc_files")):
            raise InputError("Choose the files with the maximal contractions (“mvc_files”).")
        uncut = choices.resolved().changed(cut="whole", window=None, table_file=None)
        same = Choices(uncut.changed(unequal="pad", combine="trials"), suggesting=True)
        efforts, _, _ = yield from _joined(recordings_in(files), same, cache)
        epochs = yield from finishing.scale_to_contraction(epochs, efforts, choices.notes)
    return epochs, clean, peaks
