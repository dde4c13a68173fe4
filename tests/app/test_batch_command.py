import json

import pytest

from neuroweft_app.cli.commands import run_command
from tests.core.study.subjects import RECIPE, write_subjects


def status_of(*arguments):
    with pytest.raises(SystemExit) as end:
        run_command(["batch", *map(str, arguments)])
    return end.value.code


def test_the_status_tells_success_from_left_out_files_and_from_bad_input(tmp_path, capsys):
    recipe, out = tmp_path / "recipe.toml", tmp_path / "out"
    recipe.write_text(RECIPE.changed(model={"kind": None}).to_toml(), encoding="utf-8")
    files = write_subjects(tmp_path, 2)
    assert status_of(recipe, files[0], tmp_path / "absent.npz", "--out", out) == 1
    assert "absent.npz was left out" in capsys.readouterr().err
    assert status_of(recipe, *files, "--out", out) == 0
    assert json.loads((out / "summary.json").read_bytes())["n_files"] == 2
    assert status_of(out / "recipe.toml", "--out", out) == 0
    assert "Analysed 2 files" in capsys.readouterr().out
    assert status_of(recipe, "--out", tmp_path / "other") == 2
