"""The parts of file and variable names, and what a word says of the thing that it counts."""

import re
from collections.abc import Iterable, Sequence

from neuroweft.data import naming
from neuroweft.io import roles
from neuroweft.io.mapping.clocks import words

_SAYING = {
    roles.CHANNEL: {
        *("channel", "chan", "ch", "unit", "neuron", "cell", "cluster", "muscle", "electrode"),
        *("roi", "tetrode", "sensor"),
    },
    roles.TRIAL: {"trial", "epoch", "cycle", "rep", "repeat", "repetition", "sweep", "stride"},
    roles.LABEL: {"condition", "cond", "stimulus", "stimuli", "stim", "class", "direction"},
    roles.TIME: {"time", "bin", "sample", "frame", "timepoint", "pnts"},
}
_ELECTRODE = re.compile(r"(fp|af|f|ft|fc|t|c|tp|cp|p|po|o)(z|\d{1,2})", re.IGNORECASE)
_HUMPS = re.compile(r"(?<=[^\W_A-Z])(?=[A-Z])")


def role_said(name: str) -> str | None:
    """What "sNeuron", "n_trials" or "subject 3" counts."""
    said = " ".join(word for word in words(name) if len(word) > 1)
    found = (role for role, kinds in _SAYING.items() if naming.is_a(said, kinds))
    return next(found, roles.RECORDING if naming.role_of(said) else None)


def are_electrodes(names: Iterable[str]) -> bool:
    """ "C3" and "C4" are, but "P1" and "P2" are more often people, and "T1" a trial."""
    found = [_ELECTRODE.fullmatch(name) for name in names]
    if not all(found):
        return False
    sites, places = ({each[group].lower() for each in found if each} for group in (1, 2))
    return "z" in places or places == {"3", "4"} or (len(sites) > 1 and len(places) > 1)


def name_parts(names: Sequence[str]) -> list[tuple[str, ...]]:
    """Each part of the names, for all of them. Names that are built differently stay whole."""
    for separator in re.compile(r"[_ ]+"), re.compile("-"), _HUMPS:
        split = [separator.split(name) for name in names]
        if len({len(parts) for parts in split}) == 1 and len(split[0]) > 1:
            return list(zip(*split, strict=True))
    return [tuple(names)]


def word_for(parts: Sequence[Sequence[str]], index: int) -> str:
    """The word by which a part is counted: its own, as in "trial3", or the one before it."""
    own = {re.sub(r"[-\d]+", "", level) for level in parts[index]}
    if own == {""} and index and len(before := set(parts[index - 1])) == 1:
        return before.pop()
    return own.pop() if len(own) == 1 else ""
