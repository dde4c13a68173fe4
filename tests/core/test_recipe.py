import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

import neuroweft as nw

names = st.text(st.characters(exclude_categories=["Cs"]), min_size=1, max_size=8)


@given(label=names, group=st.none() | names, kind=st.sampled_from([None, "space_by_time"]))
def test_a_recipe_comes_back_from_toml(tmp_path_factory, label, group, kind):
    recipe = nw.Recipe.checked(
        {"decoding": {"label": label, "group": group, "scaling": None}, "model": {"kind": kind}}
    )
    path = tmp_path_factory.mktemp("recipe") / "recipe.toml"
    path.write_text(recipe.to_toml(), encoding="utf-8")
    assert nw.Recipe.read(path) == recipe


def test_files_are_relative_to_the_recipe(tmp_path):
    (tmp_path / "recipe.toml").write_text("[data]\nfiles = ['a.mat']")
    assert nw.Recipe.read(tmp_path / "recipe.toml").data.files == (str(tmp_path / "a.mat"),)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[decoding]\nfoldz = 3", "no setting “decoding.foldz”"),
        ("[model]\nn_spatial = -1", "“model.n_spatial” cannot be -1.*greater than.*'auto'"),
        ("[model", "line 1|end of document"),
    ],
)
def test_a_bad_recipe_names_the_cause(tmp_path, text, cause):
    (tmp_path / "recipe.toml").write_text(text)
    with pytest.raises(nw.InputError, match=cause):
        nw.Recipe.read(tmp_path / "recipe.toml")


def test_the_recipe_imports_nothing_heavy():
    code = "import sys, neuroweft; neuroweft.Recipe(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pandas", "scipy", "sklearn", "matplotlib", "PySide6"} & set(loaded)


@pytest.mark.parametrize("name", nw.__all__)
def test_every_public_name_is_documented(name):
    assert getattr(nw, name).__doc__
