"""Give each recording its edits of events, and account for every edit afterwards."""

from collections.abc import Sequence
from pathlib import Path

from neuroweft.errors import InputError
from neuroweft.io.choices import Choices
from neuroweft.io.fields.event_edit import EventEdit
from neuroweft.io.mapping.edited_events import Editor
from neuroweft.io.mapping.recordings import Part
from neuroweft.io.prepare.cut_choice import Cut
from neuroweft.io.readers.recording import Continuous

_MOST_NAMED = 20


def editor_of(part: Part, choices: Choices) -> Editor:
    edits = [edit for edit in choices.settings.event_edits if _is_for(edit, part)]
    if isinstance(signal := part.recording, Continuous):
        return Editor(edits, signal.start, signal.rate or 1.0)
    return Editor(edits)


def _is_for(edit: EventEdit, part: Part) -> bool:
    return edit.entry == part.entry and Path(edit.file).resolve() == part.path.resolve()


def settle_edits(plans: Sequence[tuple[Part, Cut | None]], choices: Choices) -> None:
    """Note the edits that were made, and offer just those.

    A recipe may be used on other files, for which edits of its own are not meant.
    """
    if not (given := choices.settings.event_edits):
        return
    made: dict[int, str] = {}
    for part, plan in plans:
        editor = plan.timeline.editor if plan else Editor()
        unit = "s" if getattr(part.recording, "rate", 1) else "samples"
        where = f" in {part.path.name} {part.entry}".rstrip() * (len(plans) > 1)
        made |= {
            id(editor.edits[i]): editor.edits[i].in_words(unit) + where for i in editor.applied
        }
    paths = {part.path.resolve() for part, _ in plans}
    idle = [edit for edit in given if id(edit) not in made]
    failed = [e for e in idle if Path(e.file).resolve() in paths or not Path(e.file).exists()]
    if failed and not choices.suggesting:
        raise InputError(
            f"An edit says that in {failed[0].file}, {failed[0].in_words()}, but no such event"
            " bounds a trial of these files. Correct it or remove it from “event_edits”."
        )
    notes = choices.notes
    notes.count(
        "Edits of events that this import does not have were dropped ({} in all).", len(idle)
    )
    kept = tuple(edit for edit in given if id(edit) in made)
    choices.show("event_edits", kept)
    if kept:
        named = "; ".join(made[id(edit)] for edit in kept[:_MOST_NAMED])
        rest = f"; the recipe lists {len(kept) - _MOST_NAMED:,} more" * (len(kept) > _MOST_NAMED)
        notes.add(f"Events were edited by hand: {named}{rest}.")
