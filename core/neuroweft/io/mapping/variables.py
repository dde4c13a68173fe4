"""Choose which of a file's variables or sheets hold the recording."""

import re
from collections import Counter
from operator import ne
from pathlib import Path

from neuroweft.errors import InputError
from neuroweft.io.choices import Choices
from neuroweft.io.readers.contents import Block, Contents, Nest, Sheet, Source, Stack
from neuroweft.io.readers.formats import natural
from neuroweft.wording import listed

_MOST_OFFERS = 1000


def chosen_variables(path: Path, contents: Contents, choices: Choices) -> list[tuple[str, str]]:
    """The names that the chosen variable stands for, each with what its * stands for."""
    sources, problems = contents.sources, list(contents.unreadable.values())
    if not sources:
        found = " ".join(problems[:3]) or (
            "It has no array of two or more axes, table or cell of spike times. Save the data as"
            " trial × channel × time."
        )
        raise InputError(f"{path.name} holds nothing that can be the recording. {found}")
    for sentence in (*problems[:10], *contents.notes):
        choices.notes.add(sentence)
    options = _options(sources)
    best, alike = next(iter(options)), _like_the_first(sources)
    family, doubt = re.sub(r"[^/]*$", "*", alike[0], count=1), ""
    if len(alike) > 1 and best == alike[0]:
        options.setdefault(family, f"{family} (all of {listed(alike, most=4)})")
        doubt = (
            f"The file also holds {listed(alike[1:], most=4)}. The variable “{family}” joins them."
        )
    if choices.is_open("variable") and len(options) == 1:
        choices.show("variable", best, options)  # the next file may name its only one otherwise
        wanted = best
    else:
        wanted = choices.pick("variable", best, options, doubt)
        if doubt and wanted == best and choices.is_guess("variable"):
            choices.notes.add(f"Only “{best}” was read. {doubt}")
    form = re.compile(re.escape(wanted).replace(r"\*", r"\d+"))
    names = [wanted] if wanted in sources else sorted(filter(form.fullmatch, sources), key=natural)
    if not names and wanted == family:
        names = alike
    if not names:
        if choices.is_guess("variable"):
            raise choices.apart(f"{path.name} holds other variables than the files before it.")
        lack = f"{path.name} has no data named “{wanted}”. It has {listed(options, most=6)}."
        raise InputError(contents.unreadable.get(wanted, lack))
    return [(name, _entry(name, wanted) if len(names) > 1 else "") for name in names]


def _like_the_first(sources: dict[str, Source]) -> list[str]:
    """The likeliest variable, and those beside it that could be more trials of the same kind."""
    first, *others = sources
    parent = first.rpartition("/")[0]
    beside = (name for name in others if name.rpartition("/")[0] == parent)
    return [first, *(name for name in beside if _alike(sources[first], sources[name]))]


def _alike(one: Source, other: Source) -> bool:
    if isinstance(one, Sheet) and isinstance(other, Sheet):
        return list(one.frame) == list(other.frame)
    if isinstance(one, Block) and isinstance(other, Block):
        ours, theirs = one.values.shape, other.values.shape
        return len(ours) == len(theirs) > 2 and sum(map(ne, ours, theirs)) <= 1
    return isinstance(one, Stack | Nest) and type(one) is type(other)


def _options(sources: dict[str, Source]) -> dict[str, str]:
    """Each variable in words; before those that differ only in digits, all of them as one."""
    patterns = {name: re.sub(r"\d+", "*", name) for name in sources}
    counts = Counter(patterns.values())
    options: dict[str, str] = {}
    for name, pattern in patterns.items():
        source, count = sources[name], counts[pattern]
        if count > 1:
            options.setdefault(pattern, f"{pattern} (all {count:,}, like {source})")
        elif "*" in pattern.rpartition("/")[0]:  # a person's name, which the next file lacks
            name = pattern
        options[name] = str(source).capitalize() if name == "table" else f"{name} ({source})"
    return dict(list(options.items())[:_MOST_OFFERS])


def _entry(name: str, pattern: str) -> str:
    steps = zip(name.split("/"), pattern.split("/"), strict=True)
    return "/".join(step for step, wanted in steps if step != wanted)
