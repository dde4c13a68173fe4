"""A Python script that gives a run's numbers again."""

from itertools import count
from pathlib import Path
from typing import Any

from neuroweft.errors import InputError
from neuroweft.export.source import Exportable, as_run
from neuroweft.files import write_file
from neuroweft.findings import NAMES_TABLE
from neuroweft.project.saving import SUFFIX, Project, Run, save_task
from neuroweft.tasks import Progress, Task, finish

# Whatever a user typed enters the script through repr alone, so it can never become code.
_SCRIPT = '''\
"""Reproduce a Neuroweft run. Afterwards, findings.arrays and findings.tables hold its numbers."""

from pathlib import Path

import neuroweft as nw

NAME = {name!r}
RESULT = {sentence!r}
VERSIONS = {versions}
RECIPE = {recipe}

here = Path(__file__).parent
recipe = nw.Recipe.checked(RECIPE)
recipe = recipe.changed(data=recipe.data.located_from(here))
{work}
findings = {findings}
print(findings.sentence)
for name, value in findings.summary.items():
    print(f"{{name}}: {{value}}")
if findings.sentence != RESULT:
    print("The files or the versions have changed. The original result:", RESULT)
'''
_WORK = {
    "analysis": "trials = nw.load(**dict(recipe.data))\nresult = nw.analyse(trials, recipe)",
    "study": 'result = nw.run_study(recipe, recipe.data.files, here / "reproduced")',
}


def export_script(run: Exportable, path: str | Path) -> list[Path]:
    """Write the script, and beside it the trials if no file holds them. Returns what it wrote.

    >>> import neuroweft as nw
    >>> from neuroweft.simulate import simulate
    >>> trials, recipe = simulate("emg", shape=(20, 6, 10)).trials, nw.Recipe(analysis="fit")
    >>> run = nw.record_run("First try", recipe, nw.analyse(trials, recipe).findings(), trials)
    >>> [path.name for path in nw.export_script(run, "again.py")]
    ['again.py', 'again-trials.neuroweft']
    """
    return finish(script_task(as_run(run), path))


def script_task(run: Run, path: str | Path) -> Task[list[Path]]:
    if run.origin not in _WORK:
        raise InputError(f"A {run.origin} has no script. Export those of the runs that it used.")
    if not run.settings:
        raise InputError("This run was recorded without its recipe, so it has no script.")
    path, recipe = Path(path), run.recipe
    written = [path]
    files = recipe.data.files
    if run.trials is not None and not (files and all(map(_is_source, files))):
        names = (f"{path.stem}-trials{number if number > 1 else ''}{SUFFIX}" for number in count(1))
        name = next(name for name in names if not path.with_name(name).exists())
        written.append(path.with_name(name))
        yield from save_task(Project(run.trials, recipe), written[-1])
        recipe = recipe.changed(data={"files": [name]})
    yield Progress(1.0, "Writing the script")
    literals = {"versions": _literal(dict(run.versions)), "recipe": _literal(recipe.model_dump())}
    texts = {"name": run.name, "sentence": run.findings.sentence, "work": _WORK[run.origin]}
    write_file(path, _SCRIPT.format(**texts, **literals, findings=_findings(run)))
    return written


def _findings(run: Run) -> str:
    """With the names and the order that the user gave the modules, if any."""
    table = run.findings.tables.get(NAMES_TABLE)
    if table:
        names = dict(zip(table["fitted as"].tolist(), table["module"].tolist(), strict=True))
        places = list(zip(table["kind"], table["row in arrays"], strict=True))
        if list(names) != list(names.values()) or places != sorted(places):
            return f"nw.name_modules(result, {names!r}, order={list(names)!r}).findings"
    return "result.findings()"


def _is_source(file: str) -> bool:
    """A project is no lasting source: its user may import other trials into it."""
    return Path(file).suffix != SUFFIX and Path(file).exists()


def _literal(value: Any, indent: str = "") -> str:
    if not (isinstance(value, dict) and value):
        return repr(value)
    inner = indent + "    "
    lines = "".join(f"{inner}{key!r}: {_literal(item, inner)},\n" for key, item in value.items())
    return f"{{\n{lines}{indent}}}"
