"""What a column's name says of it."""

import re
from collections.abc import Set
from typing import Literal

Role = Literal["people", "days", "folders", "files"]
ROLES: dict[Role, set[str]] = {
    "people": {
        *("subject", "subj", "sbj", "sub", "participant", "ppt", "pp", "pid", "patient", "person"),
        *("volunteer", "observer", "individual", "child", "infant", "athlete", "user", "animal"),
        *("mouse", "mice", "rat", "monkey", "macaque", "marmoset", "ferret", "fish", "bird"),
        *("fly", "worm", "larva", "proband", "versuchsperson", "vp", "tier", "sujet", "sujeto"),
    },
    "days": {"day", "date", "session", "sess", "ses", "visit"},
    "folders": {"folder"},
    "files": {"file", "filename", "recording", "run", "block"},
}
"""What a column's name may say of where trials come from, the widest first."""
_FILLERS = {"id", "no", "nr", "num", "number", "name", "index", "idx", "code", "recording"}
_FILLERS |= {"in", "within", "per", "of", "n"}


def role_of(name: str) -> Role | None:
    return next((role for role, words in ROLES.items() if is_a(name, words)), None)


def words_of(name: str) -> set[str]:
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)}


def is_a(name: str, kinds: Set[str], fillers: Set[str] = frozenset()) -> bool:
    """ "Subject ID" is a subject, but "subject response" and "run speed" are not."""
    words = {word if word in kinds else word.removesuffix("id") or word for word in words_of(name)}
    words = {word[:-1] if word[:-1] in kinds and word[-1] == "s" else word for word in words}
    return bool(words & kinds) and words <= {*kinds, *_FILLERS, *fillers}
