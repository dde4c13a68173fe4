"""What this copy is made of, for a bug report or a methods section."""

import platform
from importlib.metadata import version

from PySide6.QtCore import QSysInfo, Qt, qVersion
from PySide6.QtWidgets import QApplication, QDialog, QDialogButtonBox, QFormLayout, QLabel, QWidget

from neuroweft import __version__
from neuroweft_app.widgets import column, plain_label, row

_LIBRARIES = ("NumPy", "SciPy", "scikit-learn", "pandas", "Matplotlib", "MNE", "h5py", "pyqtgraph")
_LICENCES = (
    "Free software under the BSD 3-Clause licence. It uses Qt and PySide under the GNU LGPL, "
    "version 3. The installers hold every library’s licence in LICENCES.txt."
)


def versions() -> dict[str, str]:
    """Read from the packages' records, since importing them all would take seconds."""
    return {
        "Neuroweft": __version__,
        "System": f"{QSysInfo.prettyProductName()}, {QSysInfo.currentCpuArchitecture()}",
        "Python": platform.python_version(),
        "Qt": str(qVersion()),
        **{library: version(library) for library in _LIBRARIES},
    }


class AboutDialog(QDialog):
    def __init__(self, parent: QWidget | None) -> None:
        super().__init__(parent)
        self.setWindowTitle("About Neuroweft")
        found = versions()
        icon = QLabel(pixmap=QApplication.windowIcon().pixmap(56))
        table = QFormLayout(labelAlignment=Qt.AlignmentFlag.AlignLeft)
        table.setVerticalSpacing(4)
        table.setHorizontalSpacing(16)
        for name, number in found.items():
            table.addRow(plain_label(name, role="hint", wrap=False), plain_label(number))
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        buttons.rejected.connect(self.reject)
        self.copy = buttons.addButton("&Copy Versions", QDialogButtonBox.ButtonRole.ActionRole)
        text = "\n".join(f"{name} {number}" for name, number in found.items())
        self.copy.clicked.connect(lambda: QApplication.clipboard().setText(text))

        layout = column(parent=self, margin=18)
        layout.setSpacing(12)
        layout.addLayout(row(icon, plain_label("Neuroweft", role="title", wrap=False), None))
        layout.addLayout(table)
        layout.addWidget(plain_label(_LICENCES, role="hint"))
        layout.addWidget(buttons)
        self.setMinimumWidth(self.fontMetrics().averageCharWidth() * 60)
