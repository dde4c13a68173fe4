"""Random actions in the window, with its invariants checked after each.

python -m tests.stress.monkey [ACTIONS] [SEED]
"""

import logging
import os
import random
import sys
import tempfile
from collections import Counter
from pathlib import Path

from PySide6.QtWidgets import QComboBox

from neuroweft_app.launch import create_application
from neuroweft_app.worker import Worker
from tests.app.files import saved_trials
from tests.app.user import Button, User, pause, wait_until

WEIGHTS = {
    "bring": 1.5, "change": 6, "run": 6, "stop": 2, "wait": 5, "look": 5,
    "choose": 3, "use_run": 3, "undo": 2, "save": 1, "reopen": 0.6, "close": 0.15,
}  # fmt: skip


class Monkey:
    def __init__(self, seed, folder):
        self.rng, self.folder, self.user = random.Random(seed), folder, User()
        shapes = [(30, 4, 6), (18, 1, 9), (24, 7, 1)]
        self.files = [saved_trials(folder, f"{i}.npz", shape) for i, shape in enumerate(shapes)]
        (folder / "cut.npz").write_bytes(self.files[0].read_bytes()[:300])
        self.files.append(folder / "cut.npz")
        self.done = Counter()

    def act(self):
        name = self.rng.choices(list(WEIGHTS), list(WEIGHTS.values()))[0]
        if self.user.window.opening.dialog is not None:
            name = "answer_dialog"
        elif self.user.session.trials is None and name != "reopen":
            name = "bring"
        self.user.answer = self.rng.choice([Button.Discard, Button.Cancel, Button.Yes])
        getattr(self, name)()
        self.done[name] += 1
        pause(self.rng.choice([0, 1, 15]))
        self.check()

    def check(self):
        user, window = self.user, self.user.window
        assert "fault of its own" not in user.error, user.error
        run = user.session.selected
        assert run is None or run in user.session.runs
        assert window.runs.list.topLevelItemCount() == len(user.session.runs)
        if not window.analysing.job.busy:
            shown = {id(view.page) for view in window.results.pages.values() if view.page}
            assert shown == {id(page) for page in (run.findings.pages if run else ())}
            assert run is None or user.sentence == run.findings.sentence

    def _try(self, text, *paths):
        if self.user.action(text).isEnabled():
            self.user.menu(text, *paths)

    def bring(self):
        self.user.drop(self.rng.choice(self.files))
        if self.user.session.trials is None:
            wait_until(lambda: self.user.window.opening.dialog is not None)

    def answer_dialog(self):
        dialog = self.user.window.opening.dialog
        if self.rng.random() < 0.1:
            dialog.reject()
        else:
            dialog.import_button.click()
        pause(30)

    def change(self):
        parameters = self.user.window.parameters
        parameters.fold.button.setChecked(True)
        boxes = [box for box in parameters.findChildren(QComboBox) if box.isVisible()]
        box = self.rng.choice([*boxes, parameters.analysis_box])
        if box.count() and box.model().item(index := self.rng.randrange(box.count())).isEnabled():
            box.setCurrentIndex(index)
            box.activated.emit(index)

    def run(self):
        self.user.window.analysing.run.trigger()

    def stop(self):
        self.user.window.stop.trigger()

    def wait(self):
        pause(self.rng.choice([30, 200]))

    def look(self):
        tabs = self.user.window.results.tabs
        self.user.tab(tabs.tabText(self.rng.randrange(tabs.count())))
        for page in self.user.window.results.pages.values():
            page.slider.setValue(self.rng.randint(0, page.slider.maximum()))

    def choose(self):
        runs = self.user.session.runs
        self.user.choose_runs(*self.rng.sample(runs, min(len(runs), self.rng.randint(1, 2))))

    def use_run(self):
        entry = self.rng.choice(["Delete Run", "Restore", "Compare", "Numbers"])
        self._try(entry, self.folder / "numbers.npz")

    def undo(self):
        self._try(self.rng.choice(["Undo", "Redo"]))

    def save(self):
        self._try("Save Project", self.folder / "work.neuroweft")

    def reopen(self):
        self._try(self.rng.choice(["Open Project", "New Project"]), self.folder / "work.neuroweft")

    def close(self):
        self.user.leave()
        assert not Worker.running
        self.user = User()


def play(actions, seed, folder):
    monkey = Monkey(seed, folder)
    try:
        for _ in range(actions):
            monkey.act()
    finally:
        monkey.user.leave()
    return monkey.done


def main():
    actions, seed = map(int, [*sys.argv[1:], *["3000", "0"][len(sys.argv) - 1 :]])
    logging.basicConfig()
    unhandled = []
    sys.excepthook = lambda *error: (unhandled.append(error), sys.__excepthook__(*error))
    with tempfile.TemporaryDirectory() as folder:
        os.environ["NEUROWEFT_HOME"] = folder
        create_application()
        print(dict(play(actions, seed, Path(folder))), f"{len(unhandled)} unhandled errors")
    return bool(unhandled)


if __name__ == "__main__":
    sys.exit(main())
