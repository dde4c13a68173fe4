"""What a report says, whether it is then set as HTML or as PDF."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np

from neuroweft.arrays import Array
from neuroweft.export.methods import methods_paragraph, references
from neuroweft.export.sheets import Table, summary_table
from neuroweft.figures.arrangement import is_overview
from neuroweft.figures.spec import Figure
from neuroweft.findings import Page
from neuroweft.project.saving import Run

_WHOLE_ROWS, _FIRST_ROWS, _MOST_COLUMNS = 40, 6, 9
_STUDY_ROWS = 500
_LONGEST_CELL = 400
_MOST_FRAME_FIGURES = 30


@dataclass(frozen=True)
class TextTable:
    heads: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    numeric: tuple[bool, ...]
    title: str = ""
    footnote: str = ""


@dataclass(frozen=True)
class Section:
    title: str
    paragraphs: tuple[str, ...] = ()
    small_print: tuple[str, ...] = ()
    figures: tuple[Figure, ...] = ()
    tables: tuple[TextTable, ...] = ()

    @property
    def pictures(self) -> tuple[tuple[Figure, ...], ...]:
        """The figures of each picture: an Overview is a single one."""
        return (self.figures,) if is_overview(self.figures) else tuple((f,) for f in self.figures)


@dataclass(frozen=True)
class Report:
    title: str
    byline: str
    sentence: str
    notes: tuple[str, ...]
    sections: tuple[Section, ...]


def report_content(run: Run) -> Report:
    findings = run.findings
    whole = _STUDY_ROWS if run.origin == "study" else _WHOLE_ROWS
    tables = [_text_table(name, table, whole) for name, table in findings.tables.items() if table]
    if findings.summary:
        tables.insert(0, _text_table("Summary", summary_table(findings.summary), _STUDY_ROWS))
    software = ", ".join(f"{name} {version}" for name, version in run.versions.items())
    settings = TextTable(("Section", "Setting", "Value"), run.settings, (False,) * 3)
    sections = [
        *(section for page in findings.pages for section in _page_sections(page)),
        Section("Methods", (methods_paragraph(run),), tuple(references(run))),
        Section("Tables", tables=tuple(tables)),
        Section("Settings", tables=(settings,) if run.settings else ()),
        Section("Files", small_print=run.recipe.data.files if run.settings else ()),
        Section("Versions", small_print=(software,)),
    ]
    date = f"{datetime.fromisoformat(run.finished):%Y-%m-%d %H:%M}"
    byline = " · ".join(
        filter(None, [run.trials.name if run.trials else "", date, "Neuroweft report"])
    )
    filled = tuple(
        each
        for each in sections
        if each.paragraphs or each.small_print or each.figures or each.tables
    )
    return Report(run.name, byline, findings.sentence, findings.notes, filled)


def _page_sections(page: Page) -> Iterator[Section]:
    yield Section(page.tab, figures=page.figures)
    if (frames := page.frames) is None or not frames.figures:
        return
    title = "" if page.figures else page.tab
    every = tuple(figure for figures in frames.figures for figure in figures)
    if frames.together and len(every) <= _MOST_FRAME_FIGURES:
        yield Section(title, figures=every)
    elif figures := frames.figures[frames.shown]:
        yield Section(title, (), (f"{frames.name} shown: {frames.labels[frames.shown]}.",), figures)


def _text_table(name: str, table: Table, whole: int) -> TextTable:
    """A long table, such as one of trials, is sampled: a report is for reading."""
    heads = list(table)
    if len(heads) > _MOST_COLUMNS:  # those that say the same in every row are the first to go
        heads[1:] = sorted(heads[1:], key=lambda head: _is_constant(table[head]))
        del heads[_MOST_COLUMNS:]
    length = len(table[heads[0]])
    columns = [
        np.asarray(table[head])[: length if length <= whole else _FIRST_ROWS] for head in heads
    ]
    cuts = [
        f"{shown} of {total:,} {things}"
        for shown, total, things in (
            (len(columns[0]), length, "rows"),
            (len(heads), len(table), "columns"),
        )
        if shown < total
    ]
    title = name.replace("_", " ")
    return TextTable(
        heads=tuple(heads),
        rows=tuple(zip(*(map(_cell_text, column.tolist()) for column in columns), strict=True)),
        numeric=tuple(column.dtype.kind in "iuf" for column in columns),
        title=title[:1].upper() + title[1:],
        footnote=f"Showing {' and '.join(cuts)}. Export the numbers for all." if cuts else "",
    )


def _is_constant(column: Array) -> bool:
    return len(set(map(_cell_text, np.asarray(column)[:_STUDY_ROWS].tolist())) - {"–", ""}) <= 1


def _cell_text(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if value is None or (isinstance(value, float) and np.isnan(value)):
        return "–"
    if isinstance(value, float):
        return f"{value:.0f}" if 1000 <= abs(value) < 1e9 else f"{value:.4g}"
    text = str(value)
    return text if len(text) <= _LONGEST_CELL else text[:_LONGEST_CELL] + "…"
