"""Take the settings along to another import of the same recording, as far as they apply."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from neuroweft.arrays import Array
from neuroweft.data.trials import Trials
from neuroweft.errors import InputError
from neuroweft.io.alignment import counterparts, event_of
from neuroweft.io.selection.applying import select, shape
from neuroweft.io.selection.computed import digest_task
from neuroweft.io.selection.editing import renumbered
from neuroweft.io.selection.rules import by_number
from neuroweft.io.selection.settings import Selection
from neuroweft.io.settings import ImportSettings
from neuroweft.project.saving import Project
from neuroweft.recipe import Recipe
from neuroweft.tasks import Progress, Task
from neuroweft.wording import counted
from neuroweft_app.offered import offered_analysis
from neuroweft_app.stale import without_stale
from neuroweft_app.starting_recipe import starting_recipe

_Piece = tuple[str, Any]
"""A field of a selection, and its value or one item of it."""


@dataclass(frozen=True)
class Carried:
    """``dropped`` has a sentence for each setting that was left behind."""

    trials: Trials
    recipe: Recipe
    dropped: tuple[str, ...] = ()

    @property
    def notice(self) -> str:
        return " ".join(["Some settings do not fit these trials, and were dropped.", *self.dropped])


def carried_task(project: Project, trials: Trials, data: ImportSettings) -> Task[Carried]:
    yield Progress(0.0)
    old, recipe = project.trials, project.recipe
    assert old is not None
    places = counterparts(old, trials, same_event=event_of(data) == event_of(recipe.data))
    selection, dropped = _renumbered(recipe.selection, old, trials, places)
    selection, selected, unfit = yield from _fitting(selection, trials)
    decoding, undecoded = without_stale(recipe.decoding, selected, recipe.decoding.label)
    for_each, ungrouped = without_stale(recipe.for_each, selected, None)
    dropped += [*unfit, *undecoded, *ungrouped]
    analysis, options = recipe.analysis, recipe.options
    if decoding.label is None:
        start = starting_recipe(selected)
        if recipe.decoding.label or start.decoding.label:
            decoding = decoding.changed(label=start.decoding.label)
            if analysis in ("decode", "fit") or not decoding.label:
                analysis, options = start.analysis, {}
    try:
        checked = offered_analysis(analysis).options.checked(options)
    except InputError:  # those of a plug-in that is not installed
        pass
    else:
        checked, gone = without_stale(checked, selected, decoding.label)
        options = checked.to_plain() if gone else options
        dropped += gone
    recipe = recipe.changed(
        analysis=analysis,
        data=data,
        selection=selection,
        decoding=decoding,
        for_each={name: getattr(for_each, name) for name in for_each.applicable(selected)},
        options=options,
    )
    return Carried(trials, recipe, tuple(dropped))


def _renumbered(
    selection: Selection, old: Trials, new: Trials, places: Array
) -> tuple[Selection, list[str]]:
    """What is chosen by number stays with its trial or channel, which may have moved."""
    changes: dict[str, Any] = {}
    by_hand = [selection.trial_numbers, selection.rejected_trials]
    by_hand += [edit.trials for edit in selection.trial_edits]
    lost = np.zeros(len(old), bool)
    try:
        for ranges in filter(None, by_hand):
            lost |= by_number(ranges, len(old), "trials") & (places < 0)
        selection = renumbered(selection, places)
        if selection.channel_numbers and list(old.channels) != list(new.channels):
            kept = by_number(selection.channel_numbers, len(old.channels), "channels")
            wanted = selection.channel_names or old.channels
            names = [name for name in np.array(old.channels)[kept].tolist() if name in wanted]
            changes |= {"channel_numbers": "", "channel_names": names}
    except InputError as error:  # it did not fit the old trials either
        return Selection(), [f"The selection: {error}"]
    which = counted(int(lost.sum()), "trial")
    dropped = [f"What was chosen by hand for {which} with no counterpart here."] * bool(lost.any())
    return selection.changed(**changes), dropped


def _fitting(selection: Selection, trials: Trials) -> Task[tuple[Selection, Trials, list[str]]]:
    """As much of a selection as applies, what it selects, and words for the rest."""
    rules = *selection.trials, *selection.channels
    digest = (yield from digest_task(trials)) if any(rule.computed for rule in rules) else None
    pieces = list(_pieces(selection))

    def made(indices: set[int]) -> Selection:
        return _joined([pieces[index] for index in sorted(indices)])

    def fits(indices: set[int]) -> bool:
        try:
            shape(trials, made(indices), digest)
        except InputError:
            return False
        return True

    every = set(range(len(pieces)))
    kept, before = every if fits(every) else set(), None
    while kept != before:  # one piece may need a column that a later one makes
        before = kept
        for index in sorted(every - kept):
            yield Progress(0.0)
            kept = kept | {index} if fits(kept | {index}) else kept
    fitting = made(kept)
    return (
        fitting,
        select(trials, fitting, shape(trials, fitting, digest)),
        made(every - kept).in_words(),
    )


def _pieces(selection: Selection) -> Iterator[_Piece]:
    for name, value in selection:
        if isinstance(value, dict):
            yield from ((name, {key: item}) for key, item in value.items())
        elif isinstance(value, tuple):
            yield from ((name, (item,)) for item in value)
        elif value:
            yield name, value


def _joined(pieces: list[_Piece]) -> Selection:
    values = dict(Selection())
    for name, piece in pieces:
        values[name] = values[name] | piece if isinstance(piece, dict) else values[name] + piece
    return Selection.checked(values)
