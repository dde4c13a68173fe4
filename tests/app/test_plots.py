import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QTextDocument

from neuroweft.figures.palette import SCALES
from neuroweft.figures.spec import Axis, Band, Figure, Image, Line, Points
from neuroweft_app.plots.readout import read
from neuroweft_app.plots.view import FigureView

X = np.arange(3.0)


@pytest.fixture
def view(qtbot):
    qtbot.addWidget(view := FigureView())
    view.resize(500, 400)
    view.show()
    return view


def place(view, x, y):
    view.grab()
    return view.canvas.mapFromScene(view.box.mapViewToScene(QPointF(x, y)))


def test_users_text_stays_text(view):
    text = "<b>x</b> & a$b$"
    view.draw(Figure(text, Axis(text), Axis(text), (Line(X, X, text),)))
    legend = QTextDocument()
    legend.setHtml(view.legend.text())
    assert text in legend.toPlainText()
    assert view.title.textFormat() == Qt.TextFormat.PlainText
    labels = [item.label for item in view.canvas.items() if hasattr(item, "label")]
    assert [label.toPlainText().strip() for label in labels] == [text, text]


@pytest.mark.parametrize("scale", [1e-13, 1.0, 1e9])
def test_an_image_is_drawn_the_right_way_round_at_any_scale(view, scale):
    values = np.array([[0.0, 0, 1], [0, 0, 0]]) * scale
    image = Image(X, X[:2], values, "Value")
    view.draw(Figure("", Axis("x"), Axis("y", names=("top", "bottom")), (image,)))
    high, low = place(view, 2, 0), place(view, 2, 1)
    picture = view.canvas.grab().toImage()
    assert high.y() < low.y()
    assert picture.pixelColor(high) == QColor(SCALES["sequential"][-1])
    assert picture.pixelColor(low) == QColor(SCALES["sequential"][0])


def test_tiny_values_fill_the_axis(view):
    view.draw(Figure("", Axis("x"), Axis("y"), (Line(X, X * 1e-13),)))
    assert view.box.viewRange()[1] == pytest.approx([0, 2e-13], abs=3e-14)


def test_missing_values_alone_can_be_drawn(view):
    none = X * np.nan
    layers = (Band(X, none, none), Line(X, none), Points(X, none, low=none, high=none))
    view.draw(Figure("", Axis("x", log=True), Axis("y"), layers))
    view.grab()
    assert np.isfinite(view.box.viewRange()).all()


def test_a_click_on_a_point_asks_for_its_frame(view, qtbot):
    view.draw(Figure("", Axis("x"), Axis("y"), (Points(X, X, frames=(7, 8, 9)), Line(X, X))))
    with qtbot.waitSignal(view.frame_clicked) as clicked:
        qtbot.mouseClick(view.canvas.viewport(), Qt.MouseButton.LeftButton, pos=place(view, 1, 1))
    assert clicked.args == [8]


def test_the_read_out_names_the_cell():
    image = Image(X, X[:2], np.arange(6.0).reshape(2, 3), "Rate (Hz)")
    figure = Figure("", Axis("Time (s)"), Axis("Muscle", names=("a", "b")), (image,))
    assert read(figure, 1.9, 1.2, (0.01, 0.01)).text == "Time (s): 2\nMuscle: b\nRate (Hz): 5"
