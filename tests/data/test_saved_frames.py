"""Data frames as pandas, R, Stata and SPSS save them."""

import datetime
import json

import pandas as pd
import pyreadstat
import pytest
import rdata

from mtirt.core.errors import InputError
from mtirt.io.files import read_sheet
from mtirt.io.sheet import SheetOptions

FRAME = pd.DataFrame({"id": ["007", "NA", "田中"], "q1": [1.0, None, 3], "q2": [2.5, 4, 5]})
CELLS = {"id": ["007", "NA", "田中"], "q1": ["1", "", "3"], "q2": ["2.5", "4", "5"]}
WRITERS = {
    "stata": lambda file: FRAME.to_stata(file, write_index=False, version=118),
    "rds": lambda file: rdata.write_rds(file, FRAME.astype({"id": object})),
    "rda": lambda file: rdata.write_rda(
        file, {"d": FRAME.astype({"id": object})}, compression="xz"
    ),
    "json lines": lambda file: FRAME.to_json(file, orient="records", lines=True),
    **{
        f"json {orient}": lambda file, orient=orient: FRAME.to_json(file, orient=orient)
        for orient in ("records", "columns", "split")
    },
    "json wrapped": lambda file: FRAME.to_json(file, orient="table", index=False),
}


@pytest.fixture
def file(tmp_path):
    return tmp_path / "data"


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
def test_every_format_gives_the_same_cells(file, write):
    write(file)
    assert read_sheet(file).cells.to_dict("list") == CELLS


def test_json_keeps_long_ids_and_opens_nested_answers(file):
    rows = [{"id": 2**60 + 1, "response": {"Q0": 1}}, {"id": None, "response": {"Q0": 2}}]
    file.write_text(json.dumps(rows))
    assert read_sheet(file).cells.to_dict("list") == {
        "id": [str(2**60 + 1), ""],
        "response.Q0": ["1", "2"],
    }


def test_one_of_several_r_frames_must_be_named(file):
    rdata.write_rda(file, {"a": FRAME[["q1", "q2"]], "b": FRAME[["q2", "q1"]]})
    with pytest.raises(InputError, match="several data frames"):
        read_sheet(file)
    assert list(read_sheet(file, SheetOptions(sheet="b")).cells) == ["q2", "q1"]


@pytest.mark.parametrize(
    ("index", "expected"),
    [
        (pd.RangeIndex(101, 104, name="participant"), {"participant": ["101", "102", "103"]}),
        (pd.RangeIndex(3, name="item"), {"item": ["0", "1", "2"]}),
        (pd.RangeIndex(101, 104), {"__index_level_0__": ["101", "102", "103"]}),
        (pd.RangeIndex(3), {}),
    ],
)
def test_a_consecutive_index_of_a_parquet_file_is_a_column(file, index, expected):
    FRAME.set_axis(index).to_parquet(file)
    assert read_sheet(file).cells.to_dict("list") == expected | CELLS


def test_statas_lettered_missing_values_and_labels(file):
    frame = pd.DataFrame({"q1": [1, "a", 2], "q2": [1, 2, 2]})
    labels = {"q1": {1: "Never", "a": "Refused"}}
    pyreadstat.write_dta(
        frame, file, variable_value_labels=labels, missing_user_values={"q1": ["a"]}
    )
    sheet = read_sheet(file)
    assert sheet.cells["q1"].tolist() == ["1", "a", "2"]
    assert (sheet.declared_missing, sheet.value_labels["q1"]["1"]) == ({"q1": {"a"}}, "Never")


def test_spss_missing_from_the_lowest_value_and_in_a_date(file):
    seconds = (datetime.date(2024, 3, 4) - datetime.date(1582, 10, 14)).total_seconds()
    frame = pd.DataFrame({"q1": [-9.0, -1, 3], "day": [seconds, -9e11, seconds]})
    ranges = {"q1": [{"lo": float("-inf"), "hi": -1}], "day": [-9e11]}
    pyreadstat.write_sav(frame, file, missing_ranges=ranges, variable_format={"day": "DATE11"})
    sheet = read_sheet(file)
    assert sheet.declared_missing["q1"] == {"-9", "-1"}
    assert sheet.cells["day"].tolist() == ["2024-03-04", "", "2024-03-04"]


@pytest.mark.parametrize(("codec", "text"), [("euc-kr", "김철수"), ("mac_roman", "Renée")])
def test_spss_takes_pythons_names_for_encodings(file, codec, text):
    encoded = text.encode(codec)
    stand_in = "z" * len(encoded)
    frame = pd.DataFrame({"id": [stand_in], "q1": [1]})
    pyreadstat.write_sav(frame, file, variable_value_labels={"q1": {1: stand_in}})
    file.write_bytes(file.read_bytes().replace(stand_in.encode(), encoded))
    sheet = read_sheet(file, SheetOptions(encoding=codec))
    assert (sheet.cells["id"].item(), sheet.value_labels["q1"]["1"]) == (text, text)
