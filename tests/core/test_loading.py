import inspect
import typing

import mne
import numpy as np
import pytest

import neuroweft as nw
from neuroweft.io.settings import FurtherChoices, ImportSettings
from neuroweft.simulate import simulate


def words_of(annotation):
    parts = typing.get_args(annotation)
    if typing.get_origin(annotation) is typing.Literal:
        return set(parts) - {"auto"}
    return {None} if annotation is type(None) else set().union(*map(words_of, parts))


def test_the_signature_is_in_step_with_the_settings():
    parameters = inspect.signature(nw.load).parameters.values()
    named = [each for each in parameters if each.kind == each.KEYWORD_ONLY][1:]  # mapping
    types = {each.name: each.annotation for each in named} | FurtherChoices.__annotations__
    fields = ImportSettings.model_fields
    assert {name: words_of(each) for name, each in types.items()} == {
        name: words_of(info.annotation) for name, info in fields.items() if name != "files"
    }
    assert [each.default for each in named] == [fields[each.name].default for each in named]


@pytest.fixture
def epochs():
    info = mne.create_info(["Cz", "Pz"], 100, "eeg")
    return mne.EpochsArray(np.random.default_rng(0).random((4, 2, 5)), info, verbose=False)


def test_epochs_are_loaded_as_trials(epochs):
    assert nw.load(epochs).data == pytest.approx(epochs.get_data())


def test_choices_that_cannot_apply_are_refused(epochs, tmp_path):
    nw.save_project(nw.Project(simulate("emg").trials), tmp_path / "p.neuroweft")
    for source in (epochs, tmp_path / "p.neuroweft"):
        with pytest.raises(nw.InputError, match="“bin_width” does not apply"):
            nw.load(source, bin_width=0.02)
        with pytest.raises(nw.InputError, match="no setting “binwidth”"):
            nw.load(source, binwidth=0.02)
