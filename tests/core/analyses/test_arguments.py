import doctest
import inspect

import numpy as np
import pandas as pd
import pytest

import neuroweft as nw
from neuroweft.analyses.registry import find_analysis
from neuroweft.decoding import paired
from neuroweft.simulate import simulate
from neuroweft.stats.settings import DecodingSettings

FUNCTIONS = {
    nw.decode: "decode",
    nw.check_design: "decode",
    nw.decode_over_time: "over_time",
    nw.decode_across_time: "across_time",
    nw.choose_modules: "choose_modules",
    nw.drop_channels: "drop_channels",
}
OTHERS = nw.analyse, nw.apply_run, nw.compare_runs, nw.run_study, paired.compare_runs
TRIALS = simulate("emg", shape=(60, 8, 10)).trials
PLAIN = {"model": None, "permutations": 0, "smoothing": 0}


@pytest.mark.parametrize("function", FUNCTIONS)
def test_a_signature_has_every_setting_with_its_default(function):
    fields = DecodingSettings.model_fields | find_analysis(FUNCTIONS[function]).options.model_fields
    defaults = {name: each.default for name, each in inspect.signature(function).parameters.items()}
    del defaults["trials"], defaults["model"], defaults["random_state"]
    assert defaults == {name: field.default for name, field in fields.items()}


@pytest.mark.parametrize("function", [*FUNCTIONS, *OTHERS])
def test_the_example_of_a_docstring_runs(function, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (example,) = doctest.DocTestFinder().find(function)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert failed == 0 < attempted


@pytest.mark.parametrize(
    "form",
    [
        list,
        np.array,
        lambda y: np.array(y)[:, None],
        lambda y: pd.Series(y, index=range(60, 0, -1)),
    ],
)
def test_a_label_may_be_given_as_values(form):
    labels, expected = (
        form(list(TRIALS.table["direction"])),
        nw.decode(TRIALS, "direction", **PLAIN),
    )
    for trials, name in ((TRIALS, "direction"), (TRIALS.replace(table={}), "label")):
        result = nw.decode(trials, labels, **PLAIN)
        assert (result.design.label, result.accuracy) == (name, expected.accuracy)


def test_values_replace_no_column_and_must_be_one_per_trial():
    values = pd.Series(np.arange(60) % 2, name="direction")
    result = nw.decode(TRIALS, values, **PLAIN)
    assert (result.design.label, result.chance) == ("direction_2", 0.5)
    assert "direction_2" not in TRIALS.table
    with pytest.raises(nw.InputError, match=r"60 trials.*\(59,\)"):
        nw.decode(TRIALS, values[1:])
