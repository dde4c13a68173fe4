"""Runs side by side, with their modules matched to the first run's."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from neuroweft.analyses.comparing import together
from neuroweft.analyses.comparing.lineup import Lineup, line_up
from neuroweft.analyses.comparing.pictures import side_by_side
from neuroweft.analyses.comparing.verdicts import Verdicts, verdicts_task
from neuroweft.analyses.comparing.whose import summary_rows
from neuroweft.decoding import paired
from neuroweft.errors import InputError
from neuroweft.export.sheets import Table
from neuroweft.files import distinct
from neuroweft.findings import Caveat, Findings, Page, Result, Tab
from neuroweft.project.saving import Run
from neuroweft.stats.significance import holm
from neuroweft.study.members import Member, caveats_of, combined, finished, member_of
from neuroweft.study.pairs import describe_matchings, matchings
from neuroweft.tasks import finish
from neuroweft.wording import joined, p_words

_LUCK = Caveat(
    "limit", "comparisons", "The best of several runs scores too high by luck, so all are reported."
)


@dataclass(frozen=True)
class Comparison(Result):
    runs: tuple[Run, ...]
    members: tuple[Member, ...]

    def findings(self) -> Findings:
        matched, notes = matchings(self.members)
        tables = {
            "runs": summary_rows("run", {member.name: member.summary for member in self.members}),
            "settings_that_differ": _differences(self.runs, [each.name for each in self.members]),
        }
        caveats = caveats_of(self.members, "run")
        runs = Findings(
            f"compared {len(self.runs)} runs", (), notes, tables=tables, caveats=caveats
        )
        return finished(
            combined([runs, describe_matchings(matched), *self._scores(), *self._tests()])
        )

    def _tests(self) -> list[Findings]:
        """Each later run against the first, where both were tested on the same folds."""
        names, (first, *others) = [member.name for member in self.members], self.runs
        tests, notes = [], []
        for name, run in zip(names[1:], others, strict=True):
            if not (obstacle := paired.comparison_obstacle(first.findings, run.findings)):
                tests.append(paired.compare_runs(first.findings, run.findings, (names[0], name)))
            elif "predictions" in first.findings.tables.keys() & run.findings.tables:
                notes.append(f"“{name}” has no paired test against “{names[0]}”. {obstacle}")
        corrected = holm(np.array([test.p_value for test in tests])).tolist()
        tests = [replace(test, corrected=p) for test, p in zip(tests, corrected, strict=True)]
        described = [test.findings() for test in tests]
        if len(tests) == len(others) == 1:
            only = described[0]
            return [replace(only, sentence=f"paired {p_words(only.summary['p_value'])}", tables={})]
        notes += [each.sentence for each in described]
        caveats = [caveat for each in described for caveat in each.caveats]
        if len(tests) > 1:
            text = f"The {len(tests)} p-values are corrected for their number by Holm’s method."
            caveats.append(Caveat("precaution", "comparisons", text))
        table = summary_rows(
            f"{names[0]} against",
            {test.names[1]: each.summary for test, each in zip(tests, described, strict=True)},
        )
        return [
            Findings(
                notes=tuple(notes),
                caveats=tuple(caveats),
                tables={"paired_tests": table if tests else {}},
                methods=described[0].methods if tests else "",
            )
        ]

    def _scores(self) -> list[Findings]:
        """Each run's headline measure; a fit's R² gives way to anything that has a chance level."""
        pairs = zip(self.members, self.runs, strict=True)
        declared = {member.name: run.findings.measures for member, run in pairs}
        headlines = [measure for measures in declared.values() for measure in measures[:1]]
        tested = [each for each in headlines if each.chance is not None]
        every = [each for each in line_up(declared, tested or headlines) if each.known]
        several = any(len(each.names) > 1 and not each.axes for each in every)
        luck = Findings(caveats=(_LUCK,) if tested and several else ())
        return [*(_described(each, "Decoding" if tested else "Modules") for each in every), luck]


def _described(lineup: Lineup, tab: Tab) -> Findings:
    """Single numbers have tests of their own, against the first run."""
    if lineup.axes and len(lineup.names) > 1:
        verdicts = finish(verdicts_task(lineup))
        found = together.describe(lineup, verdicts, "run", tab)
        return replace(found, caveats=together.untested(lineup, verdicts))
    page = Page(tab, side_by_side(lineup, "Run", Verdicts()))
    if lineup.axes:
        return Findings(pages=(page,))
    each = zip(lineup.values, lineup.names, strict=True)
    said = joined([f"{lineup.words(value)} in “{name}”" for value, name in each])
    return Findings(f"{lineup.noun} is {said}", (page,))


def compare_runs(runs: Sequence[Run]) -> Comparison:
    """Set runs side by side. They may differ in their model, their settings or their trials.

    >>> import neuroweft as nw
    >>> from neuroweft.simulate import simulate
    >>> trials = simulate("emg", shape=(60, 8, 10)).trials
    >>> recipe = nw.Recipe(analysis="fit", model={"kind": "pca", "n_modules": 2})
    >>> found = nw.analyse(trials, recipe).findings()
    >>> runs = [nw.record_run(name, recipe, found, trials) for name in ("One", "The same")]
    >>> round(nw.compare_runs(runs).findings().summary["spatial_cosine"], 3)
    1.0
    """
    members = tuple(
        member_of(name, trials, run.findings)
        for name, run in zip(distinct(run.name for run in runs), runs, strict=True)
        if run.origin == "analysis" and (trials := run.analysed)
    )
    if len(members) < max(2, len(runs)):
        raise InputError("Choose two or more runs to compare, each an analysis of one recording.")
    return Comparison(tuple(runs), members)


def _differences(runs: Sequence[Run], names: Sequence[str]) -> Table:
    settings = [
        {"Recording": run.trials.name if run.trials else ""}
        | {f"{section}: {title}": value for section, title, value in run.settings}
        for run in runs
    ]
    keys = dict.fromkeys(key for each in settings for key in each)
    differing = [key for key in keys if len({each.get(key) for each in settings}) > 1]
    columns = [differing, *([each.get(key, "") for key in differing] for each in settings)]
    return (
        dict(zip(distinct(["setting", *names]), map(np.array, columns), strict=True))
        if differing
        else {}
    )
