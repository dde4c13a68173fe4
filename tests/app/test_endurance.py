import gc
import tracemalloc

import pytest
from PySide6.QtCore import QObject

from tests.app.files import saved_trials
from tests.app.user import Button
from tests.stress.monkey import WEIGHTS, play

pytestmark = pytest.mark.slow


def test_random_actions_break_nothing(new_user, tmp_path):
    done = play(actions=1000, seed=0, folder=tmp_path)
    assert min(done[name] for name in WEIGHTS if name != "close") > 0
    reached = "give_role", "click in the Overview", "Name and Order", "Add to the Queue", "Resume"
    assert min(done[name] for name in reached) > 0


def test_memory_stays_flat_over_100_runs(user, tmp_path):
    def run_and_delete(times):
        for _ in range(times):
            user.run()
            user.menu("Delete Run")
        user.settle()
        gc.collect()
        return tracemalloc.get_traced_memory()[0], len(user.window.findChildren(QObject))

    user.import_files(saved_trials(tmp_path, shape=(40, 6, 10)))
    user.enter("Analysis", "Find modules")
    user.answer = Button.Yes
    run_and_delete(5)
    tracemalloc.start()
    try:
        (early, objects_early), (late, objects_late) = run_and_delete(10), run_and_delete(90)
    finally:
        tracemalloc.stop()
    assert late - early < 1_000_000
    assert objects_late <= objects_early + 5
