"""The workbook, read back by two independent readers."""

from zipfile import ZipFile

import openpyxl
import pandas as pd
import pytest
from python_calamine import CalamineWorkbook
from score_cases import TEXT, read, run_jobs

from mtirt.ratings.exhibits import write_workbook
from mtirt.ratings.scores.workbook import Sheet, number_cell, text_cell, write_xlsx
from predict.predict_cases import small_dataset

ODD = ["007", "NA", "=1+1", "http://a.b", "1e3", "True", ' <&"> ', "気分", "a\nb"]


def test_every_sheet_equals_its_csv_and_no_date_is_stored(tmp_path):
    tables = run_jobs(small_dataset(), tmp_path, "mtGPCM_RStj", converged=False)
    write_workbook(tmp_path / "recommendation.json", tables, book := tmp_path / "book.xlsx")
    text = dict.fromkeys(TEXT, str)
    sheets = pd.read_excel(
        book, None, engine="openpyxl", dtype=text, keep_default_na=False, na_values=[""]
    )
    assert list(sheets)[:2] == ["about", "item_means"] and set(sheets) == {"about", *tables}
    for name, path in tables.items():
        pd.testing.assert_frame_equal(sheets[name], read(path), check_dtype=False)
    about = dict(sheets["about"].to_numpy())
    assert (about["reason"], about["converged"][:2], about["simulated"][:3]) == (
        "=Because.",
        "NO",
        "YES",
    )
    with ZipFile(book) as archive:
        assert {part.date_time for part in archive.infolist()} == {(1980, 1, 1, 0, 0, 0)}


def test_ids_are_text_cells(tmp_path):
    write_xlsx([Sheet("s", ["id"], [text_cell], [[id] for id in ODD])], tmp_path / "a.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "a.xlsx")["s"]["A"][1:]
    assert [(c.value, c.data_type, c.hyperlink) for c in cells] == [(id, "s", None) for id in ODD]


def test_control_characters_and_their_lookalikes_survive(tmp_path):
    rows = [["a\x01b"], ["a\rb"], ["_x0041_"]]
    write_xlsx([Sheet("s", ["id"], [text_cell], rows)], tmp_path / "a.xlsx")
    assert (
        CalamineWorkbook.from_path(tmp_path / "a.xlsx").get_sheet_by_index(0).to_python()[1:]
        == rows
    )


@pytest.mark.parametrize(("n_rows", "n_sheets"), [(0, 1), (3, 1), (4, 2), (6, 2), (7, 3)])
def test_long_tables_continue_under_a_new_header(n_rows, n_sheets, tmp_path):
    rows = [[str(number)] for number in range(n_rows)]
    write_xlsx([Sheet("s", ["n"], [number_cell], rows)], tmp_path / "a.xlsx", max_rows=4)
    sheets = pd.read_excel(tmp_path / "a.xlsx", None, engine="calamine")
    assert list(sheets) == ["s", "s 2", "s 3"][:n_sheets]
    assert [n for sheet in sheets.values() for n in sheet["n"]] == list(range(n_rows))
