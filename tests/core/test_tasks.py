import threading
from concurrent.futures import CancelledError

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from neuroweft.parallel import gather
from neuroweft.tasks import Progress, finish, portion
from neuroweft.threads import one_blas_thread


def counting(steps, result=None):
    for step in range(steps):
        yield Progress(step / steps)
    return result


@pytest.fixture(params=["1", "3"])
def threads(request, monkeypatch):
    monkeypatch.setenv("NEUROWEFT_THREADS", request.param)


def test_a_portion_maps_its_progress_into_its_share():
    seen = []
    assert finish(portion(counting(2, "done"), 0.5, 0.7, "Half"), seen.append) == "done"
    assert [(step.fraction, step.message) for step in seen] == [(0.5, "Half"), (0.6, "Half")]


def test_results_come_back_in_order(threads):
    tasks = [counting(3000 - 500 * index, index) for index in range(6)]
    assert finish(gather(tasks, "Fold")) == list(range(6))


def test_cancelling_reaches_every_thread(threads):
    def endless():
        while True:
            yield Progress(0.0)

    def cancel(_):
        raise CancelledError

    before = threading.active_count()
    with pytest.raises(CancelledError):
        finish(gather([endless() for _ in range(5)], "Fold"), cancel)
    assert threading.active_count() == before


def test_an_error_in_one_task_is_raised(threads):
    def failing():
        yield Progress(0.0)
        raise KeyError("fold")

    with pytest.raises(KeyError):
        finish(gather([counting(5), failing(), counting(5)], "Fold"))


def test_overlapping_limits_restore_the_first_value():
    def blas_threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    finish(counting(1))
    with threadpool_limits(2, "blas"):
        before = blas_threads()
        first, second = one_blas_thread(), one_blas_thread()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert blas_threads() <= {1}
        second.__exit__(None, None, None)
        assert blas_threads() == before
