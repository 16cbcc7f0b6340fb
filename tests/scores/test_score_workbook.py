"""The workbook, read back by two independent readers."""

import time

import openpyxl
import pandas as pd
import pytest
from python_calamine import CalamineWorkbook
from score_cases import TEXT, read, run_jobs

from mtirt.io.tables import write_rounded
from mtirt.ratings.decide.recommendation import Recommendation
from mtirt.ratings.scores import workbook
from predict.predict_cases import small_dataset

ODD = ["007", "NA", "=1+1", "http://a.b", "1e3", "True", ' <&"> ', "気分", "a\nb"]
ODD += ["{=A1}", "mailto:a@b.c", "x" * 300]


def written(path, **columns):
    advice = Recommendation(None, "PCM", "not tested", False, "One task.", True, True)
    write_rounded(pd.DataFrame(columns), table := path.with_suffix(".csv"))
    workbook.write_xlsx(advice, {"persons": table}, path)
    return path


def test_every_sheet_equals_its_csv(tmp_path):
    tables = run_jobs(small_dataset(), tmp_path, "mtGPCM_RStj", converged=False)
    advice = Recommendation.read(tmp_path / "recommendation.json")
    workbook.write_xlsx(advice, tables, book := tmp_path / "book.xlsx")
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


def test_the_bytes_are_the_same_at_another_time_and_place(tmp_path, monkeypatch):
    first = written(tmp_path / "a.xlsx", person=ODD).read_bytes()
    time.sleep(1.1)
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "JST-9")
        time.tzset()
        second = written(tmp_path / "b.xlsx", person=ODD).read_bytes()
    time.tzset()
    assert second == first


def test_ids_are_text_cells(tmp_path):
    cells = openpyxl.load_workbook(written(tmp_path / "a.xlsx", person=ODD))["persons"]["A"][1:]
    assert [(c.value, c.data_type, c.hyperlink) for c in cells] == [(id, "s", None) for id in ODD]


def test_markup_control_characters_and_their_lookalikes_survive(tmp_path):
    ids = ["a\x01b", "a\rb", "_x0041_", "<r>a & b</r>", "<r><t>a</t></r>"]
    book = CalamineWorkbook.from_path(written(tmp_path / "a.xlsx", person=ids))
    assert book.get_sheet_by_name("persons").to_python()[1:] == [[id] for id in ids]


def test_numbers_and_flags_keep_their_type(tmp_path):
    path = written(tmp_path / "a.xlsx", x=[0.1, float("nan"), -float("inf")], y=[True, False, None])
    rows = list(openpyxl.load_workbook(path)["persons"].values)[1:]
    assert repr(rows) == "[(0.1, True), (None, False), ('-inf', None)]"


@pytest.mark.parametrize("n_rows", [0, 3, 4])
def test_a_table_is_whole_or_its_sheet_names_its_file(n_rows, tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "MOST_CELLS", 7)
    book = written(tmp_path / "a.xlsx", m=range(n_rows), n=range(n_rows))
    sheet = pd.read_excel(book, "persons", engine="calamine")
    if n_rows <= 3:
        assert sheet["n"].tolist() == list(range(n_rows))
    else:
        assert sheet.empty and "persons.csv" in sheet.columns[0]
