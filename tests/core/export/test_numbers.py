import csv
import dataclasses
from functools import partial

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy.io import loadmat

from neuroweft.errors import InputError
from neuroweft.export.numbers import FORMATS, export_numbers
from neuroweft.findings import Findings
from tests.core.export.gallery import ODD_NAMES, gallery
from tests.core.project.examples import odd_run

read_excel = partial(pd.read_excel, engine="openpyxl")
RUN = odd_run()
SCORES = RUN.findings.tables["predictions"]["score"]
COEFFICIENTS = RUN.findings.arrays["coefficients"]


def run_with(**tables):
    return dataclasses.replace(RUN, findings=Findings(tables=tables))


def test_a_workbook_holds_names_as_text_and_no_formula(tmp_path):
    export_numbers(RUN, tmp_path / "n.xlsx")
    book = openpyxl.load_workbook(tmp_path / "n.xlsx")
    assert book.sheetnames == ["summary", "predictions", "spatial_modules", "coefficients"]
    assert all(cell.data_type != "f" for sheet in book for row in sheet for cell in row)
    assert [cell.value for cell in book["predictions"]["B"]] == ["=name", *ODD_NAMES]
    sheets = read_excel(tmp_path / "n.xlsx", sheet_name=None, index_col=0)
    np.testing.assert_allclose(sheets["predictions"]["score"], SCORES, rtol=1e-15)
    np.testing.assert_array_equal(sheets["coefficients"], COEFFICIENTS.reshape(200, 6))


def test_csv_keeps_every_digit_and_disarms_only_formulas(tmp_path):
    written = export_numbers(RUN, tmp_path / "n.csv")
    assert sorted(written) == sorted(tmp_path.iterdir()) and len(written) == 4
    table = pd.read_csv(tmp_path / "n-predictions.csv", dtype=str)
    np.testing.assert_array_equal(list(map(float, table["score"])), SCORES)
    assert list(table["'=name"]) == ["'=1+1", *ODD_NAMES[1:]]

    names = ["-45", "+1.5", "-", "a,b\nc", "-1+1", "@A1", " =1", "+SUM(A1)"]
    *_, path = export_numbers(run_with(t={"name": np.array(names)}), tmp_path / "m.csv")
    with path.open(encoding="utf-8-sig", newline="") as stream:
        assert [row[0] for row in csv.reader(stream)][1:] == names[:4] + [
            f"'{n}" for n in names[4:]
        ]


def test_mat_has_arrays_in_shape_and_tables_as_structs(tmp_path):
    export_numbers(RUN, tmp_path / "n.mat")
    found = loadmat(tmp_path / "n.mat", simplify_cells=True)
    np.testing.assert_array_equal(found["coefficients"], COEFFICIENTS)
    np.testing.assert_array_equal(found["predictions"]["score"], SCORES)
    assert tuple(found["predictions"]["name"]) == tuple(found["channel_names"]) == ODD_NAMES
    assert found["predictions"]["column_names"][1] == "=name"
    assert found["summary"]["accuracy"] == 0.97


def test_npz_opens_without_pickles(tmp_path):
    export_numbers(RUN, tmp_path / "n.npz")
    with np.load(tmp_path / "n.npz", allow_pickle=False) as archive:
        found = dict(archive)
    np.testing.assert_array_equal(found["coefficients"], COEFFICIENTS, strict=True)
    assert tuple(found["predictions/=name"]) == ODD_NAMES
    assert found["summary/accuracy"] == 0.97


def test_a_figure_s_numbers_are_those_drawn(tmp_path):
    curve, bars, *_, picture = gallery()
    table = (
        pd.read_csv(export_numbers(curve, tmp_path / "curve.csv")[0])
        .set_index(["Series", "Drawn as"])
        .sort_index()
    )
    np.testing.assert_allclose(table.loc["With modules", "line"][curve.y.label], curve.layers[1].y)
    np.testing.assert_allclose(table.loc["With modules", "band"]["Low"], curve.layers[0].low)
    assert table.loc["Chance", "rule"][curve.y.label].item() == 25
    assert tuple(read_excel(export_numbers(bars, tmp_path / "bars.xlsx")[0])["Muscle"]) == ODD_NAMES
    image = read_excel(export_numbers(picture, tmp_path / "image.xlsx")[0], index_col=0)
    np.testing.assert_allclose(image, picture.layers[0].values)
    assert tuple(image.index) == ODD_NAMES


@pytest.mark.parametrize("kind", FORMATS)
def test_names_that_a_format_forbids_lose_no_table(tmp_path, kind):
    column = np.array(["a", None, 1.5], dtype=object)
    tables = {
        name: {"筋": column, "腕": np.arange(3)} for name in ("a/b", "A:B", "x" * 80, "x" * 81)
    }
    path, *others = export_numbers(run_with(**tables), tmp_path / f"n.{kind}")
    count = {
        "csv": lambda: len(set(others)),
        "xlsx": lambda: len(openpyxl.load_workbook(path).sheetnames) - 1,
        "mat": lambda: sum(
            isinstance(each, dict) and len(each) == 3
            for each in loadmat(path, simplify_cells=True).values()
        ),
        "npz": lambda: path.read_bytes().count("/筋".encode()) // 2,
    }
    assert count[kind]() == 4


def test_a_table_too_long_for_excel_is_refused_not_cut(tmp_path):
    with pytest.raises(InputError, match="too large for Excel"):
        export_numbers(run_with(t={"a": np.zeros(2**20)}), tmp_path / "n.xlsx")
    assert not list(tmp_path.iterdir())


def export_table(path, value):
    """Returns the file that holds the table."""
    run = run_with(first={"x": np.zeros(1)}, cells={"x": np.array([value])})
    written = export_numbers(run, path)[-1]
    assert list(pd.read_csv(written)["x"]) == [value]
    return written


def test_a_repeated_csv_export_replaces_its_own_tables(tmp_path):
    assert export_table(tmp_path / "m.csv", 1) == export_table(tmp_path / "m.csv", 2)


@pytest.mark.parametrize("exported_before", [False, True])
def test_csv_tables_leave_the_user_s_files_alone(tmp_path, caplog, exported_before):
    if exported_before:
        export_table(tmp_path / "m.csv", 1)
    (tmp_path / "m-cells.csv").write_bytes(b"mine")
    for value in (2, 3):
        assert export_table(tmp_path / "m.csv", value).name == "m-cells (2).csv"
    assert (tmp_path / "m-cells.csv").read_bytes() == b"mine"
    assert "m-cells (2).csv" in caplog.text


def test_csv_tables_outlast_the_removal_of_their_summary(tmp_path):
    first = export_table(tmp_path / "m.csv", 1)
    (tmp_path / "m.csv").unlink()
    assert export_table(tmp_path / "m.csv", 2) != first


def test_csv_is_exported_though_nothing_can_be_remembered(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("NEUROWEFT_HOME", str(tmp_path / "file"))
    assert export_table(tmp_path / "m.csv", 1) == export_table(tmp_path / "m.csv", 1)
