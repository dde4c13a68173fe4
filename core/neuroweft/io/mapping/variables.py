"""Choose which of a file's variables or sheets hold the recording."""

import math
import re
from collections import defaultdict
from collections.abc import Mapping
from operator import ne
from pathlib import Path

import numpy as np

from neuroweft.arrays import Array
from neuroweft.errors import InputError
from neuroweft.io.choices import Choices
from neuroweft.io.mapping.names import name_parts
from neuroweft.io.mapping.surroundings import joined_in
from neuroweft.io.readers.contents import Block, Contents, Family, Sheet, Source
from neuroweft.io.readers.folders import natural
from neuroweft.io.readers.tree import says_data
from neuroweft.wording import listed

Members = dict[str, Source]
_MOST_OFFERS = 1000
_FAR_LARGER = 10


def chosen_variables(path: Path, contents: Contents, choices: Choices) -> Members:
    """What the chosen variable stands for: one source, or several that are alike."""
    problems = list(contents.unreadable.values())
    for sentence in (*problems[:10], *contents.notes):
        choices.notes.add(sentence)
    candidates = _candidates(path, contents)
    given = choices.settings.variable
    if not candidates and given == "auto":
        found = " ".join(problems[:3]) or (
            "It has no array of two or more axes, table or cell of spike times. Save the data as"
            " trial × channel × time."
        )
        raise InputError(f"{path.name} holds nothing that can be the recording. {found}")
    options = {name: _in_words(name, members) for name, members in candidates.items()}
    if given == "auto" and len(candidates) == 1 and choices.is_open("variable"):
        (wanted,) = candidates
        choices.show("variable", wanted, options)  # the next file may name its only one otherwise
    elif not choices.is_open("variable"):
        wanted = choices.pick("variable", None, options)
    else:
        best, evidence, question = _likeliest(candidates)
        wanted = (
            choices.ask("variable", question, best, options)
            if question
            else choices.pick("variable", best, options, evidence=evidence)
        )
    if members := candidates.get(wanted) or _matching(wanted, contents):
        return _in_order(members, contents)
    if choices.is_guess("variable"):
        raise choices.apart(f"{path.name} holds other variables than the files before it.")
    lack = f"{path.name} has no data named “{wanted}”. It has {listed(options, most=6)}."
    raise InputError(contents.unreadable.get(wanted, lack))


def _in_order(members: Members, contents: Contents) -> Members:
    """Numbered names by their numbers, since HDF5 puts 10 before 2; others as in the file."""
    if len(members) == 1 or len(_by_digits(members)) == 1:
        return {name: members[name] for name in sorted(members, key=natural)}
    return {name: members[name] for name in (*contents.order, *members) if name in members}


def _in_words(name: str, members: Members) -> str:
    first = next(iter(members.values()))
    if len(members) > 1:
        return f"{name} (all {len(members):,}, like {first})"
    return str(first).capitalize() if name == "table" else f"{name} ({first})"


def _size(source: Source) -> float:
    if isinstance(source, Block):
        return math.prod(source.values.shape)
    if isinstance(source, Family):
        return source.size
    return source.frame.size if isinstance(source, Sheet) else math.inf


def _total(members: Members) -> float:
    return sum(map(_size, members.values()))


def _likeliest(candidates: Mapping[str, Members]) -> tuple[str, str, str]:
    """The likeliest candidate, and either the evidence for it or the question that is left."""
    (best, members), *others = candidates.items()
    source, size = next(iter(members.values())), _total(members)
    if wider := next((name for name, more in others if members.keys() < more.keys()), None):
        extra = [name for name in candidates[wider] if name not in members]
        if not says_data(best) or any(map(says_data, extra)):
            question = (
                f"Is the data “{best}” alone, or “{wider}”, which joins it with"
                f" {listed(extra, most=4)}?"
            )
            # The fields that each of many people has are usually different measures.
            fields = len(members) > 1 and wider.endswith("/*")
            return wider if _could_join(candidates[wider]) and not fields else best, "", question
    if math.isinf(size) or (isinstance(source, Sheet) and source.rate):
        return best, "The format says that this is a recording.", ""
    rivals = [
        name
        for name, more in others
        if _FAR_LARGER ** (1 + (says_data(name) and not says_data(best))) * _total(more) > size
        and not _is_part(more, members, best, name)
        and not _runs_along(more, source)
    ]
    if not rivals:
        return best, "It is by far the largest.", ""
    if says_data(best) and not any(map(says_data, rivals)):
        return best, "Its name says that it is the data.", ""
    if _has_trials(source) and not any(_has_trials(*[*candidates[n].values()][:1]) for n in rivals):
        return best, "It alone has trials, channels and time.", ""
    return best, "", f"The recording could be {listed([best, *rivals], 'or', most=4)}."


def _runs_along(other: Members, source: Source) -> bool:
    """Whether it is one vector with a value for each row or column of a matrix."""
    (first, *rest), shape = other.values(), source.values.shape if isinstance(source, Block) else ()
    vector = isinstance(first, Block) and not rest and _size(first) == max(first.values.shape)
    return vector and len(shape) == 2 and min(shape) > 1 and _size(first) in shape


def _could_join(members: Members) -> bool:
    """Matrices that are equally long and differ in width are different measures of one time."""
    shapes = [each.values.shape for each in members.values() if isinstance(each, Block)]
    return len({min(shape) for shape in shapes if len(shape) == 2}) < 2


def _is_part(other: Members, members: Members, best: str, name: str) -> bool:
    parent, _, joined = best.rpartition("/")
    columns = joined == "vectors" and name.rpartition("/")[0] == parent
    return other.keys() <= members.keys() or name in joined_in(best) or columns


def _has_trials(source: Source) -> bool:
    if isinstance(source, Family):
        return sum(length > 1 for length in source.largest.shape) + len(source.nesting) > 2
    return isinstance(source, Block) and len(source.values.shape) > 2


def _candidates(path: Path, contents: Contents) -> dict[str, Members]:
    """Each variable, and each pattern of variables that are alike, the likeliest first."""
    found: dict[str, Members] = {}
    for pattern, members in _by_digits(contents.sources).items():
        source, *others = members.values()
        if others and all(_same_kind(source, other) for other in others):
            found[pattern] = members
        elif not others and "*" in pattern.rpartition("/")[0]:  # a person, whom the next file lacks
            found[pattern] = members
            continue
        found |= {name: {name: source} for name, source in members.items()}
    for pattern, members in _families_of_vectors(contents.vectors).items():
        first = next(iter(found.values()), {})
        larger = not first or _total(members) * 10 ** says_data(pattern) > _total(first)
        found = (
            {pattern: members} | found | {pattern: members}
            if larger
            else found | {pattern: members}
        )
    if found and (wider := _widened(*next(iter(found.items())), contents)):
        best = next(iter(found))
        found = {best: found[best], wider[0]: wider[1], **found}
    # The next file will have a variable named after itself.
    own = re.compile(f"^{re.escape(path.stem)}/")
    named = {own.sub("*/", n) if "*" in n else n: members for n, members in found.items()}
    return dict(list(named.items())[:_MOST_OFFERS])


def _same_kind(one: Source, other: Source) -> bool:
    nested = (getattr(each, "nesting", ()) for each in (one, other))
    return type(one) is type(other) and len(set(nested)) == 1


def _by_digits(named: Mapping[str, Source]) -> dict[str, Members]:
    groups: dict[str, Members] = defaultdict(dict)
    for name, source in named.items():
        groups[re.sub(r"\d+", "*", name)][name] = source
    return groups


def _families_of_vectors(vectors: Mapping[str, Array]) -> dict[str, Members]:
    """Numbered vectors, and lists of times side by side, as a variable per neuron or trial."""
    blocks: Members = {name: Block(vector) for name, vector in vectors.items()}
    found = {
        pattern: members
        for pattern, members in _by_digits(blocks).items()
        if len(members) > 1 and _total(members) > 1.5 * len(members)
    }
    siblings: dict[str, Members] = defaultdict(dict)
    for name, block in blocks.items():
        parent, _, leaf = name.rpartition("/")
        stem = re.match(r"[^\W\d_]*", leaf)
        siblings[f"{parent}/*" if parent else f"{stem and stem[0]}*"][name] = block
    for pattern, members in siblings.items():
        trains = [vectors[name] for name in members]
        known = any(members.keys() <= others.keys() for others in found.values())
        ragged = len({len(train) for train in trains if len(train) > 1}) > 1
        if ragged and not known and all(np.all(t[1:1000] >= t[:-1][:999]) for t in trains):
            found[pattern] = members
    return dict(sorted(found.items(), key=lambda item: _total(item[1])))


def _widened(pattern: str, members: Members, contents: Contents) -> tuple[str, Members] | None:
    """The pattern that also stands for variables that are alike but for a word in their names."""
    steps, widest = pattern.split("/"), members
    for index in reversed(range(len(steps))):
        wider = [*steps[:index], "*", *steps[index + 1 :]]
        more = _matching("/".join(wider), contents, like=next(iter(members.values())))
        if widest.keys() < more.keys():
            steps, widest = wider, more
    if widest is members:
        return None
    leaves = [name.rpartition("/")[2] for name in widest]
    if steps[-1] == "*" and len(parts := name_parts(leaves)) > 1 and len({*parts[0]}) == 1:
        steps[-1] = f"{parts[0][0]}*"
    return "/".join(steps), widest


def _matching(pattern: str, contents: Contents, like: Source | None = None) -> Members:
    """A * stands for digits, or failing that for any part of a name. What is not alike is out."""
    vectors: Members = {name: Block(vector) for name, vector in contents.vectors.items()}
    if "*" not in pattern:
        source = contents.sources.get(pattern) or vectors.get(pattern)
        return {pattern: source} if source else {}
    for anything in [r"\d+"] * (like is None) + ["[^/]*"]:
        form = re.compile(re.escape(pattern).replace(r"\*", anything))
        found = {n: each for n, each in (contents.sources | vectors).items() if form.fullmatch(n)}
        if found:
            model = like or max(found.values(), key=_size)
            return {name: source for name, source in found.items() if _alike(model, source)}
    return {}


def _alike(one: Source, other: Source) -> bool:
    if isinstance(one, Sheet) and isinstance(other, Sheet):
        return list(one.frame) == list(other.frame)
    if isinstance(one, Block) and isinstance(other, Block):
        ours, theirs = one.values.shape, other.values.shape
        if len(ours) == 2 and min(ours) == 1:  # a long vector, which others may only describe
            return ours == theirs
        if len(ours) == 1 and theirs == (1,) and ours[0] > 100 * _FAR_LARGER:
            return False  # a lone number beside a signal
        far = max(_size(one), _size(other)) > _FAR_LARGER * min(_size(one), _size(other))
        differing = sum(map(ne, ours, theirs))
        return len(ours) == len(theirs) and differing <= 1 and not (far and len(ours) == 2)
    if isinstance(one, Family) and isinstance(other, Family):
        ours, theirs = (tuple(n for n in each.largest.shape if n > 1) for each in (one, other))
        same = len(ours) == len(theirs) and (len(ours) < 2 or sum(map(ne, ours, theirs)) <= 1)
        far = max(one.size, other.size) > _FAR_LARGER * min(one.size, other.size)
        return one.nesting == other.nesting and same and not far
    return False
