import json
import os
import subprocess
import sys

import numpy as np
import pytest

import neuroweft as nw
from neuroweft_app.cli.commands import run_command
from tests.app.files import saved_trials


def command(*arguments):
    with pytest.raises(SystemExit) as end:
        run_command(["run", *map(str, arguments)])
    return end.value.code


def summary(folder):
    return json.loads((folder / "summary.json").read_text(encoding="utf-8"))


def test_the_command_its_recipe_and_python_agree(tmp_path):
    path = saved_trials(tmp_path)
    assert command(path, "--label", "direction", "--random-state", 3, "--out", tmp_path / "a") == 0
    assert command(tmp_path / "a/recipe.toml", "--out", tmp_path / "b") == 0
    result = nw.decode(nw.load(path), "direction", random_state=3)
    for folder in ("a", "b"):
        written = summary(tmp_path / folder)
        for name in ("accuracy", "chance", "p_value"):
            assert written[name] == getattr(result, name)


def test_options_reach_the_recipe(tmp_path):
    options = "--analysis over_time --option width=3 --model none --scaling none --permutations 0"
    assert command(saved_trials(tmp_path), *options.split(), "--out", tmp_path / "out") == 0
    recipe = nw.Recipe.read(tmp_path / "out/recipe.toml")
    assert (recipe.options["width"], recipe.model.kind, recipe.decoding.scaling) == (3, None, None)
    assert recipe.decoding.label == "direction"


def test_earlier_results_are_kept_unless_asked(tmp_path, capsys):
    arguments = (saved_trials(tmp_path), "--permutations", 0, "--out", tmp_path / "out")
    assert command(*arguments) == 0
    before = summary(tmp_path / "out")
    assert command(*arguments, "--n-spatial", 1) == 2
    assert "--overwrite" in capsys.readouterr().err
    assert summary(tmp_path / "out") == before
    assert command(*arguments, "--n-spatial", 1, "--overwrite") == 0


@pytest.mark.parametrize(
    ("arrays", "options", "cause"),
    [
        ({"side": np.zeros(12)}, "--label side", "one class"),
        ({"side": np.arange(11) % 2}, "--label side", "11"),
        ({"side": np.arange(12) % 2}, "--label sid", "no column “sid”"),
        ({"side": np.arange(12) % 2}, "--n-spatial 9", "4 channels"),
        ({"side": np.arange(12) % 2}, "--folds 1", "folds"),
        ({"side": np.arange(12) % 2}, "--option width", "NAME=VALUE"),
    ],
)
def test_bad_input_ends_with_status_2_and_its_cause(tmp_path, capsys, arrays, options, cause):
    np.savez(tmp_path / "a.npz", data=np.random.default_rng(0).random((12, 4, 5)), **arrays)
    assert command(tmp_path / "a.npz", *options.split(), "--out", tmp_path / "out") == 2
    assert cause in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_a_run_imports_no_qt(tmp_path):
    code = "import sys; sys.modules['PySide6'] = None; from neuroweft_app.cli import main; main()"
    arguments = ["run", saved_trials(tmp_path), "--permutations", "0", "--out", tmp_path / "out"]
    subprocess.run([sys.executable, "-c", code, *arguments], check=True)
    assert summary(tmp_path / "out")["accuracy"] > summary(tmp_path / "out")["chance"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_without_a_display_the_command_is_suggested():
    unset = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    environment = {name: value for name, value in os.environ.items() if name not in unset}
    ended = subprocess.run(
        [sys.executable, "-m", "neuroweft_app"], env=environment, capture_output=True, text=True
    )
    assert ended.returncode == 2
    assert "neuroweft run" in ended.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="other systems bundle what Qt needs")
def test_a_missing_library_is_named_with_its_package(monkeypatch):
    from neuroweft_app import requirements

    monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
    monkeypatch.setenv("DISPLAY", ":0")
    monkeypatch.setattr(requirements, "_loads", lambda library: "cursor" not in library)
    assert "sudo apt install libxcb-cursor0\n" in requirements.window_system_problem()


def test_overwriting_keeps_a_hand_written_recipe_but_not_a_copy_of_our_own(tmp_path):
    out, mine = tmp_path / "out", "# mine\nanalysis = 'fit'\n"
    out.mkdir()
    (out / "recipe.toml").write_text(mine)
    for _ in range(2):
        assert (
            command(out / "recipe.toml", saved_trials(tmp_path), "--out", out, "--overwrite") == 0
        )
    assert [path.read_text() for path in (out / "earlier files").iterdir()] == [mine]
