from matplotlib.image import imread
from PySide6.QtWidgets import QDialogButtonBox

from neuroweft.tasks import finish
from neuroweft_app.dialogs import ask
from neuroweft_app.dialogs.export_figure import ExportFigureDialog
from tests.core.export.gallery import gallery


def test_the_file_has_the_chosen_format_and_width(qtbot, tmp_path, monkeypatch):
    dialog = ExportFigureDialog(gallery()[:1])
    qtbot.addWidget(dialog)
    assert (dialog.columns.currentText(), dialog.millimetres.value()) == ("One column", 89)
    dialog.kind.setCurrentIndex(dialog.kind.findData("png"))
    dialog.millimetres.setValue(127)
    assert dialog.columns.currentIndex() == -1
    export = dialog.findChild(QDialogButtonBox).button(QDialogButtonBox.StandardButton.Save)

    monkeypatch.setattr(ask, "new_file", lambda *_: None)
    export.click()
    assert not dialog.result()
    monkeypatch.setattr(ask, "new_file", lambda _, __, stem, kinds: tmp_path / (stem + min(kinds)))
    export.click()
    finish(dialog.task)
    assert abs(imread(tmp_path / "decoding_over_time.png").shape[1] - 5 * 600) <= 1
