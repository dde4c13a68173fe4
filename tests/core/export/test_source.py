import numpy as np
import pytest

import neuroweft as nw
from neuroweft.analyses.wrapped import Wrapped
from neuroweft.export.source import as_run
from neuroweft.simulate import simulate
from tests.core.export.gallery import gallery
from tests.core.project.examples import odd_run

RUN = odd_run()
RESULT = Wrapped(RUN.findings)

pytestmark = pytest.mark.filterwarnings("ignore:Glyph")  # a machine may have no Japanese font


@pytest.mark.parametrize("source", [RUN, RUN.findings, RESULT], ids=["run", "findings", "result"])
def test_each_export_takes_it(source, tmp_path):
    nw.export_numbers(source, tmp_path / "n.npz")
    with np.load(tmp_path / "n.npz") as numbers:
        np.testing.assert_equal(numbers["coefficients"], RUN.findings.arrays["coefficients"])
    nw.export_report(source, tmp_path / "r.html")
    report = (tmp_path / "r.html").read_text("utf-8")
    assert "at 97%." in report
    assert ("random seed" in report) == (source is RUN)
    nw.export_figures(source, tmp_path / "found.pdf")
    nw.export_figures([*gallery()[:2], *gallery()[5:]], tmp_path / "shown.pdf")
    assert (tmp_path / "found.pdf").read_bytes() == (tmp_path / "shown.pdf").read_bytes()


def test_a_result_that_knows_its_recipe_and_trials_reports_them():
    trials = simulate(shape=(20, 4, 5)).trials
    recipe = nw.Recipe(analysis="fit", model={"kind": "pca"}, selection={"trial_numbers": "1-12"})
    run = as_run(nw.analyse(trials, recipe))
    assert (run.trials, run.recipe.selection, len(run.analysed)) == (trials, recipe.selection, 12)


def test_anything_else_is_refused(tmp_path):
    with pytest.raises(nw.InputError, match="not a Trials"):
        nw.export_report(RUN.trials, tmp_path / "r.html")
    with pytest.raises(nw.InputError, match="without its recipe"):
        nw.export_script(as_run(RESULT), tmp_path / "s.py")
