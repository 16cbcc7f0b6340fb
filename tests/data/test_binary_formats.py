import datetime
import zipfile

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
import xlsxwriter
import xlwt

from mtirt.core.errors import InputError
from mtirt.io import limits
from mtirt.io.files import read_sheet
from mtirt.io.sheet import SheetOptions

DATA = [["id", "q1"], ["007", 3.0], [8, 3.5]]


@pytest.fixture
def file(tmp_path):
    return tmp_path / "misnamed.csv"


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


def test_cells_keep_their_text_and_their_row_numbers(file):
    workbook(Empty=[], Data=[[], [None, "Title"], [], *([None, *row] for row in DATA)]).save(file)
    assert read_sheet(file).cells.to_dict() == {"id": {5: "007", 6: "8"}, "q1": {5: "3", 6: "3.5"}}


def test_nothing_passes_for_a_rating_or_a_gap(file):
    odd = [True, datetime.date(2024, 3, 4), "#DIV/0!", "=1+1"]
    workbook(Data=[[None, "id", "q1"], *([None, "p", value] for value in odd)]).save(file)
    sheet = read_sheet(file)
    assert sheet.cells["q1"].tolist() == ["TRUE", "2024-03-04", "#DIV/0!", "=1+1"]
    assert [note[:9] for note in sheet.notes] == ["cell 'C4'", "cell 'C5'"]


def test_a_stored_result_is_read_but_not_a_placeholder(file):
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["a", "b"])
        sheet.write_formula(1, 0, "=1+1", None, 2)
        sheet.write_formula(1, 1, "=1+2")
    assert read_sheet(file).cells.loc[2].tolist() == ["2", "=1+2"]


def test_leading_zeros_of_a_format_and_merged_cells(file):
    book = workbook(Data=[["id", "q1", "q2"], [7, 1, 2], [None, 3, None], [7, 4, 5]])
    book["Data"]["A2"].number_format = "000"
    book["Data"].merge_cells("A2:A3")
    book["Data"].merge_cells("B3:C3")
    book.save(file)
    sheet = read_sheet(file)
    assert sheet.cells["id"].tolist() == ["007", "007", "7"]
    assert sheet.cells["q2"].tolist() == ["2", "", "5"]
    assert len(sheet.notes) == 3


def test_choice_of_sheet(file):
    workbook(About=[["key", "meaning"], ["a", "b"]], Data=DATA).save(file)
    for choice in ("data", 2, "2"):
        assert list(read_sheet(file, SheetOptions(sheet=choice)).cells) == DATA[0]
    found = read_sheet(file, expected=["q*"])
    assert list(found.cells) == DATA[0]
    assert "sheet 'Data' was read" in found.notes[0]
    with pytest.raises(InputError, match=r"'About', 'Data'\. Choose one with `sheet:`"):
        read_sheet(file)
    with pytest.raises(InputError, match="Did you mean 'Data'"):
        read_sheet(file, SheetOptions(sheet="Dta"))


def test_two_sheets_with_the_expected_headers_need_a_choice(file):
    workbook(Wave1=DATA, Wave2=DATA).save(file)
    with pytest.raises(InputError, match="`sheet:`"):
        read_sheet(file, expected=DATA[0])


def test_qualtrics_workbook_in_another_language(file):
    header = [["StartDate", "EndDate", "ResponseId", "Q1"], ["Start", "Ende", "Antwort", "Froh?"]]
    workbook(Sheet0=[*header, [datetime.date(2024, 3, 4), None, "R_1", 3]]).save(file)
    sheet = read_sheet(file)
    assert sheet.cells["Q1"].to_dict() == {3: "3"}
    assert sheet.questions["Q1"] == "Froh?"


def test_an_empty_workbook(file):
    workbook(Data=[]).save(file)
    with pytest.raises(InputError, match="the file is empty"):
        read_sheet(file)


def test_a_far_cell_is_refused_but_a_far_format_is_not(file):
    book = workbook(Data=DATA)
    book["Data"]["XFD1048576"].number_format = "0.0"
    book.save(file)
    assert read_sheet(file).cells.shape == (2, 2)
    book["Data"]["XFD1048576"] = 1
    book.save(file)
    with pytest.raises(InputError, match="1,048,576 rows by 16,384 columns"):
        read_sheet(file)


def test_a_workbook_that_unpacks_too_far_is_refused(file):
    with (
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("xl/workbook.xml", "w") as member,
    ):
        for _ in range(101):
            member.write(b" " * 1_000_000)
    with pytest.raises(InputError, match="unpacks to 101,000,000 bytes"):
        read_sheet(file)


def test_a_zip_of_tables_is_not_a_table(file):
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("data.csv", "a,b\n1,2\n")
    with pytest.raises(InputError, match="unpack it"):
        read_sheet(file)


def test_open_document_with_an_error_and_a_filtered_row(file):
    text = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    number = '<table:table-cell office:value-type="float" office:value="3"/>'
    error = (
        '<table:table-cell table:formula="of:=NA()" office:value-type="string" '
        'office:string-value="" calcext:value-type="error"><text:p>#N/A</text:p></table:table-cell>'
    )
    rows = {
        "": text.format("id") + text.format("q1"),
        'table:visibility="filter"': text.format("007") + number,
        'table:visibility="visible"': text.format("b") + error,
    }
    table = "".join(f"<table:table-row {how}>{row}</table:table-row>" for how, row in rows.items())
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("table", "office", "text", "calcext")
    )
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr(
            "content.xml", f'<table:table {spaces} table:name="A">{table}</table:table>'
        )
    sheet = read_sheet(file)
    assert sheet.cells.to_dict("list") == {"id": ["007", "b"], "q1": ["3", "#N/A"]}
    assert "filters out is read too: row 2" in " ".join(sheet.notes)


@pytest.mark.parametrize("last", [["b"], []])
def test_an_error_in_an_xls_file_is_no_missing_answer(file, last):
    book = xlwt.Workbook()
    page = book.add_sheet("A")
    for row, cells in enumerate([["id", "q1"], ["a", 3], last]):
        for column, value in enumerate(cells):
            page.write(row, column, value)
    page.row(2).set_cell_error(1, "#DIV/0!")
    page.row(1).hidden = True
    book.save(str(file))
    sheet = read_sheet(file)
    assert sheet.cells["q1"].tolist() == ["3", "#DIV/0!"]
    assert "filters out is read too: row 2" in " ".join(sheet.notes)


def test_spss_labels_and_declared_missing_values(file):
    pyreadstat.write_sav(
        pd.DataFrame({"id": ["007", "NA", "x", "田中"], "q1": [1, 97, None, -1]}),
        file,
        column_labels={"q1": "Happy?"},
        variable_value_labels={"q1": {1: "Never", 99: "Refused"}},
        missing_ranges={"q1": [{"lo": 90, "hi": 99}, -1], "id": ["x"]},
    )
    sheet = read_sheet(file)
    assert sheet.cells.to_dict("list") == {
        "id": ["007", "NA", "x", "田中"],
        "q1": ["1", "97", "", "-1"],
    }
    assert sheet.value_labels == {"q1": {"1": "Never", "99": "Refused"}}
    assert sheet.declared_missing == {"q1": {"97", "99", "-1"}, "id": {"x"}}
    assert sheet.questions == {"q1": "Happy?"}


def test_parquet_types(file):
    columns = {
        "big": ([2**60 + 1, None], ["1152921504606846977", ""]),
        "float": ([3.0, float("nan")], ["3", ""]),
        "category": (pa.array([None, "007"]).dictionary_encode(), ["", "007"]),
        "flag": ([True, None], ["TRUE", ""]),
        "list": ([[1], None], ["[1]", ""]),
        "nothing": ([None, None], ["", ""]),
    }
    pq.write_table(pa.table({name: pair[0] for name, pair in columns.items()}), file)
    assert read_sheet(file).cells.to_dict("list") == {n: pair[1] for n, pair in columns.items()}


@pytest.mark.parametrize("write", [pd.DataFrame.to_parquet, pyreadstat.write_sav])
def test_typed_files_without_rows_or_with_too_many(file, monkeypatch, write):
    frame = pd.DataFrame({"a": [1.0, 2.0], "b": [3.0, 4.0]})
    write(frame[:0], file)
    with pytest.raises(InputError, match="a header but no data"):
        read_sheet(file)
    write(frame, file)
    monkeypatch.setattr(limits, "MOST_ROWS", 1)
    with pytest.raises(InputError, match="2 rows are more than the limit"):
        read_sheet(file)
