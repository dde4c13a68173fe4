import numpy as np

import neuroweft as nw
from tests.app.files import saved_trials
from tests.app.user import wait_until


def test_the_window_works_on_the_selected_trials(user, tmp_path):
    user.import_files(saved_trials(tmp_path))
    session = user.window.session
    half = {"name": "half", "how": "split", "columns": "direction"}
    session.edit_recipe(
        session.recipe.changed(selection={"derived": [half], "trial_numbers": "1-40"})
    )
    user.enter("Label", "half")
    wait_until(lambda: session.design is not None)
    assert (session.design.label, len(session.design.used)) == ("half", 40)
    assert user.window.data.size_text.text().startswith("40 trials")
    run = user.run()
    assert run.findings.summary["accuracy"] == nw.analyse(session.trials, session.recipe).accuracy

    session.edit_recipe(session.recipe.changed(selection={"channel_names": "absent"}))
    wait_until(lambda: "“absent”" in session.obstacles["decode"])
    assert session.design is None


def test_rejections_are_undone_like_any_setting(user, tmp_path):
    user.import_files(saved_trials(tmp_path))
    session = user.window.session
    session.reject(trials=[0, 1, 2, 6], channels=[1])
    session.readmit(trials=[1])
    assert session.recipe.selection.rejected_trials == "1, 3, 7"
    expected = np.delete(np.delete(session.trials.data, [0, 2, 6], axis=0), 1, axis=1)
    np.testing.assert_array_equal(session.analysed.data, expected)
    session.undo_stack.undo()
    assert session.recipe.selection.rejected_trials == "1-3, 7"
