"""The parts of file and variable names, and what a word says of the thing that it counts."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from neuroweft.data import naming
from neuroweft.io import roles
from neuroweft.io.mapping.clocks import words
from neuroweft.io.readers.channel_types import SCALP_SITE

_SAYING = {
    roles.CHANNEL: {
        *("channel", "chan", "ch", "unit", "neuron", "cell", "cluster", "muscle", "electrode"),
        *("roi", "tetrode", "sensor"),
    },
    roles.TRIAL: {"trial", "epoch", "cycle", "rep", "repeat", "repetition", "sweep", "stride"},
    roles.LABEL: {"condition", "cond", "stimulus", "stimuli", "stim", "class", "direction"},
    roles.TIME: {"time", "bin", "sample", "frame", "timepoint", "pnts"},
}
_PIECES = re.compile(r"\d+|[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*")
_HUMPS = re.compile(r"(?<=[^\W_A-Z])(?=[A-Z])")


def role_said(name: str) -> str | None:
    """What "sNeuron", "n_trials" or "subject 3" counts."""
    said = " ".join(word for word in words(name) if len(word) > 1)
    found = (role for role, kinds in _SAYING.items() if naming.is_a(said, kinds))
    return next(found, roles.RECORDING if naming.role_of(said) else None)


def are_electrodes(names: Iterable[str]) -> bool:
    """ "C3" and "C4" are, but "P1" and "P2" are more often people, and "T1" a trial."""
    found = [SCALP_SITE.fullmatch(name) for name in names]
    if not all(found):
        return False
    sites, places = ({each[group].lower() for each in found if each} for group in (1, 2))
    return "z" in places or places == {"3", "4"} or (len(sites) > 1 and len(places) > 1)


def are_words(names: Iterable[str]) -> bool:
    """Whether names differ by more than their numbers."""
    return len({re.sub(r"[-\d.]+", "", name) for name in names}) > 1


def name_parts(names: Sequence[str]) -> list[tuple[str, ...]]:
    """Each part of the names, for all of them. Names that are built differently stay whole."""
    for separator in re.compile(r"[_ ]+"), re.compile("-"), _HUMPS:
        split = [separator.split(name) for name in names]
        if len({len(parts) for parts in split}) == 1 and len(split[0]) > 1:
            return list(zip(*split, strict=True))
    return [tuple(names)]


def telling_parts(names: Sequence[str]) -> list[str]:
    """The one word or number by which the names differ; nothing, if there is no such one."""
    split = [_PIECES.findall(name) for name in names]
    if len({len(pieces) for pieces in split}) == 1:
        differing = [place for place in zip(*split, strict=True) if len({*place}) > 1]
        if len(differing) == 1:
            return [piece.lower() for piece in differing[0]]
    return [""] * len(names)


def sharing_parts(names: Iterable[str], parts: Sequence[str]) -> dict[str, tuple[str, str]]:
    """The names that come once for each of these parts: that part, and the name without it."""
    groups: dict[str, dict[str, str]] = defaultdict(dict)
    wanted = set(parts)
    for name in names:
        for piece in _PIECES.finditer(name, name.rfind("/") + 1):
            if (part := piece[0].lower()) in wanted:
                rest = name[: piece.start()].rstrip("_ -") + name[piece.end() :]
                groups[rest.strip("_ -")][part] = name
    return {
        name: (part, rest)
        for rest, group in groups.items()
        if len(group) == len(wanted) and rest.rpartition("/")[2]
        for part, name in group.items()
    }


def word_for(parts: Sequence[Sequence[str]], index: int) -> str:
    """The word by which a part is counted: its own, as in "trial3", or the one before it."""
    own = {re.sub(r"[-\d]+", "", level) for level in parts[index]}
    if own == {""} and index and len(before := set(parts[index - 1])) == 1:
        return before.pop()
    return own.pop() if len(own) == 1 else ""
