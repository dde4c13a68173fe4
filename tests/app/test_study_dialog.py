from neuroweft_app.dialogs.study import StudyDialog


def test_a_study_needs_files_and_a_folder(qtbot, tmp_path):
    dialog = StudyDialog()
    qtbot.addWidget(dialog)
    assert not dialog.start.isEnabled()
    first, second = str(tmp_path / "<b>a.npz"), str(tmp_path / "b.npz")
    dialog.add([first, second, first])
    dialog.add([second])
    assert (dialog.files, dialog.folder) == ([first, second], tmp_path / "study")
    assert dialog.start.isEnabled() and not dialog.overwrite

    dialog.listed.item(0).setSelected(True)
    dialog.remove.click()
    assert dialog.files == [second]
    dialog.destination.setText("results")
    assert dialog.folder == tmp_path / "results"
    dialog.destination.clear()
    assert not dialog.start.isEnabled()
