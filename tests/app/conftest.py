import gc
import threading

import pytest

from neuroweft_app.worker import Worker
from tests.app.user import User
from tests.app.visitor import Visitor


@pytest.fixture
def new_user(qapp):
    """Opens windows, and fails the test if a thread outlives them."""
    from neuroweft_app.worker import Worker

    threads = set(threading.enumerate())
    users = []

    def create():
        users.append(User())
        return users[-1]

    yield create
    for each in reversed(users):
        each.leave()
    assert not Worker.running
    assert gc.isenabled()
    left = [t.name for t in set(threading.enumerate()) - threads if not t.name.startswith("Dummy")]
    assert not left


@pytest.fixture
def user(new_user):
    return new_user()


@pytest.fixture
def visit(qtbot):
    threads = set(threading.enumerate())
    yield lambda path, settings=None: Visitor(qtbot, path, settings)
    Worker.stop_all()
    assert not [t for t in set(threading.enumerate()) - threads if not t.name.startswith("Dummy")]
