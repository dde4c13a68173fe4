import io
import re
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.image import imread

from neuroweft.errors import InputError
from neuroweft.export.figures import export_figures, render_figures
from neuroweft.figures.layout import cell_numbers
from neuroweft.figures.print_text import house_style, text_width, wrapped
from neuroweft.figures.spec import Axis, Bars, Figure, Image, Line, Points
from tests.core.export.gallery import ODD_NAMES, gallery

pytestmark = pytest.mark.filterwarnings("ignore:Glyph")  # a machine may have no Japanese font


def pixels(figures, **options):
    return imread(io.BytesIO(render_figures(figures, "png", **options)))[..., :3]


def svg_texts(content):
    return [node.text for node in ElementTree.fromstring(content).findall(".//{*}text")]


def test_names_stay_text_as_typed():
    texts = svg_texts(render_figures(gallery()[1], "svg"))
    assert all(texts.count(name) == 2 for name in ODD_NAMES)  # as a tick and in the legend


@pytest.mark.parametrize("width", [60, 183])
def test_the_width_is_as_asked_and_nothing_touches_an_edge(width):
    picture = pixels(gallery(), width_mm=width, dpi=127)
    assert abs(picture.shape[1] - width * 5) <= 1
    assert picture[[0, -1]].min() == picture[:, [0, -1]].min() == 1 > picture.min()


def test_a_pdf_is_a_column_wide_with_real_fonts(tmp_path):
    export_figures(gallery()[0], tmp_path / "figure.PDF")
    content = (tmp_path / "figure.PDF").read_bytes()
    assert float(re.search(rb"/MediaBox \[ 0 0 ([\d.]+)", content)[1]) == pytest.approx(
        89 * 72 / 25.4
    )
    assert b"/CIDFontType2" in content and b"/Type3" not in content


@pytest.mark.parametrize(("names", "first_on_top"), [(("a", "b"), True), ((), False)])
def test_an_image_s_first_row_is_on_top_where_rows_have_names(names, first_on_top):
    image = Image(np.arange(2), np.arange(2), np.array([[1, 1], [-1, -1]]), "", "diverging")
    picture = pixels(Figure("", Axis(""), Axis("", names), (image,)), dpi=50)
    red, _, blue = picture[len(picture) // 4, picture.shape[1] // 2]
    assert (red > blue) == first_on_top


def test_empty_and_missing_values_draw():
    nothing, gaps = np.empty(0), np.full(1, np.nan)
    one = np.zeros(1)
    layers = [
        (),
        (Line(nothing, nothing, "a"),),
        (Points(one, gaps), Bars(one, gaps)),
        (Image(one, one, gaps[None], "z"),),
    ]
    figures = [Figure(f"Case {n}", Axis("x"), Axis("y"), each) for n, each in enumerate(layers)]
    assert sum("Case" in text for text in svg_texts(render_figures(figures, "svg"))) == 4


def test_threads_and_a_user_s_settings_change_nothing():
    figures = gallery()[:2]
    alone = [render_figures(figure, "svg") for figure in figures]
    with (
        matplotlib.rc_context({"text.usetex": True, "font.size": 30}),
        ThreadPoolExecutor(4) as pool,
    ):
        assert list(pool.map(render_figures, figures * 2, ["svg"] * 4)) == alone * 2
        assert matplotlib.rcParams["font.size"] == 30


@given(st.text("abW i", max_size=120), st.floats(20, 200))
def test_wrapping_fits_and_loses_no_letter(text, width):
    with house_style(text):
        lines = wrapped(text, width)
        assert text_width(lines) <= width
    assert "".join(lines.split()) == "".join(text.split())


@pytest.mark.parametrize(
    ("name", "width", "message"),
    [
        ("a.jpg", 89, "must end in"),
        ("a.pdf", 5, "from 40 to 400"),
        ("no/a.svg", 89, "Cannot write"),
    ],
)
def test_what_cannot_be_written_is_explained(tmp_path, name, width, message):
    with pytest.raises(InputError, match=message):
        export_figures(gallery()[0], tmp_path / name, width_mm=width)
    assert not list(tmp_path.iterdir())


def test_a_small_confusion_matrix_has_its_numbers():
    places, axis = np.arange(2), Axis("Class", ("left", "right"))
    image = Image(places, places, np.array([[100, 0], [37.4, 62.6]]), "%", limits=(0, 100))
    cells = cell_numbers(Figure("Confusion", axis, axis, (image,)))
    assert [cell[:3] for cell in cells] == [(0, 0, "100"), (0, 1, "37"), (1, 1, "63")]
    assert not cell_numbers(Figure("Other", axis, Axis("Module", ("a", "b")), (image,)))
