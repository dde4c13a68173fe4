import doctest
import inspect
import os
import subprocess
import sys
from pathlib import Path

import pytest

import neuroweft as nw

WITHOUT_EXAMPLE = {"Trials"}


@pytest.mark.parametrize("name", sorted(set(nw.__all__) - WITHOUT_EXAMPLE))
def test_each_public_name_has_an_example_that_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = inspect.getdoc(getattr(nw, name))
    examples = doctest.DocTestParser().get_doctest(text, {"nw": nw}, name, None, 0)
    outcome = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples)
    assert outcome.attempted and not outcome.failed


def test_importing_the_package_loads_none_of_it():
    code = "import sys, neuroweft; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert [name for name in loaded if name.startswith(("neuroweft", "numpy"))] == ["neuroweft"]


@pytest.mark.slow
def test_a_type_checker_knows_the_public_names(tmp_path):
    pytest.importorskip("mypy")
    lines = ["import neuroweft as nw", "nw.decodee", "reveal_type(nw.decode)"]
    lines += ["nw.load('a', notch=50, window=(0, 1))", "nw.load('a', noch=50)"]
    (tmp_path / "use.py").write_text("\n".join(lines))
    core = Path(nw.__file__).parents[1]
    said = subprocess.run(
        [sys.executable, "-m", "mypy", "--follow-imports=silent", tmp_path / "use.py"],
        env=os.environ | {"MYPYPATH": str(core)},
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
    ).stdout
    assert 'use.py:2: error: Module has no attribute "decodee"' in said
    assert 'use.py:3: note: Revealed type is "def (trials: neuroweft.data.trials.Trials' in said
    assert "use.py:4" not in said
    assert 'use.py:5: error: Unexpected keyword argument "noch"' in said
