"""Derive every system's icon from the one drawing: python packaging/icons.py FOLDER"""

import sys
from pathlib import Path

from PIL import Image
from places import ICON
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer


def write_icons(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    canvas = QImage(1024, 1024, QImage.Format.Format_ARGB32)
    canvas.fill(Qt.GlobalColor.transparent)
    with QPainter(canvas) as painter:
        QSvgRenderer(str(ICON)).render(painter)
    canvas.save(str(folder / "neuroweft.png"))
    with Image.open(folder / "neuroweft.png") as picture:
        picture.save(folder / "neuroweft.ico")
        picture.save(folder / "neuroweft.icns")


if __name__ == "__main__":
    write_icons(Path(sys.argv[1]))
