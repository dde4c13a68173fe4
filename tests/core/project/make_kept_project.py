"""Make the project that every later release must open: one for each format version.

Run ``python -m tests.core.project.make_kept_project`` when a format is about to be released, and
never again for that format. The JSON beside it says what the project must hold.
"""

import json
from pathlib import Path

import neuroweft as nw
from neuroweft.export.sheets import plain
from neuroweft.project.saving import FORMAT_VERSION
from neuroweft.simulate import simulate
from neuroweft.study.compare import compare_runs

KEPT = Path(__file__).parent / "kept"


def facts(project):
    """Enough to tell that nothing was lost. Sums of large arrays stand for the arrays."""
    return plain(
        {
            "trials": [
                float(project.trials.data.sum(dtype=float)),
                project.trials.channels,
                project.trials.table.to_dict("list"),
            ],
            "recipe": project.recipe.model_dump(),
            "runs": [
                {
                    "name": run.name,
                    "recipe": run.recipe.model_dump(),
                    "settings": run.settings,
                    "sentence": run.findings.sentence,
                    "methods": run.findings.methods,
                    "summary": run.findings.summary,
                    "figures": [each.title for page in run.findings.pages for each in page.figures],
                    "tables": {name: list(table) for name, table in run.findings.tables.items()},
                    "arrays": {
                        name: float(each.sum(dtype=float))
                        for name, each in run.findings.arrays.items()
                    },
                }
                for run in project.runs
            ],
        }
    )


def main():
    recipe = nw.Recipe.checked(
        {
            "model": {"n_spatial": 2, "n_temporal": 2},
            "decoding": {"label": "direction", "permutations": 19},
        }
    )
    emg, spikes = (simulate(kind, shape=(40, 12, 12)).trials for kind in ("emg", "spikes"))
    runs = [
        nw.record_run(name, each, nw.analyse(trials, each).findings(), trials)
        for name, each, trials in (
            ("Spikes", recipe.changed(analysis="over_time"), spikes),
            ("EMG", recipe, emg),
            ("筋 TCA", recipe.changed(model={"kind": "tca", "n_modules": 3}), emg),
        )
    ]
    runs.append(
        nw.record_run("Both", recipe, compare_runs(runs[1:]).findings(), None, "comparison")
    )
    project = nw.Project(emg, recipe, tuple(runs))
    KEPT.mkdir(exist_ok=True)
    nw.save_project(project, KEPT / f"format-{FORMAT_VERSION}.neuroweft")
    text = json.dumps(facts(project), separators=(",", ":"))
    (KEPT / f"format-{FORMAT_VERSION}.json").write_text(text + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
