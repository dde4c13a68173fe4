"""Settle each way's role: the user's, a guess with its evidence, or else a question."""

import math
from collections.abc import Mapping, Sequence
from itertools import permutations

from neuroweft.errors import InputError
from neuroweft.io.choices import Choices
from neuroweft.io.mapping.arrays.clues import UNTIMED, Clue, said_by
from neuroweft.io.mapping.arrays.guessing import Guesser, kind_of
from neuroweft.io.mapping.arrays.profiles import spike_axis
from neuroweft.io.mapping.arrays.ways import Layout, Way, sizes_in
from neuroweft.io.mapping.names import are_words
from neuroweft.io.roles import CHANNEL, EVENTS, IGNORE, LABEL, RECORDING, SPIKE_TIMES, TIME, TRIAL
from neuroweft.wording import listed

_AXIS_ROLES = (TRIAL, CHANNEL, TIME, SPIKE_TIMES, LABEL, IGNORE)
_OUTER_ROLES = (TRIAL, CHANNEL, TIME, LABEL, RECORDING, IGNORE)
_SIGNALS = ("emg", "eeg", "lfp", "ecog")
_MOST_SPLITS = 4


def with_splits(layout: Layout, clues: Sequence[Clue], choices: Choices) -> Layout:
    """Split the ways that the user says to, and ask about one that holds trial after trial."""
    settings, lengths = choices.settings, {way.length for way in layout.ways}
    spare = [clue for clue in clues if clue.length not in lengths]
    frames = [clue for clue in spare if clue.role == TIME and clue.counted]
    if not any(clue.role in (EVENTS, TIME) for clue in clues):
        frames += [clue for clue in spare if clue.role == UNTIMED]
    uncut = settings.axes == settings.cut == settings.events == "auto" and not settings.table_file
    uncut = uncut and settings.piece_length == 1 and settings.marker_column == "auto"
    for way in layout.ways:
        if sizes := sizes_in(settings.roles.get(way.key, "")):
            _offer(way, " × ".join(map(str, sizes)), clues, choices)
        elif frames and uncut and way.key not in settings.roles and len(layout.ways) == 2:
            guess = _into_trials(way, frames[0], clues, longest=way.length == max(lengths))
            if guess:
                doubt = f"{frames[0].sentence} Does “{way.key}” hold trial after trial?"
                sizes = sizes_in(_offer(way, guess, clues, choices, doubt=doubt))
        if sizes:
            return with_splits(layout.split(way, sizes), clues, choices)
    return layout


def _into_trials(way: Way, clue: Clue, clues: Sequence[Clue], *, longest: bool) -> str:
    """The split that fits a trial's stated length, or the number of labels."""
    if clue.role == TIME:
        return next((each for each in _splits(way, clues) if sizes_in(each)[-1] == clue.length), "")
    samples, left = divmod(way.length, clue.length)
    return f"{clue.length} × {samples}" * (longest and samples >= 10 and not (left or way.ragged))


def recording_ways(
    layout: Layout, choices: Choices, *, own_labels: str, own_events: str, shared_labels: str
) -> list[Way]:
    """The ways along which lie separate recordings. The rest are names of vectors, if any."""
    found = []
    for way in layout.outer:
        clue, evidence, doubt = said_by(way), "", ""
        if clue and clue.role == RECORDING and len(layout.ways) > 2:
            evidence = clue.sentence
        elif clue and clue.role == CHANNEL and own_labels:
            evidence = f"Each has its own “{own_labels}”, so they were recorded separately."
        elif own_labels and len(layout.axes) > 2:
            evidence = f"Each has its own trials, with their “{own_labels}”."
        elif len(way.levels) and len(layout.axes) > 1 and (not clue or clue.role == LABEL):
            if not clue and _could_be_channels(way, layout):
                doubt = (
                    f"Is each of {listed(way.levels, most=4)} a recording, with channels of its"
                    " own? If it is one channel, with a row or column per trial, give"
                    f" “{way.key}” the role “channel”."
                )
            elif not clue and shared_labels and len(layout.axes) == 3 and len(layout.outer) == 1:
                doubt = (
                    f"{listed(way.levels, most=4)} share “{shared_labels}”. Are they separate"
                    f" recordings? If they are channels of the same trials, give “{way.key}” and"
                    " the axis of channels the role “channel”."
                )
            evidence = "Each variable is a recording of its own." * (not doubt)
        elif own_events and len(layout.axes) == 2 and not (clue and clue.role == TRIAL):
            doubt = (
                f"Is each step of “{way.key}” a long recording, which its own “{own_events}” cuts"
                " into trials? If it is one trial, give it the role “trial”."
            )
        if choices.settings.roles.get(way.key, (evidence or doubt) and RECORDING) == RECORDING:
            _offer(way, RECORDING, (), choices, evidence=evidence, doubt=doubt)
            found.append(way)
    return found


def _could_be_channels(way: Way, layout: Layout) -> bool:
    """Matrices of one size under plain words may be a muscle each, as well as a task each."""
    plain = len(layout.axes) == 2 and not any(len(axis.levels) for axis in layout.axes)
    even = not any(axis.ragged for axis in layout.axes)
    numbered = way.word.lower().strip(" _") in _SIGNALS  # as in emg1, emg2
    return plain and even and (are_words(way.levels) or numbered) and way is layout.outer[-1]


def confirm_order(paths: Sequence[str], ways: Sequence[Way], choices: Choices) -> None:
    """A list of labels can run through a grid of trials by its rows, or by its columns."""
    depths = [way.depth for way in ways if "." not in way.key and not len(way.levels)]
    if len(set(depths)) < len(depths):
        for path in paths:
            doubt = (
                f"Does “{path}” follow the trials with “{ways[-1].key}” changing fastest? If not,"
                " give it the role “ignore”, and make labels of the indices or axes."
            )
            choices.role(path, LABEL, (LABEL, IGNORE), doubt=doubt)


def roles_of(layout: Layout, clues: Sequence[Clue], choices: Choices) -> dict[Way, str]:
    """The user's role for each way, or the one that is proposed."""
    given = _given(layout, choices)
    guesser = Guesser(layout, clues, given)
    proposed, evidence = guesser.proposal()
    open_ways = [way for way in layout.ways if not evidence.get(way) and way not in given]
    earlier = {way: offer for way in layout.ways if (offer := choices.roles.get(way.key))}
    if open_ways and not choices.suggesting and not earlier:
        raise InputError(_question(layout, proposed, open_ways))
    for way, offer in earlier.items():
        if (
            guesser.stated
            and way not in open_ways
            and kind_of(offer.value) != kind_of(proposed[way])
        ):
            raise InputError(f"Its “{way.key}” runs over something else. {evidence[way]}")
    if not (guesser.stated or earlier or len(given) == len(layout.ways)):
        read = (f"{way.length:,} ({proposed[way]})" for way in layout.ways)
        choices.notes.add(f"The data was read as {' × '.join(read)}.")
    choices.entangled.update(way.key for way in layout.ways if open_ways)
    doubt = "The file does not say what this runs over."
    return {
        way: _offer(
            way,
            proposed[way],
            clues,
            choices,
            evidence="" if way in given else evidence.get(way, ""),
            doubt=doubt * (way in open_ways),
        )
        for way in layout.ways
    }


def _question(layout: Layout, proposed: Mapping[Way, str], open_ways: Sequence[Way]) -> str:
    size = " × ".join(f"{way.length:,}" for way in layout.ways)
    example = ", ".join(f"{way.key}={proposed[way]}" for way in open_ways)
    return (
        f"The file does not say what {listed(way.key for way in open_ways)} of “{layout.names[0]}”"
        f" ({size}) run{'s' * (len(open_ways) == 1)} over. Set “roles”, such as {example}"
        + (", or “axes”." if not any(way.outer for way in open_ways) else ".")
    )


def _offer(way: Way, guess: str, clues: Sequence[Clue], choices: Choices, **reason: str) -> str:
    options = [*(_OUTER_ROLES if way.outer else _AXIS_ROLES), *_splits(way, clues)]
    return choices.role(way.key, guess, options, about=str(way), **reason)


def _splits(way: Way, clues: Sequence[Clue]) -> list[str]:
    """The ways in which the lengths that the file mentions multiply to this one."""
    mentioned = {clue.length: clue.role for clue in clues if 1 < clue.length < way.length}
    lengths = [length for length in mentioned if way.length % length == 0][:8]
    found: dict[str, None] = {}
    for sizes in [*permutations(lengths, 2), *permutations(lengths, 1)]:
        rest, left = divmod(way.length, math.prod(sizes))
        if not left and not way.ragged and all(mentioned[size] != TIME for size in sizes[:-1]):
            found[" × ".join(map(str, [rest] * (rest > 1) + [*sizes]))] = None
    return list(found)[:_MOST_SPLITS]


def _given(layout: Layout, choices: Choices) -> dict[Way, str]:
    """``axes`` is short for the roles of the last ways."""
    said = choices.settings.roles
    given = {way: said[way.key] for way in layout.ways if way.key in said}
    if (axes := choices.settings.axes) == "auto":
        return given
    choices.show("axes", axes)
    spikes = None if TIME in axes else spike_axis(layout)
    ways = [way for way in layout.ways if way is not spikes]
    if len(axes) == len(ways) + 1 == 3 and layout.axes[0].ragged:
        raise InputError("Each cell holds one vector, so “axes” do not fit. Set “roles” instead.")
    if not len(layout.axes) - bool(spikes) <= len(axes) <= len(ways) or len({*axes}) < len(axes):
        size = " × ".join(str(way.length) for way in ways)
        raise InputError(
            f"The axes {', '.join(axes)} do not fit data of size {size}. Name each of its axes"
            " once."
        )
    for way, role in zip(ways[-len(axes) :], axes, strict=True):
        if given.setdefault(way, role) != role:
            raise InputError(f"“axes” and “roles” disagree about “{way.key}”. Remove one.")
    return given
