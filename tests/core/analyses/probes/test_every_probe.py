import numpy as np
import pytest

import neuroweft as nw
from neuroweft.analyses.registry import ANALYSES, analysis_task
from neuroweft.simulate import simulate
from neuroweft.tasks import finish
from tests.core.analyses.probes.planted import probe

SMALL = {"n_spatial": 3, "n_temporal": 2}


@pytest.fixture(scope="module")
def trials():
    trials = simulate("emg", shape=(60, 12, 10), n_classes=3).trials
    trials.data[[2, 30], 5] = np.nan
    trials.table["day"] = np.repeat(["Mon", "Tue", "Wed"], 20)
    trials.table["note"] = ["sleepy", None, "alert"] * 20
    return trials


@pytest.mark.parametrize("name", [name for name, home in ANALYSES.items() if ".probes." in home])
def test_it_reports_progress_repeats_itself_and_is_saved(name, trials, tmp_path):
    recipe, reports = nw.Recipe.checked({"analysis": name, "model": SMALL}), []
    before = trials.data.copy()
    findings = finish(analysis_task(trials, recipe), reports.append).findings()
    assert all(0 <= each.fraction <= 1 for each in reports)
    assert all(each.snapshot().pages for each in reports if each.snapshot)
    assert findings.pages[-1].tab == "Probes"
    assert findings.sentence.endswith(".")
    assert "nan" not in findings.sentence
    assert findings.methods
    assert findings.references
    for author in ("Friedman", "Varma"):
        assert (author in findings.methods) == any(author in work for work in findings.references)
    assert nw.analyse(trials, recipe).findings().summary == findings.summary
    np.testing.assert_array_equal(trials.data, before)
    run, path = nw.record_run(name, recipe, findings, trials), tmp_path / "kept.neuroweft"
    nw.save_project(nw.Project(trials, recipe, (run,)), path)
    assert nw.open_project(path).runs[0].findings.summary == findings.summary


@pytest.mark.parametrize("suffix", ["npz", "mat"])
@pytest.mark.parametrize(("name", "mark"), [("synthesis", "synthetic"), ("repair", "repaired")])
def test_made_trials_open_again_with_their_mark(name, mark, suffix, trials, tmp_path):
    result, path = probe(name, trials, SMALL), tmp_path / f"made.{suffix}"
    nw.export_numbers(nw.record_run(name, nw.Recipe(analysis=name), result.findings(), None), path)
    opened, made = nw.load(path), result.trials
    np.testing.assert_array_equal(opened.data, made.data)
    assert opened.channels == made.channels
    assert opened.times == pytest.approx(made.times)
    assert set(opened.table) == set(made.table) >= {mark, "direction"}
    assert (opened.table[mark] == made.table[mark]).all()
    assert opened.table.isna().sum().sum() == made.table.isna().sum().sum()
    assert (
        probe("repair", opened, SMALL).n_repaired == made.table.get("repaired", np.zeros(1)).sum()
    )


def test_made_trials_feed_no_score(trials):
    repaired, synthetic = (probe(name, trials, SMALL).trials for name in ("repair", "synthesis"))
    assert nw.decode(repaired, model=None, permutations=0).findings().summary["n_trials"] == 58
    with pytest.raises(nw.InputError, match="synthetic"):
        nw.decode(synthetic, "direction")
