import json

import pytest

import neuroweft as nw
from neuroweft.project.saving import FORMAT_VERSION
from neuroweft.study.transfer import apply_run
from tests.core.project.make_kept_project import KEPT, facts


def assert_holds(found, expected):
    """A later release may add settings, but must keep every one that was saved."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_holds(found[key], value)
    elif isinstance(expected, list):
        for pair in zip(found, expected, strict=True):
            assert_holds(*pair)
    else:
        assert found == (pytest.approx(expected) if isinstance(expected, float) else expected)


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_project_of_each_format_opens_whole_and_can_be_used(version):
    project = nw.open_project(KEPT / f"format-{version}.neuroweft")
    assert_holds(facts(project), json.loads((KEPT / f"format-{version}.json").read_bytes()))
    run = project.runs[1]
    applied = apply_run(run, project.trials).findings().summary
    assert applied["r2_saved_modules"] == pytest.approx(run.findings.summary["fit_r2"], abs=1e-3)
