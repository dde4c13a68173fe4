"""Names and an order of the user's own for a run's modules, in all its figures and tables."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from neuroweft.errors import InputError
from neuroweft.export.sheets import Table
from neuroweft.export.source import Exportable, as_run
from neuroweft.figures.channel_order import by_module, in_order, reordered
from neuroweft.figures.spec import Axis, Figure, Subject
from neuroweft.findings import NAMES_TABLE, Dimension, Findings, Frames, Measure, Page
from neuroweft.project.saving import Run
from neuroweft.wording import joined, listed

LONGEST_NAME = 30
_PAIRING = "·"
_ENDING = re.compile(r"( low| high|, \w+| \(\d\.\d\d\*?\))$")
"""What figures and tables add to a module's name."""
_NOTE = "Modules were given names: "


def name_modules(
    result: Exportable, names: Mapping[str, str] | None = None, order: Sequence[str] = ()
) -> Run:
    """The result as a run whose modules have these new ``names``, by their present ones.

    The modules in ``order``, also by their present names, come first among those of their kind.
    Arrays keep the order of the fit: the table "module_names" gives each module's row.

    >>> import neuroweft as nw
    >>> from neuroweft.simulate import simulate
    >>> recipe = nw.Recipe(analysis="fit", model={"kind": "spatial_nmf", "n_modules": 2})
    >>> result = nw.analyse(simulate("emg", shape=(20, 6, 10)).trials, recipe)
    >>> run = nw.name_modules(result, {"M2": "Push-off"}, order=["M2"])
    >>> list(run.findings.tables["spatial_modules"])
    ['channel', 'Push-off', 'M1']
    """
    run = as_run(result)
    naming = _checked(run.findings, names or {}, order)
    return replace(run, findings=naming.findings(run.findings))


def listed_modules(findings: Findings) -> dict[str, str]:
    """Each module's kind by its name, in their order; none if the result has none to name."""
    table = findings.tables.get(NAMES_TABLE)
    return dict(zip(table["module"].tolist(), table["kind"].tolist(), strict=True)) if table else {}


def channels_by_module(findings: Findings) -> tuple[list[str], list[str]] | None:
    """The channels as recorded, and sorted by their spatial modules."""
    table = findings.tables.get("spatial_modules", {})
    rows = [table[name] for name in listed_modules(findings) if name in table]
    if not rows:
        return None
    return table["channel"].tolist(), table["channel"][by_module(np.array(rows))].tolist()


def _checked(findings: Findings, names: Mapping[str, str], order: Sequence[str]) -> "_Naming":
    if not (kinds := listed_modules(findings)):
        raise InputError("This result has no modules to name. Run Decode or Find modules.")
    if unknown := [name for name in (*names, *order) if name not in kinds]:
        raise InputError(f"There is no module “{unknown[0]}”. There are {listed(kinds)}.")
    first = list(dict.fromkeys([*order, *kinds]))
    ordered = [
        name for kind in dict.fromkeys(kinds.values()) for name in first if kinds[name] == kind
    ]
    naming = _Naming({old: " ".join(str(names.get(old, old)).split()) for old in ordered})
    tables = (table for name, table in findings.tables.items() if _has_module_heads(name, table))
    taken = {head for table in tables for head in table if not naming.ranks(head)}
    for name in naming.names.values():
        if not 0 < len(name) <= LONGEST_NAME or _PAIRING in name:
            raise InputError(
                f"Give each module a name of 1 to {LONGEST_NAME} letters, without “·”."
            )
        if name in taken:
            raise InputError(f"“{name}” already names a module or a column. Choose another name.")
        taken |= {name, f"{name} low", f"{name} high"}
    return naming


def _has_module_heads(name: str, table: Table) -> bool:
    return name.endswith("_modules") or "trial" in table


@dataclass(frozen=True)
class _Naming:
    """New names by the old, in the new order.

    Only text that is marked as a module's is touched, since a class or an area may be "M1" too.
    """

    names: dict[str, str]

    def _split(self, text: str) -> tuple[list[str], str]:
        """The modules that this text names, if it does, and what follows them."""
        for stem in (text, _ENDING.sub("", text)):
            if self.names.keys() >= set(parts := stem.split(_PAIRING)):
                return parts, text[len(stem) :]
        return [], text

    def text(self, text: str) -> str:
        parts, rest = self._split(text)
        return _PAIRING.join(self.names[part] for part in parts) + rest

    def ranks(self, text: str) -> list[int]:
        return [list(self.names).index(part) for part in self._split(text)[0]]

    def order(self, texts: Sequence[str]) -> list[int]:
        """What names no module stays in front."""
        return sorted(range(len(texts)), key=lambda index: self.ranks(texts[index]))

    def findings(self, findings: Findings) -> Findings:
        tables = {name: self._table(name, table) for name, table in findings.tables.items()}
        pairs = zip(tables[NAMES_TABLE]["fitted as"], tables[NAMES_TABLE]["module"], strict=True)
        given = joined([f"{old} is “{new}”" for old, new in pairs if old != new])
        notes = [note for note in findings.notes if not note.startswith(_NOTE)]
        _, channels = channels_by_module(replace(findings, tables=tables)) or ([], [])
        return replace(
            findings,
            pages=tuple(self._page(page, channels) for page in findings.pages),
            tables=tables,
            notes=(*notes, *[f"{_NOTE}{given}."] * bool(given)),
            measures=tuple(map(self._measure, findings.measures)),
        )

    def _table(self, name: str, table: Table) -> Table:
        if "module" in table:
            texts = [str(each) for each in table["module"]]
            table = {**table, "module": np.array([*map(self.text, texts)])}
            if len(set(texts)) == len(texts):
                table = {head: column[self.order(texts)] for head, column in table.items()}
        if _has_module_heads(name, table):
            heads = list(table)
            table = {self.text(heads[index]): table[heads[index]] for index in self.order(heads)}
        return table

    def _measure(self, measure: Measure) -> Measure:
        def named(axis: Dimension) -> Dimension:
            if axis.subject != Subject("module"):
                return axis
            return replace(axis, coordinates=np.array([*map(self.text, axis.coordinates.tolist())]))

        return replace(measure, axes=tuple(map(named, measure.axes)))

    def _page(self, page: Page, channels: list[str]) -> Page:
        def of(figures: tuple[Figure, ...]) -> tuple[Figure, ...]:
            return tuple(self._figure(figure, channels) for figure in figures)

        frames = page.frames
        if frames is not None and frames.name == "Module":
            order = self.order(frames.labels)
            labels = tuple(self.text(frames.labels[index]) for index in order)
            figures = tuple(of(frames.figures[index]) for index in order)
            frames = Frames(frames.name, labels, figures, together=frames.together)
        return replace(page, figures=of(page.figures), frames=frames)

    def _figure(self, figure: Figure, channels: list[str]) -> Figure:
        if old := _module(figure):
            title = figure.title
            title = self.text(old) + title[len(old) :] if title.startswith(old) else title
            figure = replace(figure, title=title, subject=Subject("module", self.text(old)))
        tiles = tuple(replace(tile, layers=self._parts(tile.layers)) for tile in figure.tiles)
        figure = replace(figure, layers=self._parts(figure.layers), tiles=self._parts(tiles))
        for side in "xy":
            axis: Axis = getattr(figure, side)
            if axis.subject == Subject("module") and axis.names:
                order = np.array(self.order(axis.names))
                named = replace(axis, names=tuple(map(self.text, axis.names)))
                figure = reordered(figure, side, named, order)
            elif axis.sorted_by == "module":
                figure = in_order(figure, channels, "module")
        return figure

    def _parts(self, parts: tuple[Any, ...]) -> tuple[Any, ...]:
        """Layers or tiles. Those of modules change places among themselves."""
        places = [index for index, part in enumerate(parts) if _module(part)]
        found = list(parts)
        for place, index in zip(
            places, self.order([_module(parts[n]) for n in places]), strict=True
        ):
            part = parts[places[index]]
            subject = Subject("module", self.text(_module(part)))
            found[place] = replace(part, name=self.text(part.name), subject=subject)
        return tuple(found)


def _module(part: object) -> str:
    subject = getattr(part, "subject", None)
    return subject.name if subject and subject.kind == "module" else ""
