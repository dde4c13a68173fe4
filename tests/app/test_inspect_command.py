import shlex

import pytest

from neuroweft_app.cli.commands import run_command
from tests.format_samples import written


def inspect(capsys, *arguments):
    with pytest.raises(SystemExit) as end:
        run_command(["inspect", *map(str, arguments)])
    return end.value.code, *capsys.readouterr()


@pytest.mark.parametrize("name", ["cells.mat", "long.csv", "motion.c3d"])
def test_the_options_that_it_prints_give_the_same_trials(capsys, tmp_path, name):
    path, _, _ = written(name, tmp_path)
    status, report, _ = inspect(capsys, path)
    assert status == 0
    assert "8 trials × 3 channels" in report
    options = [line.partition("   (")[0] for line in report.splitlines() if "  --" in line]
    _, again, _ = inspect(capsys, path, *shlex.split(" ".join(options)))
    assert "(check" not in again
    assert again.partition("Trials\n")[2][:90] == report.partition("Trials\n")[2][:90]


def test_the_contents_are_listed_even_if_the_import_fails(capsys, tmp_path):
    status, report, error = inspect(capsys, written("arrays.npz", tmp_path)[0], "--variable", "x")
    assert status == 2
    assert "data: 8 × 3 × 50 array" in report
    assert "no data named “x”" in error
