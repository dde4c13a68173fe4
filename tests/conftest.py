import os

import pytest
from hypothesis import settings

from tests.recordings import RECORDINGS

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def private_home(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("NEUROWEFT_HOME", str(tmp_path_factory.mktemp("home")))


@pytest.fixture(scope="session")
def recordings():
    if not RECORDINGS.is_dir():
        pytest.skip("the real recordings are absent: set NEUROWEFT_RECORDINGS to their folder")
    return RECORDINGS
