"""Let work under way come to its end before something would cut it off."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QProgressBar, QWidget

from neuroweft_app.dialogs import ask
from neuroweft_app.job import Job
from neuroweft_app.run_queue import RunQueue
from neuroweft_app.widgets import column, plain_label


def wait_for(parent: QWidget, job: Job) -> bool:
    """Whether the job is over, without a failure that the user has yet to read."""
    patient = True
    while patient and job.busy:  # one task may start the next
        dialog = _WaitingDialog(parent, job)
        patient = dialog.exec() == QDialog.DialogCode.Accepted and not dialog.failed
        dialog.deleteLater()
    return patient


def end_runs(parent: QWidget, queue: RunQueue) -> bool:
    """Whether no run is under way, once the user has chosen to stop them or to wait for them.

    Runs that were waiting stay in the queue, since the user may yet decide not to leave.
    """
    if queue.current is None and not queue.waiting:
        return True
    title = queue.current.name if queue.current else None
    answer = ask.about_running(parent, title, len(queue.waiting))
    if answer == "stop":
        queue.stop()
    elif answer == "wait":
        queue.resume()
    return answer is not None and wait_for(parent, queue.job)


class _WaitingDialog(QDialog):
    def __init__(self, parent: QWidget, job: Job) -> None:
        super().__init__(parent)
        self.failed = False
        self.setWindowTitle("Please Wait")
        self.setWindowModality(Qt.WindowModality.WindowModal)
        self.setMinimumWidth(380)
        self._bar = QProgressBar(textVisible=False)
        buttons = QDialogButtonBox()
        buttons.addButton("Back to the Window", QDialogButtonBox.ButtonRole.RejectRole)
        label = plain_label(f"Waiting for “{job.title}” to finish.")
        column(label, self._bar, buttons, parent=self, margin=14)
        buttons.rejected.connect(self.reject)
        job.progressed.connect(self._show_progress)
        job.failed.connect(self._note_failure)
        job.ended.connect(self.accept)

    def _show_progress(self, fraction: float) -> None:
        self._bar.setValue(round(100 * fraction))

    def _note_failure(self) -> None:
        self.failed = True
